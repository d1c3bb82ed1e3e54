#pragma once
#include "committee/members.hpp"
#include "committee/sources/kernel_modes.hpp"

namespace evinet {

/// Members that stand equally for the modes, by their weights, and for the doubt about each one's lengths. Their stored
/// rows are those of `search.set`. With a `guide`, to whose sites and weights the modes were moved, they borrow its
/// noise; otherwise theirs is constant and Gaussian. None if the run stops.
[[nodiscard]] std::vector<MemberCandidate> kernel_members(const Search& search, const KernelModes& modes, int count,
                                                          const MemberCandidate* guide);

}  // namespace evinet
