#include "committee/sources/kernel_modes.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <array>
#include <map>
#include <numeric>

namespace evinet {
namespace {

using Factors = KernelForm::Factors;

// Tuned on surrogates.
/// The rows on which the forms are compared.
constexpr int kComparedRows = 250;
constexpr int kFewestKernelRows = 3;
/// The ways of stretching are compared under the first form, and the better of them then get the others.
constexpr std::array<KernelForm, 4> kForms = {{{Profile::matern, Factors::one},
                                               {Profile::gaussian, Factors::each_input},
                                               {Profile::matern, Factors::each_input},
                                               {Profile::gaussian, Factors::one}}};
constexpr int kMostStretchings = 3;
constexpr double kLeastStretchingWeight = 0.01;
/// Parts of the way to the target's logarithm.
constexpr std::array kBendShares = {0.0, 1.0, 0.3};
constexpr double kMostInputShrinking = 10;
constexpr double kMostTargetShrinking = 20;
/// How many times its lower quartile the top of a series must be.
constexpr double kWideSeries = 15;
/// The powers of a mode's evidence, and of the likelihood of its left-out errors, in its weight.
constexpr double kEvidencePower = 0.2;
constexpr double kErrorPower = 0.35;
constexpr double kGrowingNoiseCost = 1;
constexpr int kClimbSteps = 30;
/// For those that go on to all the rows of a longer table, or to another noise.
constexpr int kMostMovedModes = 3;
constexpr double kLeastMovedWeight = 0.03;
constexpr int kMovedSteps = 6;

/// The bend that takes a column's logarithm, or the nearest to it that shrinks no value by more than `most`. Zero if
/// the column has both signs.
double bend_towards_logarithm(std::span<const double> standardised, double centre, double scale, double most) {
  const auto [low, high] = std::ranges::minmax(standardised);
  const double nearest = centre > 0 ? low : high;  // To zero.
  if (low == high || centre == 0 || (centre + scale * nearest) / centre < -1e-9 || nearest * centre >= 0) return 0;
  return -std::min(-nearest * scale / centre, 1 - 1 / most) / nearest;
}

/// If a number is a series of dilutions with its blanks, which is a few zeros and other values that span decades: the
/// bend that gives ln(x + its least positive value). Otherwise zero.
double bend_of_series(const Feature& feature, std::span<const double> standardised) {
  if (feature.kind != FeatureKind::number || feature.minimum != 0) return 0;
  std::vector<double> sorted(standardised.begin(), standardised.end());
  std::ranges::sort(sorted);
  const double zero = sorted.front();
  const double quartile = sorted[sorted.size() / 4] - zero;
  if (quartile == 0 || sorted.back() - zero < kWideSeries * quartile) return 0;
  return 1 / (*std::ranges::upper_bound(sorted, zero) - 2 * zero);
}

std::vector<double> input_bends_of(const Encoding& encoding, const Matrix& inputs) {
  std::vector<double> bends(inputs.cols);
  for (int j = 0; j < inputs.cols; ++j) {
    const Feature& feature = encoding.features[j];
    bends[j] = can_log_feature(encoding, j)
                   ? bend_towards_logarithm(inputs.column(j), feature.centre, feature.scale, kMostInputShrinking)
                   : bend_of_series(feature, inputs.column(j));
  }
  return std::ranges::count(bends, 0.0) == inputs.cols ? std::vector<double>() : bends;
}

/// The rows of each group; each row alone if there are none.
std::vector<std::vector<int>> rows_by_group(const KernelJob& job) {
  std::map<int, std::vector<int>> rows;
  for (int row = 0; row < job.data.rows; ++row) rows[job.groups.empty() ? row : job.groups[row]].push_back(row);
  std::vector<std::vector<int>> lists;
  lists.reserve(rows.size());
  for (auto& [group, own] : rows) lists.push_back(std::move(own));
  return lists;
}

/// The block of C^-1 for some rows.
Eigen::MatrixXd inverse_block(const KernelResult& result, std::span<const int> rows) {
  const auto size = std::ssize(rows);
  if (size == 1) return Eigen::MatrixXd::Constant(1, 1, result.diagonal[rows[0]]);
  Eigen::MatrixXd columns = Eigen::MatrixXd::Zero(std::ssize(result.diagonal), size);
  for (int j = 0; j < size; ++j) {
    for (int i = rows[j]; i < columns.rows(); ++i) columns(i, j) = result.factor[packed_index(i, rows[j])];
  }
  return columns.transpose() * columns;
}

/// Climbs the modes that have no result yet, and drops those that fail or have served.
void climb_new(Run& run, KernelModes& outputs, int budget) {
  std::vector<KernelClimb*> climbs;
  for (OutputModes& output : outputs) {
    for (KernelMode& mode : output.modes) {
      if (!mode.climb.result.finite) climbs.push_back(&mode.climb);
    }
  }
  climb_kernels(run, climbs, budget);
  for (OutputModes& output : outputs) {
    std::erase_if(output.modes, [](const KernelMode& mode) { return !std::isfinite(mode.log_evidence()); });
    if (output.modes.empty()) continue;
    const auto evidence = [](const KernelMode& mode) {
      return mode.log_evidence() - (mode.bends_noise ? kGrowingNoiseCost : 0);
    };
    output.noise_grows |= std::ranges::max_element(output.modes, {}, evidence)->bends_noise;
    std::erase_if(output.modes, [](const KernelMode& mode) { return mode.bends_noise; });
  }
}

/// Weighs the modes by their evidence, and by their left-out error in the output's own units, which the evidence of a
/// stretched target says little about.
void weigh_modes(OutputModes& output) {
  const KernelRows& rows = output.rows;
  std::vector<std::pair<double, double>> errors;  // And noises.
  for (KernelMode& mode : output.modes) {
    const KernelLeftOut left =
        leave_out(mode, mode.climb.space.place(mode.climb.job, mode.climb.parameters), mode.climb.result);
    const auto count = std::ssize(left.outputs);
    double error = 1e-30;
    for (int row = 0; row < count; ++row)
      error += rows.precisions[row] * square(left.outputs[row] - rows.targets[row]) / count;
    errors.emplace_back(error, left.noise);
    mode.weight = kEvidencePower * mode.log_evidence() - kErrorPower * count * std::log(error) / 2;
  }
  const double top = std::ranges::max(output.modes, {}, &KernelMode::weight).weight;
  double total = 0;
  for (KernelMode& mode : output.modes) total += mode.weight = std::exp(mode.weight - top);
  output.error = output.noise = 0;
  for (int index = 0; KernelMode & mode : output.modes) {
    mode.weight /= total;
    output.error += mode.weight * errors[index].first;
    output.noise += mode.weight * errors[index++].second;
  }
  std::ranges::stable_sort(output.modes, std::greater(), &KernelMode::weight);
}

/// How many modes have that weight or more, from 1 to `most`.
int leading(const OutputModes& output, int most, double least_weight) {
  const auto count =
      std::ranges::count_if(output.modes, [&](const KernelMode& mode) { return mode.weight >= least_weight; });
  return std::clamp(static_cast<int>(count), 1, most);
}

KernelModes climbed(Run& run, KernelModes outputs, int budget) {
  climb_new(run, outputs, budget);
  if (run.interrupted() || std::ranges::any_of(outputs, [](const OutputModes& own) { return own.modes.empty(); }))
    return {};
  for (OutputModes& output : outputs) weigh_modes(output);
  return outputs;
}

}  // namespace

KernelRows::KernelRows(const DataView& data, int k, double unit) {
  std::vector<int> own_groups;
  for (int row = 0; row < data.rows; ++row) {
    const double weight = data.noise_weights ? (*data.noise_weights)(row, k) : 1;
    if (!(weight > 0)) continue;
    places.push_back(row);
    targets.push_back((*data.targets)(row, k));
    precisions.push_back(weight / unit);
    if (data.groups) own_groups.push_back((*data.groups)[row]);
  }
  inputs = std::make_shared<Matrix>(select_rows(*data.inputs, places));
  groups = std::make_shared<std::vector<int>>(std::move(own_groups));
}

void KernelMode::take(const KernelRows& rows, int count) {
  count = std::min(count, rows.size());
  Matrix targets(rows.size(), 1);
  Matrix precisions = targets;
  log_jacobian = centre = 0;
  double total = 0;
  for (int row = 0; row < count; ++row) {
    const double shrink = std::max(1 + bend * rows.targets[row], kLeastStretched);
    targets(row, 0) = stretched(bend, rows.targets[row]);
    precisions(row, 0) = rows.precisions[row] * (bends_noise ? 1 : square(shrink));
    log_jacobian -= std::log(shrink);
    centre += rows.precisions[row] * targets(row, 0);
    total += rows.precisions[row];
  }
  centre /= total;
  for (double& value : targets.values) value -= centre;
  climb.job.data = {input_bends.empty() ? rows.inputs : std::make_shared<Matrix>(stretched(input_bends, *rows.inputs)),
                    std::make_shared<Matrix>(std::move(targets)), std::make_shared<Matrix>(std::move(precisions)),
                    count};
  climb.job.groups = *rows.groups;
  climb.job.with_factor = !rows.groups->empty();
  climb.log_evidence = kUnfit;
  climb.result = {};
}

KernelLeftOut leave_out(const KernelMode& mode, const KernelJob& job, const KernelResult& result) {
  const int count = job.data.rows;
  const KernelSystem system = job.system();
  KernelLeftOut left{std::vector<double>(count), std::vector<double>(count), kernel_variance(result)};
  left.noise = left.scale * (job.noise + kJitter);
  for (const std::vector<int>& rows : rows_by_group(job)) {
    const auto size = std::ssize(rows);
    const Eigen::MatrixXd covariance = inverse_block(result, rows).llt().solve(Eigen::MatrixXd::Identity(size, size));
    for (int i = 0; const int row : rows) {
      left.outputs[row] = mode.centre + (*job.data.targets)(row, 0);
      for (int j = 0; j < size; ++j) left.outputs[row] -= covariance(i, j) * result.weights[rows[j]];
      left.variance[row] = left.scale * std::max(covariance(i, i) - system.noise_at(row) - job.group_variance, 0.0);
      unstretch(mode.bend, left.outputs[row], left.variance[row]);
      ++i;
    }
  }
  return left;
}

KernelModes find_modes(Run& run, const TrainingSet& set, const Encoding& encoding, bool exact) {
  KernelModes outputs;
  for (int k = 0; k < set.outputs(); ++k) {
    const KernelRows& rows = outputs.emplace_back(KernelRows(set.data, k, set.target_precision(k))).rows;
    if (rows.size() < kFewestKernelRows || set.inputs() == 0) return {};
  }
  std::vector<int> columns;
  columns.reserve(encoding.features.size());
  for (const Feature& feature : encoding.features)
    columns.push_back(feature.kind == FeatureKind::level ? feature.column : -1 - std::ssize(columns));
  const auto add = [&](OutputModes& output, KernelForm form, double bend, std::vector<double> input_bends,
                       bool bends_noise = false) {
    KernelSpace space(form, *output.rows.inputs, columns, exact);
    std::vector<double> start = space.mean;
    output.modes.push_back({{std::move(space), {}, std::move(start)}, std::move(input_bends), bend, bends_noise});
    output.modes.back().take(output.rows, kComparedRows);
  };
  const std::vector<double> input_bends = input_bends_of(encoding, first_rows(*set.data.inputs, set.rows()));
  for (int k = 0; OutputModes & output : outputs) {
    const OutputScale& scale = set.numbers->scales[k];
    const bool bends = set.numbers->laws[k] == Law::student && set.numbers->exact(k) && !set.data.groups;
    const double bend =
        bends ? bend_towards_logarithm(output.rows.targets, scale.offset, scale.scale, kMostTargetShrinking) : 0;
    for (const double share : std::span(kBendShares).first(bend == 0 ? 1 : kBendShares.size())) {
      add(output, kForms.front(), share * bend, {});
      if (!input_bends.empty()) add(output, kForms.front(), share * bend, input_bends);
    }
    ++k;
  }
  outputs = climbed(run, std::move(outputs), kClimbSteps);
  for (OutputModes& output : outputs) {
    const int count = leading(output, kMostStretchings, kLeastStretchingWeight);
    for (int index = 0; index < count; ++index) {
      for (const KernelForm form : std::span(kForms).subspan(1)) {
        add(output, form, output.modes[index].bend, output.modes[index].input_bends);
      }
    }
    const KernelMode& most_bent =
        *std::ranges::max_element(output.modes, {}, [](const KernelMode& mode) { return std::fabs(mode.bend); });
    if (most_bent.bend != 0 && !exact) add(output, kForms.front(), most_bent.bend, most_bent.input_bends, true);
  }
  return climbed(run, std::move(outputs), kClimbSteps);
}

KernelModes moved_to(KernelModes modes, const DataView& data, double beta) {
  for (int k = 0; OutputModes & output : modes) {
    output.rows = KernelRows(data, k++, 1 / beta);
    if (output.rows.size() < kFewestKernelRows) return {};
    for (KernelMode& mode : output.modes) {
      // Start where the noise is what the weights say.
      KernelClimb& climb = mode.climb;
      climb.parameters[climb.space.noise_parameter()] = -std::log(kernel_variance(climb.result));
    }
  }
  return modes;
}

KernelModes on_all_rows(Run& run, KernelModes outputs, int most) {
  for (OutputModes& output : outputs) {
    const int count = leading(output, std::min(most, kMostMovedModes), kLeastMovedWeight);
    output.modes.erase(output.modes.begin() + count, output.modes.end());
    for (KernelMode& mode : output.modes) mode.take(output.rows);
  }
  return climbed(run, std::move(outputs), kMovedSteps);
}

double log_evidence(const KernelModes& modes, const TrainingSet& set) {
  double sum = set.log_factor_sum;
  for (const OutputModes& output : modes) {
    sum += std::ranges::max(output.modes, {}, &KernelMode::log_evidence).log_evidence();
    // The factors hold these too.
    for (const double precision : output.rows.precisions) sum -= std::log(precision) / 2;
  }
  return sum;
}

}  // namespace evinet
