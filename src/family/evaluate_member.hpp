#pragma once
#include <algorithm>
#include <optional>
#include <stdexcept>

#include "family/predictive.hpp"

namespace evinet {

/// How much of a MemberRows is wanted besides the outputs. Each includes those before it.
enum class Doubts : std::uint8_t { none, variance, tangents };

/// What a member of any kind says of the rows of `data`. `evaluator` is a Backend or a Run, and `stored` is
/// Committee::rows. Nothing if its network cannot be evaluated.
[[nodiscard]] std::optional<MemberRows> evaluate_member(auto& evaluator, const Member& member, const Matrix& stored,
                                                        const DataView& data, Doubts doubts) {
  const bool with_variance = doubts >= Doubts::variance;
  const bool with_tangents = doubts == Doubts::tangents;
  const bool noise_varies = !varying_noise(member).empty();
  const Topology& topology = member.network.topology;
  DataView searched = data;
  if (data.inputs->cols > topology.inputs())
    searched.inputs = std::make_shared<Matrix>(first_columns(*data.inputs, topology.inputs()));
  Evaluation seen;
  if (member.is_network() || noise_varies) {
    seen = evaluator.evaluate_one({.data = searched,
                                   .network = &member.network,
                                   .wanted = {.outputs = true,
                                              .units = noise_varies,
                                              .variance = with_variance && !member.posterior.empty(),
                                              .tangents = with_tangents && !member.posterior.empty()},
                                   .posterior = member.posterior});
    if (!seen.finite) return std::nullopt;
  }
  MemberRows at{
      .outputs = std::move(seen.outputs), .variance = std::move(seen.variance), .tangents = std::move(seen.tangents)};
  if (!member.kernels.empty()) {
    const Matrix rows = first_rows(*searched.inputs, data.rows);
    at.outputs = Matrix(data.rows, static_cast<int>(member.kernels.size()));
    if (with_variance) at.variance = at.outputs;
    for (int k = 0; k < at.outputs.cols; ++k) {
      KernelPrediction own = predict_kernel(member.kernels[k], stored, rows, with_variance, with_tangents);
      std::ranges::copy(own.outputs, at.outputs.column(k).begin());
      if (with_variance) std::ranges::copy(own.variance, at.variance.column(k).begin());
      if (with_tangents) at.tangents.push_back(std::move(own.tangents));
    }
  }
  if (member.draws) {
    const DrawAverage average = average_draws(*member.draws, data.likelihood, topology.outputs(),
                                              first_rows(*data.inputs, data.rows), with_tangents);
    at = {.outputs = average.outputs(),
          .variance = with_variance ? average.variance() : Matrix(),
          .tangents = average.tangents()};
  }
  if (!member.noise.empty()) add_noise(member, seen.units, at);
  return at;
}

/// Calls `use(index, member, share, member_rows)` for each member, on the caller's thread. The shares sum to 1.
void for_each_member(const Predictors& predictors, Likelihood likelihood, const Matrix& inputs, Doubts doubts,
                     const auto& use) {
  const std::unique_ptr<Backend> backend = make_cpu_backend(1);
  const DataView data{.inputs = std::make_shared<const Matrix>(inputs), .rows = inputs.rows, .likelihood = likelihood};
  double total_share = 0;
  for (const Member& member : predictors.members) total_share += member.share;
  for (int index = 0; const Member& member : predictors.members) {
    std::optional<MemberRows> at = evaluate_member(*backend, member, predictors.committee->rows, data, doubts);
    if (!at) throw std::runtime_error("One of the model's networks cannot be evaluated.");
    use(index++, member, member.share / total_share, std::move(*at));
  }
}

}  // namespace evinet
