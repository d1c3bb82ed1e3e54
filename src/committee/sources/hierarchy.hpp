#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "network/topology.hpp"

// The network that is sampled, and its prior.
namespace evinet {

// Tuned on classes.
constexpr std::array<Activation, 2> kSampledActivations = {Activation::tanh, Activation::cos};
constexpr int kSampledUnits = 48;
constexpr int kMostSampledWeights = 2400;
/// The spread of the priors on log scales, and the typical size of a hidden layer's part in a logit.
constexpr double kInputLogSd = 0.5;
constexpr double kOutputLogSd = 1;
constexpr double kOutputScale = 4;

/// A scale's prior is log-normal.
struct ScalePrior {
  double median;
  double log_sd;
};

/// Each weight is a standard normal variable times the scale of its block and, if it leaves an input, of that input.
/// The chain moves in those variables and in the standardised log scales, so its prior is a standard normal throughout.
struct Hierarchy {
  Topology topology;
  std::vector<ScalePrior> priors;
  std::vector<int> blocks, inputs;  ///< Each weight's two scales, as places in `priors`.

  [[nodiscard]] int weights() const { return static_cast<int>(blocks.size()); }
  [[nodiscard]] int size() const { return weights() + static_cast<int>(priors.size()); }

  /// Sets the weights at `position`, and each one's scale.
  void place(const std::vector<double>& position, std::vector<double>& weights, std::vector<double>& scales) const {
    std::vector<double> factors;
    factors.reserve(priors.size());
    for (const ScalePrior& prior : priors) {
      factors.push_back(prior.median * std::exp(prior.log_sd * position[blocks.size() + factors.size()]));
    }
    for (int i = 0; i < blocks.size(); ++i) {
      scales[i] = factors[blocks[i]] * factors[inputs[i]];
      weights[i] = scales[i] * position[i];
    }
  }

  /// The gradient of the potential at `position`, from that of the data error by the weights.
  void pull_back(const std::vector<double>& position, const std::vector<double>& scales,
                 const std::vector<double>& by_weight, std::vector<double>& gradient) const {
    std::fill(gradient.begin() + weights(), gradient.end(), 0.0);
    double* by_log_scale = &gradient[weights()];
    double run = 0;  // Blocks come in runs, whose sums stay in a register.
    for (int i = 0; i < blocks.size(); ++i) {
      const double by_variable = by_weight[i] * scales[i];
      gradient[i] = position[i] + by_variable;
      by_log_scale[inputs[i]] += by_variable * position[i];
      run += by_variable * position[i];
      if (i + 1 == blocks.size() || blocks[i + 1] != blocks[i]) by_log_scale[blocks[i]] += std::exchange(run, 0);
    }
    for (int k = 0; k < priors.size(); ++k)
      by_log_scale[k] = by_log_scale[k] * priors[k].log_sd + position[weights() + k];
  }
};

/// A tanh layer, a cosine layer and a linear shortcut side by side. The scale of each one's weights and of each input
/// is sampled too, so the data choose between ridges, bumps and a plane, and among the inputs.
[[nodiscard]] inline Hierarchy wide_hierarchy(int inputs, int outputs) {
  Hierarchy wide;
  const int room = std::min(kMostSampledWeights, kMaxNetworkWeights - (inputs + 1) * outputs);
  const int units = clamped(room / (inputs + 1 + outputs), 2, kSampledUnits);
  const int ridges = std::max(1, units / 4);
  wide.topology = {4,
                   {{inputs},
                    {ridges, kSampledActivations[0], 1},
                    {units - ridges, kSampledActivations[1], 1},
                    {outputs, Activation::identity, 7}}};

  const double per_input = 1 / std::sqrt(inputs);
  enum : int { kRidgeIn, kBumpIn, kLinear, kRidgeOut, kBumpOut, kBias, kNoInput, kFirstInput };
  wide.priors = {{1.5 * per_input, kInputLogSd},
                 {1.0 * per_input, kInputLogSd},
                 {per_input, kOutputLogSd},
                 {kOutputScale / std::sqrt(ridges), kOutputLogSd},
                 {kOutputScale / std::sqrt(units - ridges), kOutputLogSd},
                 {1.5, 0},
                 {1, 0}};
  wide.priors.resize(kFirstInput + inputs, {1, kInputLogSd});
  for_each_weight(wide.topology, [&](const WeightPlace& place) {
    const bool from_input = place.from_layer == 0;
    wide.blocks.push_back(place.is_bias() ? kBias
                          : from_input    ? kRidgeIn + place.to_layer - 1
                                          : kRidgeOut + place.from_layer - 1);
    wide.inputs.push_back(from_input ? kFirstInput + place.from_unit : kNoInput);
  });
  return wide;
}

}  // namespace evinet
