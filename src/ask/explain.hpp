#pragma once
#include "evinet/ask.hpp"

namespace evinet {

/// evinet::explain, with a rougher integration, and for no more than the first `most_targets`.
[[nodiscard]] Explanation explain_briefly(const Model& model, int most_targets);

}  // namespace evinet
