#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "evinet/model.hpp"
#include "evinet/option_table.hpp"
#include "model/model_data.hpp"
#include "model/predictive.hpp"

namespace evinet {
namespace {

/// Inputs far beyond the training range can overflow a double.
void warn_of_overflow(const Table& table, Prediction& prediction) {
  const auto overflowed = [&](int row) {
    if (prediction.classes) return std::isnan(prediction.classes->probabilities[0][row]);
    return std::any_of(prediction.targets.begin(), prediction.targets.end(), [&](const TargetPrediction& target) {
      return !std::isfinite((target.sd.empty() ? target.mean : target.sd)[row]);
    });
  };
  std::vector<int> rows;
  for (int row = 0; row < prediction.rows; ++row) {
    if (overflowed(row)) rows.push_back(row);
  }
  if (rows.empty()) return;
  for (const int row : rows) prediction.extrapolating[row] = 1;
  prediction.warnings.push_back(
      fmt::format("{}: the inputs lie so far outside the training range that the prediction is not finite ({} in all).",
                  table.place(rows.front()), counted(std::ssize(rows), "row")));
}

}  // namespace

void check_level(double level) {
  if (level > 0 && level < 1) return;
  throw InputError(phrase("{level} is {}, but must lie between 0 and 1, as in {level} 0.95.", level));
}

PredictionTask task_for(const ModelData& model, const Table& table, const PredictOptions& options,
                        Prediction& prediction, std::optional<int> unread) {
  const Encoding& encoding = model.encoding;
  check_level(options.level);
  for (const double probability : options.quantiles) {
    if (probability > 0 && probability < 1) continue;
    throw InputError(phrase("{quantiles} holds {}, but each must lie between 0 and 1, as in 0.1.", probability));
  }
  if (!options.quantiles.empty() && encoding.classifies()) {
    throw InputError(phrase("{quantiles} is for numbers, and this model predicts classes."));
  }
  const Predictors predictors = choose_predictors(model, options.members);
  std::vector<bool> used = used_features(predictors, encoding);
  for (int index = 0; index < used.size(); ++index)
    used[index] = used[index] && encoding.features[index].column != unread;
  std::vector<int> rows = all_rows(table);
  EncodedInputs inputs = encode_inputs(encoding, table, rows, used);
  prediction = {.rows = table.rows(), .extrapolating = std::move(inputs.extrapolating), .warnings = table.notes()};
  prediction.warnings.insert(prediction.warnings.end(), inputs.warnings.begin(), inputs.warnings.end());
  std::vector<int> groups = row_groups(encoding, table, rows);
  return {encoding,        model.likelihood,         predictors,       table, options, thread_count(options.threads),
          std::move(rows), std::move(inputs.values), std::move(groups)};
}

Prediction Model::predict(const Table& table, const PredictOptions& options) const {
  Prediction prediction;
  const PredictionTask task = task_for(*data_, table, options, prediction);
  family_of(task.likelihood).predict(task, prediction);
  warn_of_overflow(table, prediction);
  return prediction;
}

}  // namespace evinet
