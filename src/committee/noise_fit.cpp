#include "committee/noise_fit.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <numeric>

#include "family/mixture.hpp"

namespace evinet {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// Not tuned: a bound on time or memory.
constexpr int kNoiseFitRows = 3000;

// Tuned on regression.
constexpr int kNoiseIterations = 12;
constexpr int kIterationsPerRidge = 3;
/// The most that one row may pull on the log variance in one iteration. Gaussian scoring overshoots without a bound.
constexpr double kLargestPull = 12;

/// Twice the derivative of each row's log likelihood by its log variance.
VectorXd pulls(const ArrayXd& squares, const ArrayXd& log_variance, int nu) {
  const ArrayXd ratio = squares * (-log_variance).exp();
  return nu == 0 ? ArrayXd((ratio - 1).min(kLargestPull)) : ArrayXd((nu + 1) * ratio / (nu + ratio) - 1);
}

double log_likelihood(const ArrayXd& squares, const ArrayXd& log_variance, int nu) {
  const Student student(nu);
  double sum = 0;
  for (Eigen::Index row = 0; row < squares.size(); ++row) {
    sum += student.log_density(std::sqrt(squares[row] * std::exp(-log_variance[row]))) - log_variance[row] / 2;
  }
  return sum;
}

double constant_log_variance(const ArrayXd& squares, int nu) {
  double variance = squares.mean();
  for (int iteration = 0; nu > 0 && iteration < 30; ++iteration) {
    variance = ((nu + 1) * squares / (nu + squares / variance)).mean();
  }
  return std::log(variance);
}

}  // namespace

NoiseFit fit_noise(std::span<const double> squares, NoiseKind kind, const Matrix& units,
                   const std::vector<bool>& usable) {
  const int nu = kind.degrees_of_freedom;
  const Eigen::Index rows =
      kind.varies ? std::min<Eigen::Index>(std::ssize(squares), kNoiseFitRows) : std::ssize(squares);
  const ArrayXd floored = ArrayXd::Map(squares.data(), rows).max(1 / kMaxBeta);
  double level = constant_log_variance(floored, nu);
  ArrayXd log_variance = ArrayXd::Constant(rows, level);
  if (!kind.varies) return {{level, {}, level, level}, log_likelihood(floored, log_variance, nu)};

  MatrixXd features = MatrixXd::Map(units.values.data(), units.rows, units.cols).topRows(rows);
  VectorXd centres(units.cols);
  VectorXd scales(units.cols);
  for (int unit = 0; unit < units.cols; ++unit) {
    centres[unit] = features.col(unit).mean();
    features.col(unit).array() -= centres[unit];
    const double spread = features.col(unit).norm() / std::sqrt(rows);
    scales[unit] = usable[unit] && spread > 1e-3 ? 1 / spread : 0.0;
    features.col(unit) *= scales[unit];
  }
  // Fisher scoring: the information about a log variance is the same at every row.
  const double information = nu == 0 ? 0.5 : nu / (2.0 * (nu + 3));
  MatrixXd fisher = MatrixXd::Zero(units.cols, units.cols);
  fisher.selfadjointView<Eigen::Lower>().rankUpdate(features.transpose(), information);

  VectorXd theta = VectorXd::Zero(units.cols);
  double ridge = units.cols;
  Eigen::LLT<MatrixXd> cholesky;
  for (int iteration = 0; iteration < kNoiseIterations; ++iteration) {
    if (iteration % kIterationsPerRidge == 0) {
      if (iteration > 0) {
        const double trace = cholesky.solve(MatrixXd(MatrixXd::Identity(units.cols, units.cols))).trace();
        ridge = clamped(updated_alpha(units.cols - ridge * trace, theta.squaredNorm()), 1.0, kMaxAlpha);
      }
      cholesky.compute(MatrixXd(fisher + ridge * MatrixXd::Identity(units.cols, units.cols)));
    }
    const VectorXd pull = pulls(floored, log_variance, nu);
    level += pull.mean() / (2 * information);
    theta += cholesky.solve(VectorXd(features.transpose() * pull / 2 - ridge * theta));
    log_variance = ((features * theta).array() + level).max(-std::log(kMaxBeta));
  }

  const VectorXd coefficients = theta.cwiseProduct(scales);
  const double occam = ridge * theta.squaredNorm() / 2 + cholesky.matrixLLT().diagonal().array().log().sum() -
                       units.cols * std::log(ridge) / 2;
  return {{level - coefficients.dot(centres),
           {coefficients.begin(), coefficients.end()},
           log_variance.minCoeff(),
           log_variance.maxCoeff()},
          log_likelihood(floored, log_variance, nu) - occam};
}

}  // namespace evinet
