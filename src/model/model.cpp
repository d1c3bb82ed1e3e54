#include "evinet/model.hpp"

#include "base/files.hpp"
#include "model/model_file.hpp"

namespace evinet {

Model::Model(std::shared_ptr<const ModelData> data) : data_(std::move(data)) {}

Model Model::load(const std::filesystem::path& path) {
  return from_json(read_file(path, kMaxModelBytes), input_name(path));
}

Model Model::from_json(std::string_view text, std::string_view name) {
  return Model(std::make_shared<const ModelData>(parse_model(text, name)));
}

void Model::save(const std::filesystem::path& path) const { write_file(path, to_json()); }

std::string Model::to_json() const { return model_text(*data_); }

std::string Model::encoding_json() const { return encoding_text(data_->encoding); }

std::vector<std::string> Model::warnings(const OptionSpelling& spelling) const {
  const FitRecord& record = data_->record;
  std::vector<std::string> spelled = record.warnings;
  for (std::string& warning : spelled) {
    if (const auto found = record.phrases.find(warning); found != record.phrases.end())
      warning = found->second.text(spelling);
  }
  return spelled;
}

}  // namespace evinet
