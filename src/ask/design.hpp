#pragma once
#include <span>
#include <vector>

#include "ask/dimension.hpp"

namespace evinet {

/// The `count` points of `pool` that, with the runs already `made`, are spread most like the whole pool, in each input
/// and in their combinations. They minimise a kernel discrepancy (Hickernell 1998), by greedy picks and then exchanges.
/// The pool's points must differ, and those that are not `fresh` are not picked.
[[nodiscard]] std::vector<int> spread_evenly(std::span<const Dimension> dimensions, const Points& pool,
                                             std::vector<bool> fresh, const Points& made, int count);

}  // namespace evinet
