#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "backend/backend.hpp"
#include "base/parallel.hpp"
#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "evinet/model.hpp"
#include "evinet/option_table.hpp"
#include "model/model_data.hpp"
#include "model/predictive.hpp"
#include "table/table_data.hpp"

namespace evinet {
namespace {

/// Each member's posterior is prepared once for a chunk of rows, and a chunk's mixtures should stay in cache.
constexpr int kMaxChunkRows = 2048;
constexpr int kMaxChunkComponents = 1 << 18;

class Predictor {
 public:
  Predictor(const ModelData& model, const Table& table, const PredictOptions& options)
      : model_(model),
        options_(options),
        panel_(choose_panel(model, options.members)),
        student_(panel_.committee->degrees_of_freedom),
        tail_((1 - options.level) / 2),
        tail_quantile_(student_.quantile(tail_)),
        rows_(all_rows(table)) {
    const Encoding& encoding = model.encoding;
    EncodedInputs inputs = encode_inputs(encoding, table, rows_, used_features(panel_));
    inputs_ = std::move(inputs.values);
    result_ = {.rows = table.rows(), .extrapolating = std::move(inputs.extrapolating), .warnings = table.notes()};
    result_.warnings.insert(result_.warnings.end(), inputs.warnings.begin(), inputs.warnings.end());
    for (const Member& member : panel_.members) total_share_ += member.share;
    if (encoding.classifies()) {
      prepare_classes();
    } else {
      prepare_targets(table);
    }
  }

  Prediction run() && {
    const int components = static_cast<int>(panel_.members.size() * result_.targets.size());
    const int chunk = std::clamp(kMaxChunkComponents / std::max(components, 1), 1, kMaxChunkRows);
    parallel_for((result_.rows + chunk - 1) / chunk, thread_count(options_.threads), [&](int index, int) {
      const auto rows = std::span(rows_).subspan(static_cast<std::size_t>(index) * chunk);
      const auto part = rows.first(std::min<std::size_t>(chunk, rows.size()));
      result_.classes ? predict_classes(part) : predict_targets(part);
    });
    return std::move(result_);
  }

 private:
  void prepare_classes() {
    const Target& target = model_.encoding.targets.front();
    result_.classes = {target.name, target.classes, std::vector<int>(result_.rows),
                       std::vector(target.classes.size(), std::vector<double>(result_.rows))};
  }

  void prepare_targets(const Table& table) {
    sigma_ = encode_sigma(model_.encoding, table, rows_);
    try {
      if (options_.log_density) observed_ = encode_targets(model_.encoding, table, rows_);
    } catch (const InputError& error) {
      // Rows to predict often hold a placeholder for their target. The remedies are ways to read a file.
      Fault fault = error.fault();
      if (!table.data().from_file) fault.remedy = {};
      result_.warnings.push_back("No log density is given. " + fault.whole().text());
    }
    needs_variance_ = options_.sd || options_.intervals || options_.log_density;
    for (const Target& target : model_.encoding.targets) {
      if (target.logarithm) needs_variance_ = true;  // Its mean depends on it.
      const auto column = [&](bool wanted = true) { return std::vector<double>(wanted ? result_.rows : 0); };
      result_.targets.push_back({target.name, column(), column(options_.sd), column(options_.sd), column(options_.sd),
                                 column(options_.intervals), column(options_.intervals),
                                 column(!observed_.empty() && table.find(target.name))});
    }
  }

  /// Calls `use(index, member, evaluation)` for each member, evaluated on `rows`.
  template <class Use>
  void for_each_member(std::span<const int> rows, const Use& use) const {
    const std::unique_ptr<Backend> backend = make_cpu_backend(1);
    const DataView data{.inputs = std::make_shared<const Matrix>(select_rows(inputs_, rows)),
                        .rows = static_cast<int>(rows.size()),
                        .likelihood = model_.likelihood};
    for (std::size_t index = 0; index < panel_.members.size(); ++index) {
      const Member& member = panel_.members[index];
      const bool noise_varies = std::any_of(member.noise.begin(), member.noise.end(),
                                            [](const NoiseModel& noise) { return !noise.coefficients.empty(); });
      const Evaluation evaluation = backend->evaluate_one(
          {.data = data,
           .network = &member.network,
           .wanted = {.outputs = true, .units = noise_varies, .variance = needs_variance_ && !member.posterior.empty()},
           .posterior = member.posterior});
      if (!evaluation.finite) throw std::runtime_error("One of the model's networks cannot be evaluated.");
      use(index, member, evaluation);
    }
  }

  void predict_classes(std::span<const int> rows) {
    auto& probabilities = result_.classes->probabilities;
    std::vector<double> own(probabilities.size());
    for_each_member(rows, [&](std::size_t, const Member& member, const Evaluation& at) {
      for (int row = 0; row < at.outputs.rows; ++row) {
        class_probabilities(model_.likelihood, at.outputs, at.variance, row, panel_.committee->model_factor, own);
        for (std::size_t c = 0; c < own.size(); ++c)
          probabilities[c][rows[row]] += member.share / total_share_ * own[c];
      }
    });
    for (const int row : rows) {
      int& best = result_.classes->predicted[row];
      for (int c = 0; c < std::ssize(probabilities); ++c) {
        probabilities[c][row] = std::clamp(probabilities[c][row], kLeastProbability, 1 - kLeastProbability);
        if (probabilities[c][row] > probabilities[best][row]) best = c;
      }
    }
  }

  void predict_targets(std::span<const int> rows) {
    const int targets = static_cast<int>(result_.targets.size());
    const std::size_t members = panel_.members.size();
    std::vector<Component> components(targets * rows.size() * members);
    const auto mixture = [&](int target, int row) {
      return std::span(components).subspan((target * rows.size() + row) * members, members);
    };
    for_each_member(rows, [&](std::size_t index, const Member& member, const Evaluation& at) {
      for (int target = 0; target < targets; ++target) {
        for (int row = 0; row < at.outputs.rows; ++row) {
          const double sigma = sigma_.empty() ? 1 : sigma_[rows[row]];
          mixture(target, row)[index] = member_component(
              *panel_.committee, member.scales[target], member.share / total_share_, at.outputs(row, target),
              noise_variance(member.noise[target], at.units, row) * square(sigma),
              at.variance.empty() ? 0 : at.variance(row, target));
        }
      }
    });
    for (int target = 0; target < targets; ++target) {
      for (int row = 0; row < std::ssize(rows); ++row) describe_mixture(mixture(target, row), target, rows[row]);
    }
  }

  void describe_mixture(std::span<const Component> mixture, int index, int row) {
    const Target& target = model_.encoding.targets[index];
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

  const ModelData& model_;
  PredictOptions options_;
  Panel panel_;
  Student student_;
  double tail_;  ///< The probability below the interval.
  double tail_quantile_;
  std::vector<int> rows_;
  double total_share_ = 0;
  bool needs_variance_ = true;
  Matrix inputs_;
  Matrix observed_;  ///< From encode_targets; empty if no log density is wanted.
  std::vector<double> sigma_;
  Prediction result_;
};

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

Prediction Model::predict(const Table& table, const PredictOptions& options) const {
  if (std::isnan(options.level) || options.level <= 0 || options.level >= 1) {
    throw InputError(phrase("{level} is {}, but must lie between 0 and 1, as in {level} 0.95.", options.level));
  }
  Prediction prediction = Predictor(*data_, table, options).run();
  warn_of_overflow(table, prediction);
  return prediction;
}

}  // namespace evinet
