#pragma once
#include <span>

#include "committee/held_out.hpp"

// The ways of family.hpp to give members their shares.
namespace evinet {

struct MixtureRules {
  int most_members = 1;
  int degrees_of_freedom = 0;  ///< Those that the candidates' noise was fitted with.
  bool calibrate = false;      ///< Whether to tune the tails and the width of the intervals.
  double kernel_odds = 1;      ///< Of the kernels' share to the networks', before their errors are seen.
};

/// Picks networks one at a time, each the one that most raises the leave-one-out likelihood of an equal mixture.
/// Evidence finds good networks, but barely ranks them among themselves. Then it stacks them, and stacks their mean
/// with that of the kernels, whose own shares sum to 1 and who are fewer than `most_members`. Either list may be empty.
/// The largest shares come first.
[[nodiscard]] Panel number_shares(const TrainingSet& set, std::vector<MemberCandidate> networks,
                                  std::vector<MemberCandidate> kernels, const MixtureRules& rules);

/// Stacks the draws with the panel's mean. They get nothing unless they lower its error.
void add_draws(const TrainingSet& set, MemberCandidate draws, int most_members, Panel& panel);

[[nodiscard]] ScoredCommittee scored(const TrainingSet& set, Panel panel);

/// All the candidates, in their order, each with a share that falls gently with its fitness. One alone has its
/// probabilities moderated by its posterior variance; among several, their disagreement does part of that work.
/// Draws, if there are any, are stacked with that mixture by the log loss, and come first if they get a share.
[[nodiscard]] ScoredCommittee class_shares(const TrainingSet& set, std::span<const MemberCandidate> candidates,
                                           const MemberCandidate* draws = nullptr);

}  // namespace evinet
