#pragma once
#include <span>
#include <vector>

#include "network/network.hpp"

// Changes to a trained network that keep as much as they can of what it computes.
namespace evinet {

/// For each weight of `to`, the index of the weight of `from` that joins the same units, or -1. `origins` gives, for
/// each unit of `to`, the unit of `from` that it stands for, or -1.
[[nodiscard]] std::vector<int> weight_origins(const Topology& from, const Topology& to, std::span<const int> origins);

/// Holds a weight at zero.
void prune(Network& network, int weight);

/// `network` without the hidden units that pruning has cut off from the inputs or from the outputs.
[[nodiscard]] Network without_dead_units(const Network& network);

/// `network` with these of its inputs, in this order. -1 stands for a new one, whose weights are pruned.
[[nodiscard]] Network with_inputs(const Network& network, std::span<const int> inputs);

/// Brings the biases of sine and cosine units as near to zero as their symmetries allow, which costs the prior less
/// and changes no output. Returns whether anything changed.
bool wrap_phases(Network& network);

}  // namespace evinet
