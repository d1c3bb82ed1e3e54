#pragma once
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "rules/topology.hpp"

namespace evinet {

/// The most weights that one network may have. Its curvature then takes 128 MB.
constexpr int kMaxNetworkWeights = 4096;

/// "linear" is another name for identity.
[[nodiscard]] std::optional<Activation> activation_named(std::string_view name);

/// A chain of layers, each fed by the one before. The `sources` of `hidden` are ignored.
[[nodiscard]] Topology perceptron(int inputs, std::span<const Layer> hidden, int outputs,
                                  Activation output = Activation::identity);

/// Whether the layer count and sizes are in range, connections lead forward, and every layer lies on a path from
/// the input to the output. There may be no inputs at all. Safe on any values, such as those of a damaged file.
[[nodiscard]] bool is_valid(const Topology& topology);

/// About the multiply-adds, for one row, of the outputs' posterior variances or of the curvature.
[[nodiscard]] inline double variance_work(const Topology& topology) {
  return topology.outputs() * square<double>(topology.weight_count());
}

// Not tuned: a bound on time or memory.
/// Past this, a network keeps no posterior. No network of one output reaches it.
constexpr double kMostVarianceWork = 2e7;
/// Of a pass over rows that cannot be stopped: a few tenths of a second.
constexpr double kMostUnbrokenWork = 1e10;

/// Hidden layers on the longest path from the input to the output.
[[nodiscard]] int depth(const Topology& topology);

/// One form for topologies that compute the same functions with the same weights: parallel layers that differ only
/// in size are merged, and hidden layers are sorted by depth, activation, size and sources.
[[nodiscard]] Topology canonical(const Topology& topology);

/// `topology` without one hidden layer and its connections. The result may not be valid.
[[nodiscard]] Topology without_layer(const Topology& topology, int layer);

[[nodiscard]] std::uint64_t topology_hash(const Topology& topology);

/// As in "6 > 8:tanh > 1:identity". A layer that is not fed by just the one before lists its sources: "1:sin[0,1]".
[[nodiscard]] std::string describe(const Topology& topology);

/// What one weight connects. Units are counted within their layer.
struct WeightPlace {
  int index;
  int from_layer;  ///< -1 for a bias.
  int from_unit;
  int to_layer;
  int to_unit;
  [[nodiscard]] bool is_bias() const { return from_layer < 0; }
};

/// Calls `visit(WeightPlace)` for each weight, in the order of the flat layout.
template <class Visit>
void for_each_weight(const Topology& topology, Visit&& visit) {
  int index = 0;
  for (int to = 1; to < topology.count; ++to) {
    const int units = topology.layers[to].units;
    for (int from = 0; from < to; ++from) {
      if (!topology.connected(from, to)) continue;
      for (int i = 0; i < units; ++i) {
        for (int j = 0; j < topology.layers[from].units; ++j) visit(WeightPlace{index++, from, j, to, i});
      }
    }
    for (int i = 0; i < units; ++i) visit(WeightPlace{index++, -1, 0, to, i});
  }
}

}  // namespace evinet
