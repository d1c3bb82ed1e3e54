#pragma once
#include <vector>

#include "fit/presets.hpp"
#include "search/search.hpp"

namespace evinet {

/// Networks larger than the evidence would pick, of one or two layers and varied sizes, trained for a committee. Each
/// alone overfits a little, but their errors differ, so their mean is more accurate than the best small network.
/// Their size follows the number of rows, and `needed`, the weights of that small network.
[[nodiscard]] std::vector<SharedCandidate> train_wide_networks(const Search& search, const Effort& effort,
                                                               std::span<const Activation> activations, int needed,
                                                               int max_weights);

}  // namespace evinet
