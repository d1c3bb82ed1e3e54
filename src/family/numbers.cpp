// Real numbers: each target is an output plus noise, which is Gaussian in training and may be Student's t in
// prediction.
#include <cmath>
#include <limits>

#include "evinet/error.hpp"
#include "family/family.hpp"
#include "family/leverage.hpp"
#include "rules/evidence.hpp"
#include "table/table_data.hpp"

namespace evinet {
namespace {

class NumberPredictor {
 public:
  NumberPredictor(const PredictionTask& task, Prediction& result)
      : task_(task),
        result_(result),
        student_(task.predictors.committee->degrees_of_freedom),
        tail_((1 - task.options.level) / 2),
        tail_quantile_(student_.quantile(tail_)),
        sigma_(encode_sigma(task.encoding, task.table, task.rows)) {
    const PredictOptions& options = task.options;
    try {
      if (options.log_density) observed_ = encode_targets(task.encoding, task.table, task.rows);
    } catch (const InputError& error) {
      // Rows to predict often hold a placeholder for their target. The remedies are ways to read a file.
      Fault fault = error.fault();
      if (!task.table.data().from_file) fault.remedy = {};
      result.warnings.push_back("No log density is given. " + fault.whole().text());
    }
    needs_variance_ = options.sd || options.intervals || options.log_density;
    for (const Target& target : task.encoding.targets) {
      if (target.logarithm) needs_variance_ = true;  // Its mean depends on it.
      const auto column = [&](bool wanted = true) { return std::vector<double>(wanted ? result.rows : 0); };
      result.targets.push_back({target.name, column(), column(options.sd), column(options.sd), column(options.sd),
                                column(options.intervals), column(options.intervals),
                                column(!observed_.empty() && task.table.find(target.name))});
    }
  }

  void operator()(std::span<const int> rows) const {
    const int targets = static_cast<int>(result_.targets.size());
    const std::size_t members = task_.predictors.members.size();
    std::vector<Component> components(targets * rows.size() * members);
    const auto mixture = [&](int target, int row) {
      return std::span(components).subspan((target * rows.size() + row) * members, members);
    };
    task_.for_each_member(
        rows, needs_variance_, [&](auto index, const Member& member, double share, const Evaluation& at) {
          for (int target = 0; target < targets; ++target) {
            for (int row = 0; row < at.outputs.rows; ++row) {
              const double sigma = sigma_.empty() ? 1 : sigma_[rows[row]];
              mixture(target, row)[index] =
                  member_component(*task_.predictors.committee, member.scales[target], share, at.outputs(row, target),
                                   noise_variance(member.noise[target], at.units, row) * square(sigma),
                                   at.variance.empty() ? 0 : at.variance(row, target));
            }
          }
        });
    for (int target = 0; target < targets; ++target) {
      for (int row = 0; row < std::ssize(rows); ++row) describe_mixture(mixture(target, row), target, rows[row]);
    }
  }

 private:
  void describe_mixture(std::span<const Component> mixture, int index, int row) const {
    const Target& target = task_.encoding.targets[index];
    TargetPrediction& out = result_.targets[index];
    const Moments encoded = mixture_moments(mixture, student_);
    const Moments moments = target.logarithm ? log_normal_moments(encoded) : encoded;
    out.mean[row] = moments.mean;
    if (!out.sd.empty()) {
      out.sd[row] = std::sqrt(moments.noise_variance + moments.model_variance);
      out.noise_sd[row] = std::sqrt(moments.noise_variance);
      out.model_sd[row] = std::sqrt(moments.model_variance);
    }
    if (!out.lower.empty()) {
      const double lower = mixture_quantile(mixture, student_, tail_, tail_quantile_);
      const double upper = mixture_quantile(mixture, student_, 1 - tail_, -tail_quantile_);
      out.lower[row] = target.logarithm ? std::exp(lower) : lower;
      out.upper[row] = target.logarithm ? std::exp(upper) : upper;
    }
    if (!out.log_density.empty()) {
      const double value = target.centre + target.scale * observed_(row, index);
      const double jacobian = target.logarithm ? value : 0;
      out.log_density[row] = std::isfinite(value) ? mixture_log_density(mixture, student_, value) - jacobian : value;
    }
  }

  const PredictionTask& task_;
  Prediction& result_;
  Student student_;
  double tail_;  ///< The probability below the interval.
  double tail_quantile_;
  std::vector<double> sigma_;
  Matrix observed_;  ///< From encode_targets; empty if no log density is wanted.
  bool needs_variance_ = true;
};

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
          .r2 = variance > 0 ? 1 - mse / variance : std::numeric_limits<double>::quiet_NaN(),
          .log_likelihood = average([&](auto row) { return predicted.log_density[row]; }),
          .coverage = average([&](auto row) {
            return predicted.lower[row] <= observed[row] && observed[row] <= predicted.upper[row] ? 1.0 : 0.0;
          })};
}

class Numbers final : public Family {
 public:
  Numbers()
      : Family({.task = "regression",
                .has_noise = true,
                .learns_prior = true,
                .is_sampled = false,
                .weighting = Weighting::equal_mixture}) {}

  [[nodiscard]] double bic(double data_error, double log_jacobian, int weights, int rows, int outputs) const override {
    const double values = static_cast<double>(rows) * outputs;
    const double variance = std::max(2 * data_error / values, 1 / kMaxBeta);
    return -values * (1 + std::log(2 * kPi * variance)) / 2 + log_jacobian - weights * std::log(values) / 2;
  }

  [[nodiscard]] LeftOut leave_out(const DataView& data, const Network& network, const Evaluation& seen,
                                  int rows) const override {
    LeftOut left_out{Matrix(rows, seen.outputs.cols), Matrix(rows, seen.outputs.cols)};
    for (int k = 0; k < seen.outputs.cols; ++k) {
      for (int row = 0; row < rows; ++row) {
        const double kept = 1 - leverage(data, network, seen, row, k);
        const double target = (*data.targets)(row, k);
        left_out.outputs(row, k) = target - (target - seen.outputs(row, k)) / kept;
        left_out.variance(row, k) = seen.variance(row, k) / kept;
      }
    }
    return left_out;
  }

  [[nodiscard]] Matrix expected(const Encoding& encoding, const Member& member, Matrix outputs) const override {
    for (int k = 0; k < outputs.cols; ++k) {
      const OutputScale& own = member.scales[k];
      const Target& target = encoding.targets[k];
      for (double& value : outputs.column(k)) value = (own.offset - target.centre + own.scale * value) / target.scale;
    }
    return outputs;
  }

  void predict(const PredictionTask& task, Prediction& prediction) const override {
    task.for_each_chunk(static_cast<int>(task.predictors.members.size() * task.encoding.targets.size()),
                        NumberPredictor(task, prediction));
  }

  void score(const Encoding& encoding, const Table& table, const Matrix& encoded, const Prediction& prediction,
             Metrics& metrics) const override {
    for (int k = 0; k < encoded.cols; ++k) {
      metrics.targets.push_back(
          score_target(prediction.targets[k], observed_values(encoding.targets[k], encoded.column(k), table)));
    }
  }
};

}  // namespace

const Family& number_family() {
  static const Numbers family;
  return family;
}

}  // namespace evinet
