#pragma once
#include <span>

#include "committee/members.hpp"

namespace evinet {

struct MixtureRules {
  int most_members = 1;
  int degrees_of_freedom = 0;  ///< Those that the candidates' noise was fitted with.
  bool calibrate = false;      ///< Whether to tune the tails and the width of the intervals.
};

/// Picks members one at a time, each the one that most raises the leave-one-out likelihood of an equal mixture.
/// Evidence finds good networks, but barely ranks them among themselves.
[[nodiscard]] ScoredCommittee equal_mixture(const TrainingSet& set, const Encoding& encoding,
                                            std::span<const MemberCandidate> candidates, const MixtureRules& rules);

}  // namespace evinet
