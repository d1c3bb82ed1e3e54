#pragma once
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace evinet {

class Table;

struct PredictOptions {
  /// The probability that the central interval holds, strictly between 0 and 1.
  double level = 0.95;
  /// The most members averaged; 1 gives the best small network alone. Unset: the whole committee.
  std::optional<int> members;
  /// Unset: all cores that this process may use.
  std::optional<int> threads;
  /// Whether to compute `sd` and its parts. With this and the next two off, the mean comes several times sooner.
  bool sd = true;
  /// Whether to compute `lower` and `upper`, which for a committee can cost more than all the rest.
  bool intervals = true;
  /// Whether to compute `log_density` for the targets that the table holds.
  bool log_density = true;
  /// Probabilities, each strictly between 0 and 1, at which to give the quantiles of numeric targets.
  std::vector<double> quantiles;
};

/// The predictions of one numeric target, a value for each row, in the target's own units. What was not asked for
/// is empty.
struct TargetPrediction {
  std::string name;
  std::vector<double> mean;
  std::vector<double> sd;        ///< All uncertainty: the root sum of squares of the next two.
  std::vector<double> noise_sd;  ///< The scatter of the target about the true function.
  std::vector<double> model_sd;  ///< The uncertainty of that function.
  std::vector<double> lower;
  std::vector<double> upper;
  /// Empty unless the table holds the target; NaN for a row whose target is missing. Where a value has a probability
  /// of its own, as a count, an exact zero or a censored value does, this is the logarithm of that.
  std::vector<double> log_density;
  struct Quantile {
    double probability = 0;
    std::vector<double> values;
  };
  std::vector<Quantile> quantiles;  ///< One for each of PredictOptions::quantiles.
};

/// The predictions of a class target.
struct ClassPrediction {
  std::string name;
  std::vector<std::string> labels;                 ///< As spelled in the training table.
  std::vector<int> predicted;                      ///< For each row, the index of its most probable label.
  std::vector<std::vector<double>> probabilities;  ///< For each label, a value for each row.
};

struct Prediction {
  int rows = 0;
  std::vector<TargetPrediction> targets;    ///< Regression.
  std::optional<ClassPrediction> classes;   ///< Classification.
  std::vector<std::uint8_t> extrapolating;  ///< 1 where the row lies outside what training covered.
  std::vector<std::string> warnings;        ///< Such as a category that training never saw.
};

/// Writes `prediction` as CSV, in pieces, after the columns of `table` that `keep` names.
/// Throws InputError, before any piece, if `keep` names a column that the table lacks.
void write_csv(const Prediction& prediction, const Table& table, const std::vector<std::string>& keep,
               const std::function<void(std::string_view)>& write);

}  // namespace evinet
