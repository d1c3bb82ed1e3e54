#pragma once
#include <optional>
#include <vector>

#include "family/prediction_task.hpp"

namespace evinet {

struct ModelData;

/// The best network alone if `members` is 1 or there is no committee; otherwise the committee's first `members`, or
/// all of it. Throws InputError if `members` is below 1.
[[nodiscard]] Predictors choose_predictors(const ModelData& model, std::optional<int> members);

/// For each feature, whether any member's weights or noise depend on it. Stored rows use them all.
[[nodiscard]] std::vector<bool> used_features(const Predictors& predictors, const Encoding& encoding);

/// Throws InputError unless it can be the probability of an interval.
void check_level(double level);

/// Checks the options and encodes the table, but for the encoding's column `unread`. Begins `prediction` with what
/// that shows. The model and the table must outlive the task.
[[nodiscard]] PredictionTask task_for(const ModelData& model, const Table& table, const PredictOptions& options,
                                      Prediction& prediction, std::optional<int> unread = {});

}  // namespace evinet
