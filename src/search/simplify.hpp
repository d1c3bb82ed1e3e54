#pragma once
#include "run/search.hpp"

namespace evinet {

/// `candidate` with the inputs, units and weights removed that the evidence does not support. removals.hpp orders the
/// removals; retraining decides how many stand.
[[nodiscard]] SharedCandidate simplified(const Search& search, SharedCandidate candidate);

}  // namespace evinet
