#pragma once
#include "prepare/pilot.hpp"

namespace evinet {

// Not tuned: a bound on time or memory.
/// The most features that a search works with. A wider table is always screened.
constexpr int kMostSearchFeatures = 100;

/// Drops features before the search, if the pilot does clearly better with at most half of them. Choosing k of d
/// features is charged ln C(d, k); uncharged, the best few of many would fit pure noise.
void screen_features(const Pilot& pilot, TrainingRows& rows);

}  // namespace evinet
