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
  /// Whether its diagonal block of J^T J is cheaper as sums of (delta_u delta_v)(s_f s_g) over unordered pairs, of
  /// which there are about half as many as entries in the triangle.
  bool factored = false;

  [[nodiscard]] int fan() const { return static_cast<int>(sources.size()); }
  [[nodiscard]] int end_weight() const { return first_weight + units * fan(); }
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

[[nodiscard]] constexpr int pair_count(int items) { return items * (items + 1) / 2; }

}  // namespace evinet::cpu
