// Classes: two, from the logistic of one output, or more, from the softmax of an output for each.
#include <algorithm>
#include <cmath>
#include <limits>

#include "family/family.hpp"
#include "family/leverage.hpp"

namespace evinet {
namespace {

void predict_classes(const PredictionTask& task, std::span<const int> rows, ClassPrediction& result) {
  auto& probabilities = result.probabilities;
  std::vector<double> own(probabilities.size());
  const Committee& committee = *task.predictors.committee;
  const auto add = [&](int, const Member&, double share, const MemberRows& at) {
    for (int row = 0; row < at.outputs.rows; ++row) {
      class_probabilities(task.likelihood, at.outputs, at.variance, row, committee.model_factor, own, committee.groups,
                          task.groups[rows[row]]);
      for (std::size_t c = 0; c < own.size(); ++c) probabilities[c][rows[row]] += share * own[c];
    }
  };
  for_each_member(task.predictors, task.likelihood, select_rows(task.inputs, rows), Doubts::variance, add);
  for (const int row : rows) {
    int& best = result.predicted[row];
    for (int c = 0; c < std::ssize(probabilities); ++c) {
      probabilities[c][row] = std::clamp(probabilities[c][row], kLeastProbability, 1 - kLeastProbability);
      if (probabilities[c][row] > probabilities[best][row]) best = c;
    }
  }
}

ClassMetrics score_classes(const ClassPrediction& predicted, const Matrix& encoded, std::span<const double> weights) {
  ClassMetrics metrics{.name = predicted.name, .labels = predicted.labels};
  metrics.confusion.assign(metrics.labels.size(), std::vector<int>(metrics.labels.size()));
  double errors = 0;
  double all = 0;
  double known = 0;
  double loss = 0;
  for (int row = 0; row < encoded.rows; ++row) {
    const std::optional<int> truth = encoded_class(encoded, row);
    all += weights[row];
    if (truth != predicted.predicted[row]) errors += weights[row];
    if (truth) {
      known += weights[row];
      ++metrics.confusion[*truth][predicted.predicted[row]];
      loss -= weights[row] * std::log(predicted.probabilities[*truth][row]);
    } else {
      ++metrics.rows_unknown_class;
    }
  }
  metrics.error_rate = errors / all;
  metrics.log_loss = known > 0 ? loss / known : std::numeric_limits<double>::quiet_NaN();
  return metrics;
}

class Classes final : public Family {
 public:
  // Re-estimated precisions run away on separable data.
  Classes()
      : Family({.task = "classification",
                .has_noise = false,
                .learns_prior = false,
                .weighting = Weighting::class_shares}) {}

  [[nodiscard]] double bic(double data_error, double log_jacobian, int weights, int rows,
                           int /*outputs*/) const override {
    return -data_error + log_jacobian - weights * std::log(rows) / 2;
  }

  /// One Newton step away from the row.
  [[nodiscard]] MemberRows leave_out(const DataView& data, const Network& /*network*/, const Evaluation& seen,
                                     int rows) const override {
    MemberRows left_out{Matrix(rows, seen.outputs.cols), Matrix(rows, seen.outputs.cols)};
    for (int row = 0; row < rows; ++row) {
      const HostRowLikelihood likelihood = likelihood_of_row(data, row, row_values(seen.outputs, row));
      for (int k = 0; k < seen.outputs.cols; ++k) {
        const double variance = seen.variance(row, k);
        left_out.variance(row, k) = variance / (1 - std::min(variance * likelihood.curvature(k, k), kLargestLeverage));
        left_out.outputs(row, k) = seen.outputs(row, k) + left_out.variance(row, k) * likelihood.slope(k);
      }
    }
    return left_out;
  }

  [[nodiscard]] Matrix expected(const Encoding& encoding, const Member& /*member*/, Matrix outputs) const override {
    return probabilities_of(likelihood_for(encoding), outputs);
  }

  void predict(const PredictionTask& task, Prediction& prediction) const override {
    const Target& target = task.encoding.targets.front();
    prediction.classes = {target.name, target.classes, std::vector<int>(prediction.rows),
                          std::vector(target.classes.size(), std::vector<double>(prediction.rows))};
    task.for_each_chunk(1, [&](std::span<const int> rows) { predict_classes(task, rows, *prediction.classes); });
  }

  void score(const Encoding& encoding, const Table& table, std::span<const double> weights,
             const Prediction& prediction, Metrics& metrics) const override {
    metrics.classes = score_classes(*prediction.classes,
                                    encode_classes(encoding, table, all_rows(table), &metrics.warnings), weights);
  }
};

}  // namespace

const Family& class_family() {
  static const Classes family;
  return family;
}

}  // namespace evinet
