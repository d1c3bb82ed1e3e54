#pragma once
#include <optional>
#include <vector>

#include "committee/members.hpp"
#include "committee/sources/kernels.hpp"
#include "committee/sources/sampler.hpp"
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

struct CommitteePlan {
  Source searched, wide;  ///< Either may be empty.
  std::optional<Sampling> sampling;
  Stage choosing;
  int most_members = 0;
  bool calibrate = false;              ///< As in MixtureRules.
  std::optional<double> local_effort;  ///< As in LocalProblem. Unset: no local term.
};

/// What a committee starts from.
struct Findings {
  const Found& found;
  const Encoding& encoding;
  const Encoding& unscreened;  ///< With the features of TrainingSet::every_feature.
  SharedCandidate best;
  const Kernels& kernels;
  NoiseRules noise;

  /// The best network as a member, unless it has no posterior. It is finished only once.
  [[nodiscard]] std::vector<MemberCandidate> best_member() const;
  mutable std::optional<std::vector<MemberCandidate>> finished;
};

/// Nothing if it would be the best network alone.
[[nodiscard]] std::optional<ScoredCommittee> build_committee(const Findings& findings, const CommitteePlan& plan);

/// A finished network as a committee of one.
[[nodiscard]] ScoredCommittee alone(const TrainingSet& set, MemberCandidate network, const NoiseKind& kind,
                                    bool calibrate);

struct FinishPlan {
  Stage stage;
  int steps = 0;  ///< On all rows, if the search saw fewer.
  bool calibrate = false;
  bool warns_of_size = false;  ///< Whether the user chose the shape, and can choose a smaller one.
};

/// The best network, trained on all rows as far as time and memory allow, with its noise and posterior.
[[nodiscard]] ScoredCommittee finish_best(const Findings& findings, const FinishPlan& plan);

}  // namespace evinet
