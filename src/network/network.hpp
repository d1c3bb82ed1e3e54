#pragma once
#include <cstdint>
#include <vector>

#include "rules/evidence.hpp"
#include "rules/topology.hpp"

namespace evinet {

/// A topology with its weights, its prior and its noise level.
struct Network {
  Topology topology;
  std::vector<double> weights;
  /// For each weight, its index in `precisions`, or kHeld. Empty: all are in group 0.
  std::vector<Group> groups;
  std::vector<Precision> precisions = {Precision{}};
  double beta = 1;  ///< Noise precision; 1 for classes.

  [[nodiscard]] Group group(int weight) const { return groups.empty() ? Group{0} : groups[weight]; }
  [[nodiscard]] bool held(int weight) const { return group(weight) == kHeld; }
  [[nodiscard]] bool pruned(int weight) const { return held(weight) && weights[weight] == 0; }
  bool operator==(const Network&) const = default;
};

/// Weights and biases that are not pruned.
[[nodiscard]] int live_weight_count(const Network& network);

/// For each input, whether any weight that leaves it is not pruned.
[[nodiscard]] std::vector<bool> used_inputs(const Network& network);

/// Draws starting weights: Normal(0, 1 / fan-in), and biases Normal(0, 1). An identity output layer starts a tenth
/// that size; any other layer that reads the inputs is multiplied by `input_scale`. Held weights start at zero.
[[nodiscard]] std::vector<double> random_weights(const Network& network, std::uint64_t seed, double input_scale);

}  // namespace evinet
