#pragma once
#include "backend/groups.hpp"
#include "run/run.hpp"
#include "run/training_set.hpp"

// Rows that share an error: how large it is, what each group's is, and what a network predicts without a group.
namespace evinet {

// Not tuned: a bound on time or memory.
/// Of the variance between groups to a row's noise. Beyond it, what tells the groups apart is lost to rounding.
constexpr double kLargestGroupRatio = 1e8;

/// What the linearised network would predict for each of the first `rows` had it been trained without that row's group.
/// `seen` is its evaluation on `data`, with outputs, variance and tangents.
[[nodiscard]] MemberRows leave_groups_out(const DataView& data, double beta, const Evaluation& seen, int rows);

/// For each numeric output, the variance between groups, and the terms of each group of `data`, by its number there.
/// Adds each row's group's effect to the outputs and the variance of `seen`, which is as above.
[[nodiscard]] std::vector<GroupTerms> take_in_groups(const DataView& data, double beta, Evaluation& seen);

/// Gives the member effects and doubts for all the groups of `set`, with its network as it is, and adds the effects to
/// the outputs of `at`, which is from member_rows.
void extend_groups(const TrainingSet& set, Member& member, MemberRows& at);

/// From a list by the groups' numbers in `set` to one by the levels of the group column.
[[nodiscard]] std::vector<double> by_level(const TrainingSet& set, const std::vector<double>& list, double otherwise);

struct ClassGroups {
  std::vector<GroupLogits> logits;  ///< By the groups' numbers.
  double ratio = 0;                 ///< The variance between groups times a row's mean information.
};

/// For classes, whose networks predict for a new group.
[[nodiscard]] ClassGroups fit_class_groups(Run& run, const TrainingSet& set, std::span<const Member> members);

}  // namespace evinet
