#pragma once
#include "evinet/ask.hpp"

namespace evinet {

/// Small enough for a report to wait for.
constexpr int kBriefExplaining = 4096;

/// evinet::explain, from about that many points, and for no more than the first `most_targets`.
[[nodiscard]] Explanation explain_with(const Model& model, const ExplainOptions& options, int points, int most_targets);

}  // namespace evinet
