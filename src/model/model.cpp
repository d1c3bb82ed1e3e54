#include "evinet/model.hpp"

#include "base/files.hpp"
#include "evinet/option_table.hpp"
#include "model/model_data.hpp"
#include "model/model_file.hpp"
#include "model/predictive.hpp"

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

Model Model::with_members(int members) const {
  const Panel panel = choose_panel(*data_, members);
  ModelData fewer = *data_;
  fewer.committee.members.resize(panel.committee == &data_->best ? 0 : panel.members.size());
  // That estimate was of the whole committee.
  if (fewer.committee.members.size() < data_->committee.members.size()) fewer.record.leave_one_out.reset();
  return Model(std::make_shared<const ModelData>(std::move(fewer)));
}

Panel choose_panel(const ModelData& model, std::optional<int> members) {
  check_options({.members = members});
  if (members == 1 || model.committee.members.empty()) return {&model.best, model.best.members};
  const std::span<const Member> all = model.committee.members;
  return {&model.committee, members ? all.first(std::min<std::size_t>(*members, all.size())) : all};
}

}  // namespace evinet
