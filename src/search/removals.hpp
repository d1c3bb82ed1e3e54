#pragma once
#include <vector>

#include "network/network.hpp"

// Which weights of a trained network to remove, and how the others should move to make up for them. Biases stay while
// their units do. Under the Laplace approximation, the gain in evidence from fixing weights at zero is the ratio of
// their posterior density there to their prior density (Savage and Dickey). `posterior` is Evaluation::posterior.
namespace evinet {

/// The network after each of a greedy sequence of removals that the evidence supports: of all that leaves a unit or an
/// input, or of single weights.
[[nodiscard]] std::vector<Network> removal_path(const Network& network, const std::vector<double>& posterior,
                                                bool whole_units);

/// The network with at most so many live weights, or else a constant, whatever the evidence says.
[[nodiscard]] Network pruned_to(const Network& network, const std::vector<double>& posterior, int most_weights);

}  // namespace evinet
