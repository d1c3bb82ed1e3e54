#pragma once
#include "run/search.hpp"

namespace evinet {

/// `candidate` with the inputs, units and weights removed that the evidence does not support. Biases always stay.
///
/// Under the Laplace approximation, the gain from fixing weights at zero is the ratio of their posterior density there
/// to their prior density (Savage and Dickey). That orders the removals; retraining decides how many stand.
[[nodiscard]] SharedCandidate simplified(const Search& search, SharedCandidate candidate);

}  // namespace evinet
