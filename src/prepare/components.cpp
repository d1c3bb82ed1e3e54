#include <fmt/format.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <utility>

#include "base/principal_axes.hpp"
#include "prepare/pilot.hpp"

namespace evinet {
namespace {

using Eigen::MatrixXd;

// Tuned on surrogates.
constexpr int kFewestTargetsToShare = 8;
/// The share of the targets' variance that is not worth a further component, and the same for exact data.
constexpr double kNegligibleShare = 1e-8;
constexpr double kNegligibleExactShare = 1e-13;

/// The targets of which most is left are checked for what a pilot can still predict.
constexpr int kCheckedTargets = 16;
constexpr double kCheckedLeftover = 0.1;
constexpr double kGapRidge = 1e-3;

// Not tuned: a bound on time or memory.
constexpr int kMostRowsForAxes = 2000;
constexpr int kMostRowsForGaps = 100;

/// The squared singular value below which noise of an unknown size explains a component (Gavish and Donoho, 2014).
double noise_floor(const Axes& axes, const MatrixXd& values) {
  const double ratio = 1.0 * std::min(values.rows(), values.cols()) / std::max(values.rows(), values.cols());
  return square(((0.56 * ratio - 0.95) * ratio + 1.82) * ratio + 1.43) * axes.squares[axes.squares.size() / 2];
}

void add_component(TrainingRows& rows, const Eigen::VectorXd& scores) {
  std::vector<double> by_row(rows.table.rows());
  for (int place = 0; place < rows.size(); ++place) by_row[rows.rows[place]] = scores[place];
  rows.scores.push_back(std::make_shared<std::vector<double>>(std::move(by_row)));
  rows.encoding.targets.push_back({.name = fmt::format("component {}", rows.scores.size())});
  rows.set_sites(static_cast<int>(rows.scores.size()) - 1);
  if (rows.groups) rows.group_ratios.resize(rows.scores.size(), rows.group_ratios.front());
}

/// Fills each row's gaps from its other cells, by ridge regression on whole rows. False if too few are whole.
bool fill_gaps(MatrixXd& values) {
  std::vector<int> whole, gappy;
  for (int row = 0; row < values.rows(); ++row) (values.row(row).hasNaN() ? gappy : whole).push_back(row);
  if (gappy.size() > std::min<std::size_t>(whole.size(), kMostRowsForAxes)) return false;
  whole.resize(std::min<std::size_t>(whole.size(), kMostRowsForGaps));
  for (const int row : gappy) {
    std::vector<int> known, unknown;
    for (int k = 0; k < values.cols(); ++k) (std::isnan(values(row, k)) ? unknown : known).push_back(k);
    if (unknown.size() > known.size()) return false;
    const MatrixXd others = values(whole, known);
    MatrixXd gram = others * others.transpose();
    gram.diagonal().array() += kGapRidge * values.cols();
    const Eigen::VectorXd mix = gram.llt().solve(others * values(row, known).transpose());
    values(row, unknown) = mix.transpose() * MatrixXd(values(whole, unknown));
  }
  return true;
}

/// Small counts have a law of their own.
bool are_small_counts(const Matrix& values) {
  const auto is_other = [](double value) { return value < 0 || value > std::floor(value); };
  return std::ranges::count(values.values, 0.0) > 0 && std::ranges::none_of(values.values, is_other);
}

/// `rows` has no targets.
bool pilot_predicts(const Pilot& pilot, TrainingRows rows, const Eigen::VectorXd& values, double margin) {
  if (rows.encoding.features.size() > kMostSearchFeatures || pilot.search.run.stopped()) return false;
  add_component(rows, values);
  const Pool pool = pilot.train(rows);
  return !pool.empty() && !is_constant(pool.best(margin)->network());
}

/// Axes that are mostly noise can hide a target that is not.
bool leaves_a_signal(const Pilot& pilot, const TrainingRows& bare, const MatrixXd& left) {
  Eigen::VectorXd shares = left.colwise().squaredNorm() / left.rows();
  for (int checked = 0, worst = 0; checked < kCheckedTargets && shares.maxCoeff(&worst) > kCheckedLeftover; ++checked) {
    if (pilot_predicts(pilot, bare, left.col(worst), 3 * kPilotMargin)) return true;
    shares[worst] = 0;
  }
  return false;
}

void drop_components(TrainingRows& rows) {
  rows.encoding.targets = std::exchange(rows.shared, nullptr)->targets;
  rows.scores.clear();
  for (int k = 0; k < rows.encoding.outputs(); ++k) rows.set_sites(k);
  if (rows.groups) rows.group_ratios.resize(rows.encoding.outputs(), rows.group_ratios.front());
}

}  // namespace

void take_components(const Pilot& pilot, TrainingRows& rows, bool exact) {
  if (rows.shared) drop_components(rows);
  std::vector<Target> targets = rows.encoding.targets;
  const int count = static_cast<int>(targets.size());
  if (count < kFewestTargetsToShare || rows.encoding.sigma || rows.has_sites() ||
      std::ranges::count(targets, TargetKind::real, &Target::kind) < count) {
    return;
  }
  const Matrix observed = rows.observed(rows.rows).values;
  MatrixXd left = MatrixXd::Map(observed.values.data(), rows.size(), count);
  if (are_small_counts(observed)) return;
  for (int k = 0; k < count; ++k) left.col(k) = (left.col(k).array() - targets[k].centre) / targets[k].scale;
  if (!fill_gaps(left)) return;
  const MatrixXd sample = left.topRows(std::min(rows.size(), kMostRowsForAxes));
  const Axes axes = principal_axes(sample);
  const double negligible = exact ? kNegligibleExactShare : kNegligibleShare;
  const double total = left.squaredNorm();

  TrainingRows bare = rows;
  bare.encoding.targets.clear();
  bare.sites.clear();
  TrainingRows shared = bare;
  int kept = 0;
  for (; left.squaredNorm() > negligible * total; ++kept) {
    if (kept >= std::min<Eigen::Index>(count / 2, axes.squares.size())) return;
    const Eigen::VectorXd scores = left * axes.directions.col(kept);
    if (!exact && axes.squares[kept] < noise_floor(axes, sample) && !pilot_predicts(pilot, bare, scores, kPilotMargin))
      break;
    add_component(shared, scores);
    left -= scores * axes.directions.col(kept).transpose();
  }
  if (kept == 0 || leaves_a_signal(pilot, bare, left)) return;

  Matrix loadings(count, kept);
  for (int k = 0; Target & target : targets) {
    for (int c = 0; c < kept; ++c) loadings(k, c) = target.scale * axes.directions(k, c);
    // The axes were fitted to these rows, and leave more of a new one: if they span them all, about their last part.
    const double spare = rows.size() - 1.0 - kept;
    const double share = spare > 0 ? left.col(k).squaredNorm() / spare * (1 + kept / spare)
                                   : axes.squares[kept - 1] * square(axes.directions(k, kept - 1));
    target.leftover = square(target.scale) * std::max(share, negligible);
    ++k;
  }
  shared.shared = std::make_shared<SharedTargets>(SharedTargets{std::move(targets), std::move(loadings)});
  rows = std::move(shared);
}

}  // namespace evinet
