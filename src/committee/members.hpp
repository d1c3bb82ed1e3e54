#pragma once
#include <optional>
#include <span>
#include <vector>

#include "run/fitted.hpp"

namespace evinet {

/// A committee, and its estimated error on unseen rows, or on unseen groups if the rows come in groups.
struct ScoredCommittee {
  Committee committee;
  std::optional<LeaveOneOut> leave_one_out;  ///< Absent if it could not be trusted.
};

/// How many networks are finished at a time. Their units are in memory at once.
[[nodiscard]] int finishing_batch(const Run& run);

/// As fit_members, a few networks at a time.
[[nodiscard]] std::vector<MemberCandidate> finish_members(const Search& search,
                                                          std::span<const SharedCandidate> networks,
                                                          const NoiseRules& rules, bool essential = true);

/// Gives the committee its terms for each level of the group column, from `all` the rows. It was fitted on
/// `fitted_rows`.
void add_group_levels(Run& run, const TrainingSet& all, int fitted_rows, Committee& committee);

}  // namespace evinet
