#pragma once
#include <optional>
#include <vector>

#include "family/predictive.hpp"

namespace evinet {

struct ModelData;

/// The best network alone if `members` is 1 or there is no committee; otherwise the committee's first `members`, or
/// all of it. Throws InputError if `members` is below 1.
[[nodiscard]] Predictors choose_predictors(const ModelData& model, std::optional<int> members);

/// For each feature, whether any member's weights or noise depend on it. Stored rows use them all.
[[nodiscard]] std::vector<bool> used_features(const Predictors& predictors, const Encoding& encoding);

}  // namespace evinet
