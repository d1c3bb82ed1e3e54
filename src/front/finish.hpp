#pragma once
#include "committee/build.hpp"
#include "front/pupil.hpp"

namespace evinet {

struct SizedNetwork {
  ScoredCommittee alone;
  std::vector<double> relevance;  ///< For each feature that it reads.
  double excess = 0;              ///< As in Lesson::Verdict.
  bool taught = false;

  [[nodiscard]] int weights() const { return live_weight_count(alone.committee.members.front().network); }
};

/// The rows that the search ended on, with the first so many of all the features.
[[nodiscard]] TrainingSet with_first_features(const Found& found, int features);

/// Gives each its evidence, noise and posterior on those rows. One is left out if the run stops, or they cannot be
/// found.
[[nodiscard]] std::vector<SizedNetwork> finish_pupils(const Findings& findings, const TrainingSet& rows,
                                                      std::span<const Pupil> pupils);

}  // namespace evinet
