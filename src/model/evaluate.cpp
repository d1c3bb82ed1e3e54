#include <fmt/core.h>

#include <numeric>

#include "base/words.hpp"
#include "evinet/error.hpp"
#include "evinet/model.hpp"
#include "model/model_data.hpp"

namespace evinet {

Metrics Model::evaluate(const Table& table, const PredictOptions& options) const {
  const Encoding& encoding = data_->encoding;
  const std::vector<int> rows = rows_with_target(encoding, table);
  if (rows.empty()) {
    throw InputError(fmt::format("{}: no row has a value of {}, so there is nothing to score. Use predict instead.",
                                 table.source(), in_quotes(encoding.targets.front().name)));
  }
  const Table scored = std::ssize(rows) == table.rows() ? table : table.select_rows(rows);
  Metrics metrics{.rows = scored.rows(), .rows_dropped = table.rows() - scored.rows(), .level = options.level};
  std::vector<double> weights = row_weights(encoding, table, rows);
  weights.resize(rows.size(), 1.0);

  const Prediction prediction =
      predict(scored, {.level = options.level, .members = options.members, .threads = options.threads});
  metrics.warnings = prediction.warnings;
  metrics.rows_extrapolating = std::accumulate(prediction.extrapolating.begin(), prediction.extrapolating.end(), 0);
  family_of(data_->likelihood).score(encoding, scored, weights, prediction, metrics);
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
