// Covariances, draws and gradients on the rows of a table.
#include "ask/function_draws.hpp"
#include "ask/picks.hpp"
#include "base/phrase.hpp"
#include "evinet/ask.hpp"
#include "evinet/error.hpp"
#include "model/model_data.hpp"
#include "model/predictive.hpp"
#include "table/find_columns.hpp"

namespace evinet {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;

// Not tuned: a bound on time or memory.
constexpr int kMaxJointRows = 4000;
constexpr std::int64_t kMaxJointNumbers = 100'000'000;

/// Of a standardised feature. An exact kernel's sums lose too many digits for a shorter one.
constexpr double kGradientStep = 1e-3;

/// A table of a model of numbers, read for a result of so many columns.
struct JointTask {
  JointTask(const Model& model, const Table& table, const JointOptions& options, int columns, int most_rows)
      : task(
            task_for(model.data(), table,
                     {.members = options.members, .threads = options.threads, .intervals = false, .log_density = false},
                     prediction)),
        result{.columns = columns, .warnings = prediction.warnings} {
    if (task.encoding.classifies()) throw InputError("This is for numbers, and the model predicts classes.");
    const Phrase remedy = phrase("Take fewer at a time.");
    if (table.rows() > most_rows)
      throw InputError(phrase("{} rows are past the limit of {} that can be taken together.", table.rows(), most_rows),
                       remedy);
    if (std::int64_t{table.rows()} * columns > kMaxJointNumbers / std::ssize(task.encoding.targets))
      throw InputError(phrase("The result would pass the limit of {} numbers.", kMaxJointNumbers), remedy);
  }

  [[nodiscard]] QueryRows query() const {
    return query_of(task, observe_conditions(task.encoding, task.table, task.rows), task.rows);
  }

  void add(const MatrixXd& matrix) {
    const MatrixXd by_row = matrix.transpose();
    result.targets.emplace_back(by_row.data(), by_row.data() + by_row.size());
  }

  Prediction prediction;
  PredictionTask task;
  TargetMatrices result;
};

MatrixXd covariance_of(std::span<const Belief> members) {
  const ArrayXd mean = mean_of(members);
  MatrixXd sum = MatrixXd::Zero(mean.size(), mean.size());
  MatrixXd own;
  for (const Doubt* last = nullptr; const Belief& member : members) {
    if (std::exchange(last, member.doubt.get()) != member.doubt.get()) own = last->covariance(*last);
    const Eigen::VectorXd gains = last->gains(member.sd);
    const Eigen::VectorXd gap = member.mean - mean;
    const ArrayXd diagonal = sum.diagonal().array() + member.share * (member.sd.square() + gap.array().square());
    sum += member.share * (gains.asDiagonal() * own * gains.asDiagonal() + gap.lazyProduct(gap.transpose()));
    sum.diagonal() = diagonal;
  }
  return (sum + sum.transpose()) / 2;
}

/// A measurement about the mean `value`, with the noise of a member's component.
double measured(Distribution& distribution, Law law, Component part, double value, Random& random) {
  part.share = 1;
  part.model = 0;
  const Warp link{link_of(law)};
  part.location += link.latent(value) - link.latent(distribution.of(part).moments().mean);
  return distribution.of(part).quantile(distribution.level(std::max(random.uniform(), 1e-16)));
}

}  // namespace

TargetMatrices predict_covariance(const Model& model, const Table& table, const JointOptions& options) {
  JointTask joint(model, table, options, table.rows(), kMaxJointRows);
  const PredictionTask& task = joint.task;
  warn_without_posterior(task.predictors, joint.result.warnings);
  family_of(task.likelihood).predict(task, joint.prediction);
  const auto beliefs = Posterior(task.encoding, task.predictors).at(joint.query());
  std::vector<MatrixXd> outputs(beliefs.size());
  parallel_for(task.encoding.outputs(), task.threads, [&](int k, int) { outputs[k] = covariance_of(beliefs[k]); });
  const Matrix& loadings = task.encoding.loadings;
  for (int k = 0; const TargetPrediction& target : joint.prediction.targets) {
    MatrixXd own = loadings.empty() ? std::move(outputs[k]) : MatrixXd::Zero(table.rows(), table.rows());
    for (int c = 0; c < loadings.cols; ++c) own += square(loadings(k, c)) * outputs[c];
    // Under some laws the mixture's variance is not quite the sum of its members'.
    const Eigen::VectorXd gains =
        ArrayXd::Map(target.model_sd.data(), table.rows()) / own.diagonal().array().max(1e-300).sqrt();
    own.array() *= gains.lazyProduct(gains.transpose()).array();
    for (int row = 0; row < table.rows(); ++row)
      own(row, row) = square((options.noise ? target.sd : target.model_sd)[row]);
    joint.add(own);
    ++k;
  }
  return std::move(joint.result);
}

TargetMatrices sample_targets(const Model& model, const Table& table, int count, std::uint64_t seed,
                              const JointOptions& options) {
  if (count < 1) throw InputError(phrase("The number of samples is {}, but must be at least 1.", count));
  JointTask joint(model, table, options, count, kMaxJointRows);
  const PredictionTask& task = joint.task;
  warn_without_posterior(task.predictors, joint.result.warnings);
  const QueryRows query = joint.query();
  const FunctionDraws draws(task.encoding, task.predictors, query, kMaxJointRows, count, seed);
  std::vector<MatrixXd> targets = draws.at(query);
  const Mixer mixer(task.encoding, task.predictors);
  const Mixtures mixed = mixer.mix(query, Doubts::none);
  const bool shared = !task.encoding.loadings.empty();
  if (shared) family_of(task.likelihood).predict(task, joint.prediction);
  for (int k = 0; MatrixXd & values : targets) {
    parallel_for(options.noise ? table.rows() : 0, task.threads, [&](int row, int) {
      Random random(derive_key(~seed, k, row));
      if (shared) {
        values.row(row) += joint.prediction.targets[k].noise_sd[row] * normals(1, count, random);
        return;
      }
      Distribution distribution = mixer.distribution_of(k);
      for (int index = 0; const Component& part : mixed.of(k, row)) {
        for (const int draw : draws.draws_of(k)[index++])
          values(row, draw) = measured(distribution, law_of(task.encoding, k), part, values(row, draw), random);
      }
    });
    joint.add(values);
    ++k;
  }
  return std::move(joint.result);
}

TargetMatrices predict_gradient(const Model& model, const Table& table, const JointOptions& options) {
  const Encoding& encoding = model.data().encoding;
  const auto columns = static_cast<int>(encoding.columns.size());
  JointTask joint(model, table, options, columns, table.rows());
  PredictionTask& task = joint.task;
  task.options.sd = false;
  MatrixXd blank(table.rows(), columns);
  for (int index = 0; const SourceColumn& source : encoding.columns) {
    const bool input = source.role == ColumnRole::input || source.role == ColumnRole::left_out;
    blank.col(index++).setConstant(input && source.kind != ColumnKind::category ? 0 : NAN);
  }
  std::vector<MatrixXd> slopes(encoding.targets.size(), blank);
  const std::vector<bool> used = used_features(task.predictors, encoding);
  for (int index = 0; index < used.size(); ++index) {
    const Feature& feature = encoding.features[index];
    if (!used[index] || feature.kind != FeatureKind::number) continue;
    auto entries = ArrayXd::Map(task.inputs.column(index).data(), table.rows());
    const ArrayXd middle = entries;
    const auto moved = [&](double step) {
      Prediction prediction{.rows = table.rows()};
      entries = middle + step;
      family_of(task.likelihood).predict(task, prediction);
      entries = middle;
      return std::move(prediction.targets);
    };
    const std::vector<TargetPrediction> above = moved(kGradientStep);
    const std::vector<TargetPrediction> below = moved(-kGradientStep);
    const SourceColumn& source = encoding.columns[feature.column];
    for (int row = 0;
         const double x : learnt_values(encoding, source, table, require_column(encoding, table, source), task.rows)) {
      const double run =
          2 * kGradientStep * feature.scale * (std::isnan(x) || feature.logarithm ? (x > 0 ? x : NAN) : 1);
      for (int k = 0; k < slopes.size(); ++k)
        slopes[k](row, feature.column) = (above[k].mean[row] - below[k].mean[row]) / run;
      ++row;
    }
  }
  for (const MatrixXd& own : slopes) joint.add(own);
  return std::move(joint.result);
}

}  // namespace evinet
