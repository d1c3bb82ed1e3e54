// Numbers. Networks are trained on Gaussian sites (sites.hpp), and predict by each target's law (distribution.hpp).
#include <cmath>
#include <limits>
#include <utility>

#include "base/words.hpp"
#include "evinet/error.hpp"
#include "family/family.hpp"
#include "family/leverage.hpp"
#include "family/mixer.hpp"
#include "rules/evidence.hpp"
#include "table/table_data.hpp"

namespace evinet {
namespace {

class NumberPredictor {
 public:
  NumberPredictor(const PredictionTask& task, Prediction& result)
      : task_(task),
        result_(result),
        mixer_(task.encoding, task.predictors),
        observed_(observe_conditions(task.encoding, task.table, task.rows)) {
    const PredictOptions& options = task.options;
    try {
      if (options.log_density) observed_ = observe(task.encoding, task.table, task.rows);
    } catch (const InputError& error) {
      // Rows to predict often hold a placeholder for their target. The remedies are ways to read a file.
      Fault fault = error.fault();
      if (!task.table.data().from_file) fault.remedy = {};
      result.warnings.push_back("No log density is given. " + fault.whole().text());
    }
    needs_variance_ = options.sd || options.intervals || options.log_density || !options.quantiles.empty();
    for (int k = 0; const Target& target : task.encoding.targets) {
      if (target.logarithm) needs_variance_ = true;  // Its mean depends on it.
      const auto column = [&](bool wanted = true) { return std::vector<double>(wanted ? result.rows : 0); };
      result.targets.push_back({target.name, column(), column(options.sd), column(options.sd), column(options.sd),
                                column(options.intervals), column(options.intervals),
                                column(!observed_.values.empty() && task.table.find(target.name))});
      const Distribution distribution = mixer_.distribution_of(task.encoding.loadings.empty() ? k++ : 0);
      const Distribution::Level lower = distribution.level((1 - options.level) / 2);
      auto& levels = levels_.emplace_back(std::vector{lower, {1 - lower.probability, -lower.standard}});
      for (const double probability : options.quantiles) {
        levels.push_back(distribution.level(probability));
        result.targets.back().quantiles.push_back({probability, column()});
      }
    }
  }

  void operator()(std::span<const int> rows) const {
    const Mixtures mixed =
        mixer_.mix(query_of(task_, observed_, rows), needs_variance_ ? Doubts::variance : Doubts::none);
    if (!task_.encoding.loadings.empty()) return describe_by_components(rows, mixed);
    for (int k = 0; k < task_.encoding.outputs(); ++k) {
      Distribution distribution = mixer_.distribution_of(k);
      for (int row = 0; row < mixed.rows; ++row) describe_row(distribution.of(mixed.of(k, row)), k, rows[row]);
    }
  }

 private:
  /// Each target is one Student's t, with the moments that its loadings give it. No component is skewed.
  void describe_by_components(std::span<const int> rows, const Mixtures& mixed) const {
    const Matrix& loadings = task_.encoding.loadings;
    Distribution distribution = mixer_.distribution_of(0);
    const Committee& committee = *task_.predictors.committee;
    const double tails = Student(committee.degrees_of_freedom).variance();
    std::vector<Moments> own(loadings.cols);
    for (int row = 0; row < std::ssize(rows); ++row) {
      for (int c = 0; c < loadings.cols; ++c) own[c] = distribution.of(mixed.of(c, row)).moments();
      for (int k = 0; const Target& target : task_.encoding.targets) {
        Component sum{.location = target.centre, .noise = target.leftover / tails};
        for (int c = 0; c < loadings.cols; ++c) {
          sum.location += loadings(k, c) * own[c].mean;
          const double part = committee.target_factor(k) * square(loadings(k, c));
          sum.noise += part * own[c].noise_variance / tails;
          sum.model += part * own[c].model_variance / tails;
        }
        describe_row(distribution.of(sum), k++, rows[row]);
      }
    }
  }

  void describe_row(const Distribution& distribution, int k, int row) const {
    TargetPrediction& out = result_.targets[k];
    const Moments& moments = distribution.moments();
    out.mean[row] = moments.mean;
    if (!out.sd.empty()) {
      out.sd[row] = std::sqrt(moments.noise_variance + moments.model_variance);
      out.noise_sd[row] = std::sqrt(moments.noise_variance);
      out.model_sd[row] = std::sqrt(moments.model_variance);
    }
    if (!out.lower.empty()) {
      out.lower[row] = distribution.quantile(levels_[k][0]);
      out.upper[row] = distribution.quantile(levels_[k][1]);
    }
    for (int index = 0; index < out.quantiles.size(); ++index) {
      out.quantiles[index].values[row] = distribution.quantile(levels_[k][2 + index]);
    }
    if (out.log_density.empty()) return;
    Observation observed = observed_.at(row, k);
    out.log_density[row] = distribution.log_density(observed);
    // A tail that underflows is given the density at its limit, to which its logarithm is then close.
    if (std::isinf(out.log_density[row]) && std::exchange(observed.side, Side::exact) != Side::exact) {
      out.log_density[row] = distribution.log_density(observed);
    }
  }

  const PredictionTask& task_;
  Prediction& result_;
  Mixer mixer_;
  Observations observed_;                                 ///< Without values if no log density is wanted.
  std::vector<std::vector<Distribution::Level>> levels_;  ///< For each target: the interval's, then the quantiles'.
  bool needs_variance_ = true;
};

/// A censored value has no error. It is covered if the interval reaches its side of the limit.
TargetMetrics score_target(const TargetPrediction& predicted, const Observations& observed, int k,
                           std::span<const double> weights) {
  const std::span<const double> values = observed.values.column(k);
  const auto side = [&](int row) { return observed.at(row, k).side; };
  const auto average = [&](bool censored_too, const auto& term) {
    double sum = 0;
    double total = 0;
    for (int row = 0; row < values.size(); ++row) {
      if (std::isnan(values[row]) || (!censored_too && side(row) != Side::exact)) continue;
      sum += weights[row] * term(row);
      total += weights[row];
    }
    return sum / total;
  };
  double origin = 0;  // Any one value, so that a constant target has a variance of exactly 0.
  for (const double value : values) origin = std::isnan(value) ? origin : value;
  const double shift = average(false, [&](int row) { return values[row] - origin; });
  const double variance = average(false, [&](int row) { return square(values[row] - origin - shift); });
  const double mse = average(false, [&](int row) { return square(values[row] - predicted.mean[row]); });
  return {.name = predicted.name,
          .rmse = std::sqrt(mse),
          .mae = average(false, [&](int row) { return std::fabs(values[row] - predicted.mean[row]); }),
          .r2 = variance > 0 ? 1 - mse / variance : std::numeric_limits<double>::quiet_NaN(),
          .log_likelihood = average(true, [&](int row) { return predicted.log_density[row]; }),
          .coverage = average(true, [&](int row) {
            const double value = values[row];
            return (side(row) == Side::above || predicted.lower[row] <= value) &&
                           (side(row) == Side::below || value <= predicted.upper[row])
                       ? 1.0
                       : 0.0;
          })};
}

class Numbers final : public Family {
 public:
  Numbers()
      : Family({.task = "regression", .has_noise = true, .learns_prior = true, .weighting = Weighting::stacked}) {}

  [[nodiscard]] double bic(double data_error, double log_jacobian, int weights, int rows, int outputs) const override {
    const double values = static_cast<double>(rows) * outputs;
    const double variance = std::max(2 * data_error / values, 1 / kMaxBeta);
    return -values * (1 + std::log(2 * kPi * variance)) / 2 + log_jacobian - weights * std::log(values) / 2;
  }

  [[nodiscard]] MemberRows leave_out(const DataView& data, const Network& network, const Evaluation& seen,
                                     int rows) const override {
    MemberRows left_out{Matrix(rows, seen.outputs.cols), Matrix(rows, seen.outputs.cols)};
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
    task.for_each_chunk(static_cast<int>(task.predictors.members.size() * task.encoding.outputs()),
                        NumberPredictor(task, prediction));
  }

  void score(const Encoding& encoding, const Table& table, std::span<const double> weights,
             const Prediction& prediction, Metrics& metrics) const override {
    const Observations observed = observe(encoding, table, all_rows(table));
    for (int k = 0; k < encoding.targets.size(); ++k) {
      metrics.targets.push_back(score_target(prediction.targets[k], observed, k, weights));
      if (!observed.censors(k)) continue;
      metrics.warnings.push_back("The censored values of " + in_quotes(encoding.targets[k].name) +
                                 " count in the log-likelihood and the coverage, but not in RMSE, MAE or R2.");
    }
  }
};

}  // namespace

const Family& number_family() {
  static const Numbers family;
  return family;
}

}  // namespace evinet
