#pragma once
#include "fit/regression_committee.hpp"

namespace evinet {

/// All the nominees, in their order, each with a share that falls gently with its fitness. One alone has its
/// probabilities moderated by its posterior variance; among several, their disagreement does part of that work.
[[nodiscard]] Appointed appoint_classifiers(const TrainingSet& set, std::span<const Nominee> nominees);

/// Samples from the posterior, in equal shares. A row is left out by weighting each sample by the inverse of its
/// likelihood there.
[[nodiscard]] Appointed appoint_samples(const Search& search, std::vector<Network> samples);

}  // namespace evinet
