#pragma once
#include <cstdint>
#include <vector>

#include "rules/random.hpp"
#include "rules/topology.hpp"

// The genetic operators of Matteucci and Spadoni, section 4.2. Given valid genotypes, each returns a valid one.
namespace evinet {

/// The networks that a search may make.
struct GenePool {
  int inputs = 0;
  int outputs = 1;
  std::vector<Activation> hidden_activations;  ///< Empty: no hidden layers.
  std::vector<Activation> output_activations;
  int max_weights = 0;      ///< At least those of the linear model.
  int max_first_units = 0;  ///< The widest that a new layer is made.
  /// Whether a layer's new size is drawn near its old one. Otherwise it is drawn like a new layer's, as published.
  bool resize_gently = false;
};

[[nodiscard]] Topology random_topology(const GenePool& genes, Random& random);

/// The layers of `input_side` before a cut, joined to those of `output_side` after one.
[[nodiscard]] Topology single_point_crossover(const Topology& input_side, int input_cut, const Topology& output_side,
                                              int output_cut);

/// The hidden layers from `begin` up to `end`.
struct LayerRange {
  int begin;
  int end;
};

/// `host` with one block of its hidden layers replaced by a block of `donor`'s.
[[nodiscard]] Topology two_point_crossover(const Topology& host, LayerRange removed, const Topology& donor,
                                           LayerRange inserted);

/// Replaces the parents by their two children, under either crossover.
void cross(Topology& first, Topology& second, Random& random);

enum class Mutation : std::uint8_t { drop_layer, add_layer, neurons, drop_connection, add_connection, activation };
constexpr int kMutationCount = 6;

[[nodiscard]] Topology mutate(Topology topology, Mutation mutation, const GenePool& genes, Random& random);

/// Shrinks the widest hidden layer, or drops it, until the weights are within the limit.
[[nodiscard]] Topology within_limit(const Topology& wanted, int max_weights);

}  // namespace evinet
