#pragma once
#include "committee/sources/hierarchy.hpp"
#include "committee/sources/sources.hpp"

namespace evinet {

/// Draws networks from the posterior by Hamiltonian Monte Carlo. Returns fewer, or none, if the run stops, the chains
/// are too short or the network would be too large.
[[nodiscard]] std::vector<Network> sample_posterior(const Search& search, const Hierarchy& hierarchy,
                                                    const Sampling& sampling);

}  // namespace evinet
