#pragma once
#include <vector>

#include "rules/topology.hpp"

namespace evinet::cpu {

/// A layer as one dense matrix. The kernels order its weights unit by unit, each with its bias last.
struct LayerPlan {
  Activation activation = Activation::identity;
  int first_unit = 0;
  int units = 0;
  int first_weight = 0;
  std::vector<int> sources;       ///< The units that feed it, then Plan::units, which stands for the constant 1.
  std::vector<int> destinations;  ///< The units that it feeds.
  std::vector<int> incoming;      ///< Flat weight indices, [source][unit].
  std::vector<int> outgoing;      ///< Flat weight indices, [destination][unit].

  [[nodiscard]] int fan() const { return static_cast<int>(sources.size()); }
  [[nodiscard]] int end_unit() const { return first_unit + units; }
};

/// A topology as index tables.
struct Plan {
  Plan() = default;
  explicit Plan(const Topology& source);

  Topology topology;
  int units = 0;
  int weights = 0;
  std::vector<LayerPlan> layers;  ///< Without the input layer.
  std::vector<int> flat;          ///< The flat index of each weight in the kernels' order.
};

/// The kernels add to their sums this many entries at a time, so arrays of sums need that much slack.
constexpr int kDotWidth = 4;

[[nodiscard]] constexpr int round_up(int value, int multiple) { return (value + multiple - 1) / multiple * multiple; }

}  // namespace evinet::cpu
