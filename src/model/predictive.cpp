#include "model/predictive.hpp"

#include <algorithm>

#include "evinet/option_table.hpp"
#include "model/model_data.hpp"

namespace evinet {

Predictors choose_predictors(const ModelData& model, std::optional<int> members) {
  check_options({.members = members});
  if (members == 1 || model.committee.members.empty()) return {&model.best, model.best.members};
  const std::span<const Member> all = model.committee.members;
  return {&model.committee, members ? all.first(std::min<std::size_t>(*members, all.size())) : all};
}

std::vector<bool> used_features(const Predictors& predictors, const Encoding& encoding) {
  const bool all = !predictors.committee->local.empty() ||
                   std::ranges::any_of(predictors.members, [](const Member& own) { return !own.kernels.empty(); });
  std::vector<bool> read(predictors.members.front().network.topology.inputs(), all);
  for (const Member& member : predictors.members) {
    const std::vector<bool> used = used_inputs(member.network);
    const std::vector<const NoiseModel*> noise = varying_noise(member);
    for (std::size_t feature = 0; feature < read.size(); ++feature) {
      const auto reads = [&](const NoiseModel* model) { return model->coefficients[feature] != 0; };
      if (used[feature] || std::ranges::any_of(noise, reads)) read[feature] = true;
    }
  }
  read.resize(encoding.features.size());
  for (const Member& member : predictors.members) {
    if (!member.draws) continue;
    for (const WideInput& input : member.draws->inputs) {
      for (const int feature : input.features) read[feature] = true;
    }
  }
  return read;
}

}  // namespace evinet
