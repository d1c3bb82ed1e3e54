#include "run/bumps.hpp"

#include <Eigen/Core>

#include "rules/portable.hpp"

namespace evinet {
namespace {

using Eigen::ArrayXd;

// Not tuned: a bound on time or memory.
constexpr int kBumpRows = 3000;

// Tuned on hard inputs.
constexpr int kBumps = 3;
constexpr int kBumpIterations = 40;
/// Each bump has one more row, with this squared distance from it, so that none collapses on a few residuals.
constexpr double kPriorSquare = 0.05;

/// Its share of the density at each residual, times sqrt(2 pi).
ArrayXd bump_density(const Bump& bump, const ArrayXd& residuals) {
  return bump.share / std::sqrt(bump.variance) *
         ((residuals - bump.location).square() / (-2 * bump.variance)).max(-600).exp();
}

}  // namespace

BumpFit fit_bumps(std::span<const double> residuals, std::span<const double> counts) {
  const Eigen::Index rows = std::min<Eigen::Index>(std::ssize(residuals), kBumpRows);
  const ArrayXd values = ArrayXd::Map(residuals.data(), rows);
  const ArrayXd weights = ArrayXd::Map(counts.data(), rows);
  const double lean = (weights * values.cube()).sum() < 0 ? -1 : 1;
  BumpFit fit{{{0.5, -0.5 * lean, 0.15}, {0.4, 0.2 * lean, 0.5}, {0.1, 1.7 * lean, 2}}};
  Eigen::Array<double, Eigen::Dynamic, kBumps> parts(rows, kBumps);
  for (int iteration = 0; iteration < kBumpIterations; ++iteration) {
    for (int b = 0; b < kBumps; ++b) parts.col(b) = bump_density(fit.bumps[b], values);
    parts.colwise() *= ArrayXd(weights / parts.rowwise().sum());
    for (int b = 0; b < kBumps; ++b) {
      const double held = parts.col(b).sum() + 1e-6;
      const double location = (parts.col(b) * values).sum() / held;
      fit.bumps[b] = {held / (weights.sum() + kBumps * 1e-6), location,
                      ((parts.col(b) * (values - location).square()).sum() + kPriorSquare) / (held + 1)};
    }
  }
  ArrayXd density = ArrayXd::Zero(rows);
  ArrayXd mirrored = density;
  double mean = 0;
  for (const Bump& bump : fit.bumps) {
    density += bump_density(bump, values);
    mirrored += bump_density(bump, -values);
    mean += bump.share * bump.location;
  }
  fit.gain = (weights * (density.log() + values.square() / 2)).sum();
  fit.asymmetry = (weights * (2 * density / (density + mirrored)).log()).sum();
  fit.variance = 0;
  for (const Bump& bump : fit.bumps) fit.variance += bump.share * (bump.variance + square(bump.location - mean));
  for (Bump& bump : fit.bumps) {
    bump = {bump.share, (bump.location - mean) / std::sqrt(fit.variance), bump.variance / fit.variance};
  }
  return fit;
}

}  // namespace evinet
