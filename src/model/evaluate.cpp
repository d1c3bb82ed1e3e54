#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/words.hpp"
#include "evinet/error.hpp"
#include "evinet/model.hpp"
#include "model/model_data.hpp"
#include "model/predictive.hpp"

namespace evinet {
namespace {

constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

/// A numeric target's values in its own units. The logarithm loses those that are not positive.
std::vector<double> observed_values(const Target& target, std::span<const double> encoded, const Table& table) {
  std::vector<double> values(encoded.size());
  for (std::size_t row = 0; row < values.size(); ++row) {
    const bool lost = std::isinf(encoded[row]);
    values[row] = lost ? table.numbers(table.column(target.name))[row] : decode_target(target, encoded[row]);
  }
  return values;
}

TargetMetrics score_target(const TargetPrediction& predicted, const std::vector<double>& observed) {
  const auto average = [&](const auto& term) {
    double sum = 0;
    for (std::size_t row = 0; row < observed.size(); ++row) sum += term(row);
    return sum / static_cast<double>(observed.size());
  };
  const double shift = average([&](auto row) { return observed[row] - observed[0]; });
  const double variance = average([&](auto row) { return square(observed[row] - observed[0] - shift); });
  const double mse = average([&](auto row) { return square(observed[row] - predicted.mean[row]); });
  return {.name = predicted.name,
          .rmse = std::sqrt(mse),
          .mae = average([&](auto row) { return std::fabs(observed[row] - predicted.mean[row]); }),
          .r2 = variance > 0 ? 1 - mse / variance : kUndefined,
          .log_likelihood = average([&](auto row) { return predicted.log_density[row]; }),
          .coverage = average([&](auto row) {
            return predicted.lower[row] <= observed[row] && observed[row] <= predicted.upper[row] ? 1.0 : 0.0;
          })};
}

ClassMetrics score_classes(const ClassPrediction& predicted, const Matrix& encoded) {
  ClassMetrics metrics{.name = predicted.name, .labels = predicted.labels};
  metrics.confusion.assign(metrics.labels.size(), std::vector<int>(metrics.labels.size()));
  int errors = 0;
  double loss = 0;
  for (int row = 0; row < encoded.rows; ++row) {
    const std::optional<int> truth = encoded_class(encoded, row);
    if (truth != predicted.predicted[row]) ++errors;
    if (truth) {
      ++metrics.confusion[*truth][predicted.predicted[row]];
      loss -= std::log(predicted.probabilities[*truth][row]);
    } else {
      ++metrics.rows_unknown_class;
    }
  }
  const int known = encoded.rows - metrics.rows_unknown_class;
  metrics.error_rate = static_cast<double>(errors) / encoded.rows;
  metrics.log_loss = known > 0 ? loss / known : kUndefined;
  return metrics;
}

}  // namespace

Metrics Model::evaluate(const Table& table, const PredictOptions& options) const {
  const Encoding& encoding = data_->encoding;
  const std::vector<int> rows = rows_with_target(encoding, table);
  if (rows.empty()) {
    throw InputError(fmt::format("{}: no row has a value of {}, so there is nothing to score. Use predict instead.",
                                 table.source(), in_quotes(encoding.targets.front().name)));
  }
  const Table scored = std::ssize(rows) == table.rows() ? table : table.select_rows(rows);
  Metrics metrics{.rows = scored.rows(), .rows_dropped = table.rows() - scored.rows(), .level = options.level};
  const Matrix encoded = encode_targets(encoding, scored, all_rows(scored), &metrics.warnings);

  const Prediction prediction =
      predict(scored, {.level = options.level, .members = options.members, .threads = options.threads});
  metrics.warnings.insert(metrics.warnings.begin(), prediction.warnings.begin(), prediction.warnings.end());
  metrics.rows_extrapolating = std::accumulate(prediction.extrapolating.begin(), prediction.extrapolating.end(), 0);
  if (prediction.classes) metrics.classes = score_classes(*prediction.classes, encoded);
  for (int index = 0; index < std::ssize(prediction.targets); ++index) {
    const std::vector<double> observed = observed_values(encoding.targets[index], encoded.column(index), scored);
    metrics.targets.push_back(score_target(prediction.targets[index], observed));
  }
  return metrics;
}

std::vector<Score> scores(const TargetMetrics& target) {
  return {{"rmse", target.rmse},
          {"mae", target.mae},
          {"r2", target.r2},
          {"log_likelihood", target.log_likelihood},
          {"coverage", target.coverage}};
}

std::vector<Score> scores(const Metrics& metrics) {
  if (metrics.classes) return {{"error_rate", metrics.classes->error_rate}, {"log_loss", metrics.classes->log_loss}};
  std::vector<Score> means = scores(TargetMetrics{});
  for (const TargetMetrics& target : metrics.targets) {
    const std::vector<Score> own = scores(target);
    for (std::size_t index = 0; index < own.size(); ++index) {
      means[index].value += own[index].value / static_cast<double>(metrics.targets.size());
    }
  }
  return means;
}

}  // namespace evinet
