#pragma once
#include <optional>
#include <vector>

#include "committee/members.hpp"
#include "committee/sources/kernels.hpp"
#include "committee/sources/sources.hpp"

// From what a search found to the two products of a fit: the committee, and the best network as a committee of one.
namespace evinet {

struct NoisePlan {
  /// If set, the noise may vary or have heavy tails, and is then fitted in this many rounds.
  std::optional<int> rich_rounds;
  /// Rounds otherwise, for several targets: one beta serves all during the search, and here each gets its own.
  int rounds_for_several = 0;
  bool trust_beta = false;  ///< As in NoiseRules. It rules out all rounds.
  bool may_skew = true;
};

/// The noise that the best network's residuals support.
[[nodiscard]] NoiseRules choose_noise(const Search& search, const Candidate& best, const NoisePlan& plan);

/// One way to make a committee.
struct CommitteePlan {
  std::vector<Source> sources;
  std::optional<Stage> choosing;  ///< Unset: it is part of the last source's stage.
  Weighting weighting;
  int fewest_networks = 0;  ///< With fewer this way is given up.
  int most_members = 0;
  bool calibrate = false;              ///< As in MixtureRules.
  std::optional<double> local_effort;  ///< As in LocalProblem. Unset: no local term.
};

/// What a committee starts from.
struct Findings {
  const Found& found;
  const Encoding& encoding;
  SharedCandidate best;
  const Kernels& kernels;
  NoiseRules noise;
};

/// By the first plan that succeeds. Nothing if none does, or if it would be the best network alone.
[[nodiscard]] std::optional<ScoredCommittee> build_committee(const Findings& findings,
                                                             std::span<const CommitteePlan> plans);

struct FinishPlan {
  Stage stage;
  int steps = 0;  ///< On all rows, if the search saw fewer.
  bool calibrate = false;
  bool warns_of_size = false;  ///< Whether the user chose the shape, and can choose a smaller one.
};

/// The best network, trained on all rows as far as time and memory allow, with its noise and posterior.
[[nodiscard]] ScoredCommittee finish_best(const Found& found, SharedCandidate best, const NoiseRules& noise,
                                          const FinishPlan& plan);

}  // namespace evinet
