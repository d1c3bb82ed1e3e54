#include <fmt/format.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <utility>

#include "prepare/pilot.hpp"

namespace evinet {
namespace {

using Eigen::MatrixXd;

// Tuned on surrogates.
constexpr int kFewestTargetsToShare = 8;
/// The share of the targets' variance that is not worth a further component, and the same for exact data.
constexpr double kNegligibleShare = 1e-8;
constexpr double kNegligibleExactShare = 1e-13;

// Not tuned: a bound on time or memory.
constexpr int kMostRowsForAxes = 2000;

struct Axes {
  Eigen::VectorXd squares;  ///< The singular values' squares, falling.
  MatrixXd directions;      ///< In the columns.
};

Axes principal_axes(const MatrixXd& values) {
  const bool wide = values.cols() > values.rows();
  const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(wide ? MatrixXd(values * values.transpose())
                                                            : MatrixXd(values.transpose() * values));
  Axes axes{solver.eigenvalues().reverse().cwiseMax(0), solver.eigenvectors().rowwise().reverse()};
  if (wide) axes.directions = (values.transpose() * axes.directions).colwise().normalized();
  return axes;
}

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
  if (left.hasNaN()) return;
  for (int k = 0; k < count; ++k) left.col(k) = (left.col(k).array() - targets[k].centre) / targets[k].scale;
  const MatrixXd sample = left.topRows(std::min(rows.size(), kMostRowsForAxes));
  const Axes axes = principal_axes(sample);
  const double negligible = (exact ? kNegligibleExactShare : kNegligibleShare) * left.squaredNorm();

  TrainingRows shared = rows;
  shared.encoding.targets.clear();
  shared.sites.clear();
  int kept = 0;
  for (; left.squaredNorm() > negligible; ++kept) {
    if (kept >= std::min<Eigen::Index>(count / 2, axes.squares.size()) || pilot.search.run.stopped()) return;
    const Eigen::VectorXd scores = left * axes.directions.col(kept);
    TrainingRows more = shared;
    add_component(more, scores);
    if (!exact && axes.squares[kept] < noise_floor(axes, sample)) {
      if (rows.encoding.features.size() > kMostSearchFeatures) break;
      const Pool pool = pilot.train(more.alone(kept));
      if (pool.empty() || is_constant(pool.best(kPilotMargin)->network())) break;
    }
    shared = std::move(more);
    left -= scores * axes.directions.col(kept).transpose();
  }
  if (kept == 0) return;

  Matrix loadings(count, kept);
  for (int k = 0; Target & target : targets) {
    for (int c = 0; c < kept; ++c) loadings(k, c) = target.scale * axes.directions(k, c);
    // The axes were fitted to these rows, and leave more of a new one.
    const double spare = std::max(rows.size() - 1.0 - kept, 1.0);
    target.leftover = square(target.scale) * left.col(k++).squaredNorm() / spare * (1 + kept / spare);
  }
  shared.shared = std::make_shared<SharedTargets>(SharedTargets{std::move(targets), std::move(loadings)});
  rows = std::move(shared);
}

}  // namespace evinet
