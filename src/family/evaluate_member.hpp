#pragma once
#include <algorithm>
#include <optional>

#include "family/predictive.hpp"

namespace evinet {

/// What a member of any kind says of the rows of `data`. `evaluator` is a Backend or a Run, and `stored` is
/// Committee::rows. Nothing if its network cannot be evaluated.
[[nodiscard]] std::optional<MemberRows> evaluate_member(auto& evaluator, const Member& member, const Matrix& stored,
                                                        const DataView& data, bool with_variance) {
  const bool noise_varies = !varying_noise(member).empty();
  const Topology& topology = member.network.topology;
  DataView searched = data;
  if (data.inputs->cols > topology.inputs())
    searched.inputs = std::make_shared<Matrix>(first_columns(*data.inputs, topology.inputs()));
  Evaluation seen;
  if (member.is_network() || noise_varies) {
    seen = evaluator.evaluate_one(
        {.data = searched,
         .network = &member.network,
         .wanted = {.outputs = true, .units = noise_varies, .variance = with_variance && !member.posterior.empty()},
         .posterior = member.posterior});
    if (!seen.finite) return std::nullopt;
  }
  MemberRows at{std::move(seen.outputs), std::move(seen.variance)};
  if (!member.kernels.empty()) {
    const Matrix rows = first_rows(*searched.inputs, data.rows);
    at.outputs = Matrix(data.rows, static_cast<int>(member.kernels.size()));
    if (with_variance) at.variance = at.outputs;
    for (int k = 0; k < at.outputs.cols; ++k) {
      const KernelPrediction own = predict_kernel(member.kernels[k], stored, rows, with_variance);
      std::ranges::copy(own.outputs, at.outputs.column(k).begin());
      if (with_variance) std::ranges::copy(own.variance, at.variance.column(k).begin());
    }
  }
  if (member.draws) {
    const DrawAverage average =
        average_draws(*member.draws, data.likelihood, topology.outputs(), first_rows(*data.inputs, data.rows));
    at = {average.outputs(), with_variance ? average.variance() : Matrix()};
  }
  if (!member.noise.empty()) add_noise(member, seen.units, at);
  return at;
}

}  // namespace evinet
