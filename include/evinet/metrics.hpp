#pragma once
#include <optional>
#include <string>
#include <vector>

namespace evinet {

struct TargetMetrics {
  std::string name;
  double rmse = 0;
  double mae = 0;
  double r2 = 0;              ///< NaN if the target does not vary over the rows.
  double log_likelihood = 0;  ///< The mean log density, in nats.
  double coverage = 0;        ///< The share of targets inside their intervals.
};

struct ClassMetrics {
  std::string name;
  double error_rate = 0;
  double log_loss = 0;  ///< In nats, over the rows whose class the model knows; NaN if there are none.
  std::vector<std::string> labels;
  std::vector<std::vector<int>> confusion;  ///< Rows counted by [true label][predicted label].
  int rows_unknown_class = 0;               ///< Rows of a class that training never saw. They count as errors.
};

/// How well a model predicts a table.
struct Metrics {
  int rows = 0;          ///< Rows with a target.
  int rows_dropped = 0;  ///< Rows without one.
  int rows_extrapolating = 0;
  double level = 0;                     ///< Of the intervals.
  std::vector<TargetMetrics> targets;   ///< Regression.
  std::optional<ClassMetrics> classes;  ///< Classification.
  std::vector<std::string> warnings;
};

/// A named number, as it is called in JSON and CSV.
struct Score {
  std::string name;
  double value = 0;
};

/// rmse, mae, r2, log_likelihood and coverage.
[[nodiscard]] std::vector<Score> scores(const TargetMetrics& target);
/// The mean of those over the targets; or error_rate and log_loss.
[[nodiscard]] std::vector<Score> scores(const Metrics& metrics);

/// What `evinet evaluate` prints, without and with --json. The text leaves out the warnings.
[[nodiscard]] std::string to_text(const Metrics& metrics);
[[nodiscard]] std::string to_json(const Metrics& metrics);

}  // namespace evinet
