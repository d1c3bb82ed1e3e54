#pragma once
#include "run/search.hpp"

namespace evinet {

/// `candidate` with the inputs, units and weights removed that the evidence does not support. removals.hpp orders the
/// removals; retraining decides how many stand.
[[nodiscard]] SharedCandidate simplified(const Search& search, SharedCandidate candidate);

/// `candidate` cut down to so many live weights and retrained, even if the run has stopped. Null if that fails, or
/// would take too long for a run that has.
[[nodiscard]] SharedCandidate cut_down(const Search& search, const Candidate& candidate, int most_weights);

}  // namespace evinet
