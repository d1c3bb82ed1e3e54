#pragma once
#include "committee/members.hpp"

namespace evinet {

/// All the candidates, in their order, each with a share that falls gently with its fitness. One alone has its
/// probabilities moderated by its posterior variance; among several, their disagreement does part of that work.
[[nodiscard]] ScoredCommittee class_shares(const TrainingSet& set, std::span<const MemberCandidate> candidates);

/// Samples from the posterior, in equal shares. A row is left out by weighting each sample by the inverse of its
/// likelihood there.
[[nodiscard]] ScoredCommittee class_samples(const Search& search, std::span<const SharedCandidate> samples);

}  // namespace evinet
