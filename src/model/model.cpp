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

Panel choose_panel(const ModelData& model, std::optional<int> members) {
  check_options({.members = members});
  if (members == 1 || model.committee.members.empty()) return {&model.best, model.best.members};
  const std::span<const Member> all = model.committee.members;
  return {&model.committee, members ? all.first(std::min<std::size_t>(*members, all.size())) : all};
}

std::vector<bool> used_features(const Panel& panel) {
  const std::size_t features = panel.members.front().network.topology.inputs();
  std::vector<bool> read(features, false);
  for (const Member& member : panel.members) {
    const std::vector<bool> used = used_inputs(member.network);
    for (std::size_t feature = 0; feature < features; ++feature) {
      const auto sets_noise = [&](const NoiseModel& noise) {
        return !noise.coefficients.empty() && noise.coefficients[feature] != 0;
      };
      if (used[feature] || std::any_of(member.noise.begin(), member.noise.end(), sets_noise)) read[feature] = true;
    }
  }
  return read;
}

}  // namespace evinet
