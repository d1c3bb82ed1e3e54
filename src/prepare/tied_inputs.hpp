#pragma once
#include <span>
#include <vector>

#include "prepare/training_rows.hpp"

namespace evinet {

/// The columns of `encoding` whose values the other inputs largely decide in these rows, as in a mixture or among
/// correlated readings. Of a wide table only the features with the most `relevance` are looked at.
[[nodiscard]] std::vector<int> tied_inputs(const TrainingRows& rows, const Encoding& encoding,
                                           std::span<const double> relevance);

}  // namespace evinet
