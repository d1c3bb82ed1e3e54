#include "run/noise_fit.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <boost/math/tools/minima.hpp>
#include <numeric>

#include "family/distribution.hpp"

namespace evinet {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// Not tuned: a bound on time or memory.
constexpr int kNoiseFitRows = 3000;
/// Of the precision to which a level is searched for.
constexpr int kBits = 8;

// Tuned on hard inputs.
/// The nats by which residuals must show that part of them ignores the known errors.
constexpr double kEvenShareMargin = 1;

// Tuned on regression.
constexpr int kNoiseIterations = 12;
constexpr int kIterationsPerRidge = 3;
constexpr double kSmallGain = 0.5;
/// The most that one row may pull on the log variance in one iteration. Gaussian scoring overshoots without a bound.
constexpr double kLargestPull = 12;

/// The logarithm of a quantity, one for each row, that is to be fitted.
struct Head {
  double level;  ///< The best constant.
  double lowest, highest;
  ArrayXd information;  ///< Each row's, about it. Fisher scoring takes it to stay as it is.
  std::function<double(const ArrayXd&)> log_likelihood;
  std::function<ArrayXd(const ArrayXd&)> slopes;
  bool may_overshoot = false;
};

Eigen::Index rows_to_fit(std::span<const double> counts, const NoiseInputs& inputs) {
  return inputs.units != nullptr ? std::min<Eigen::Index>(std::ssize(counts), kNoiseFitRows) : std::ssize(counts);
}

NoiseFit constant_fit(double level, double log_likelihood) { return {{level, {}, level, level}, log_likelihood}; }

NoiseFit fit_head(const Head& head, const NoiseInputs& inputs) {
  const Matrix& units = *inputs.units;
  const Eigen::Index rows = head.information.size();
  const double information = head.information.sum();
  ArrayXd values = ArrayXd::Constant(rows, head.level);
  if (!(information > 1e-6)) return constant_fit(head.level, head.log_likelihood(values));

  const auto count = static_cast<int>(inputs.usable.size());
  MatrixXd features = MatrixXd::Map(units.values.data(), units.rows, units.cols)(Eigen::seqN(0, rows), inputs.usable);
  VectorXd centres(count);
  VectorXd scales(count);
  for (int unit = 0; unit < count; ++unit) {
    centres[unit] = features.col(unit).dot(head.information.matrix()) / information;
    features.col(unit).array() -= centres[unit];
    const double spread = features.col(unit).norm() / std::sqrt(rows);
    scales[unit] = spread > 1e-3 ? 1 / spread : 0.0;
    features.col(unit) *= scales[unit];
  }
  MatrixXd fisher = MatrixXd::Zero(count, count);
  fisher.selfadjointView<Eigen::Lower>().rankUpdate(
      MatrixXd(head.information.sqrt().matrix().asDiagonal() * features).transpose());

  double level = head.level;
  VectorXd theta = VectorXd::Zero(count);
  double ridge = units.cols;
  double reached = head.may_overshoot ? head.log_likelihood(values) : 0;
  Eigen::LLT<MatrixXd> cholesky;
  for (int iteration = 0; iteration < kNoiseIterations; ++iteration) {
    if (iteration % kIterationsPerRidge == 0) {
      if (iteration > 0) {
        const double trace = cholesky.solve(MatrixXd(MatrixXd::Identity(count, count))).trace();
        ridge = clamped(updated_alpha(count - ridge * trace, theta.squaredNorm()), 1.0, kMaxAlpha);
      }
      cholesky.compute(MatrixXd(fisher + ridge * MatrixXd::Identity(count, count)));
    }
    const VectorXd slopes = head.slopes(values);
    const VectorXd step = cholesky.solve(VectorXd(features.transpose() * slopes - ridge * theta));
    // A head that checks its steps pays far more for each, and goes on to the next ridge once they gain next to
    // nothing.
    if (head.may_overshoot &&
        step.dot(features.transpose() * slopes - ridge * theta) + square(slopes.sum()) / information < kSmallGain) {
      if (iteration > 0 && iteration % kIterationsPerRidge == 0) break;
      iteration += kIterationsPerRidge - 1 - iteration % kIterationsPerRidge;
    }
    for (const double length : {1.0, 0.3, 0.1}) {
      const VectorXd next = theta + length * step;
      const double next_level = level + length * slopes.sum() / information;
      const ArrayXd tried = ((features * next).array() + next_level).max(head.lowest).min(head.highest);
      if (head.may_overshoot) {
        const double value = head.log_likelihood(tried);
        if (!(value - reached >= ridge * (next.squaredNorm() - theta.squaredNorm()) / 2)) continue;
        reached = value;
      }
      theta = next;
      level = next_level;
      values = tried;
      break;
    }
  }

  VectorXd coefficients = VectorXd::Zero(units.cols);
  coefficients(inputs.usable) = theta.cwiseProduct(scales);
  const double occam = ridge * theta.squaredNorm() / 2 + cholesky.matrixLLT().diagonal().array().log().sum() -
                       count * std::log(ridge) / 2;
  return {{level - coefficients(inputs.usable).dot(centres),
           {coefficients.begin(), coefficients.end()},
           values.minCoeff(),
           values.maxCoeff()},
          head.log_likelihood(values) - occam};
}

}  // namespace

NoiseFit fit_noise(std::span<const double> squares, std::span<const double> counts, int degrees_of_freedom,
                   const NoiseInputs& inputs) {
  const int nu = degrees_of_freedom;
  const Eigen::Index rows = rows_to_fit(counts, inputs);
  const ArrayXd floored = ArrayXd::Map(squares.data(), rows).max(1 / kMaxBeta);
  const ArrayXd weights = ArrayXd::Map(counts.data(), rows);
  if (weights.sum() == 0) return constant_fit(0, 0);
  double variance = (weights * floored).sum() / weights.sum();
  for (int iteration = 0; nu > 0 && iteration < 30; ++iteration) {
    variance = (weights * (nu + 1) * floored / (nu + floored / variance)).sum() / weights.sum();
  }
  const auto log_likelihood = [&, student = Student(nu)](const ArrayXd& logs) {
    double sum = 0;
    for (Eigen::Index row = 0; row < rows; ++row) {
      sum += weights[row] * (student.log_density(std::sqrt(floored[row] * std::exp(-logs[row]))) - logs[row] / 2);
    }
    return sum;
  };
  const double level = std::log(variance);
  if (inputs.units == nullptr) return constant_fit(level, log_likelihood(ArrayXd::Constant(rows, level)));
  const auto slopes = [&](const ArrayXd& logs) -> ArrayXd {
    const ArrayXd ratio = floored * (-logs).exp();
    return weights / 2 *
           (nu == 0 ? ArrayXd((ratio - 1).min(kLargestPull)) : ArrayXd((nu + 1) * ratio / (nu + ratio) - 1));
  };
  return fit_head({level, -std::log(kMaxBeta), std::log(floored.maxCoeff()),
                   weights * (nu == 0 ? 0.5 : nu / (2.0 * (nu + 3))), log_likelihood, slopes},
                  inputs);
}

double fit_even_share(std::span<const double> squares, std::span<const double> counts, int degrees_of_freedom,
                      std::span<const double> sigmas) {
  const std::size_t rows = std::min<std::size_t>(counts.size(), kNoiseFitRows);
  const auto loss = [&](double share) {
    std::vector<double> scaled(rows);
    double sum = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      const double factor = NoiseModel{.even_share = share}.error_factor(sigmas[row]);
      scaled[row] = squares[row] / factor;
      sum += counts[row] * std::log(factor) / 2;
    }
    return sum - fit_noise(scaled, counts.first(rows), degrees_of_freedom, {}).log_evidence;
  };
  const double least = std::min(square(std::ranges::min(sigmas)), 1.0) / 10;
  const auto [log_share, lowest] = boost::math::tools::brent_find_minima(
      [&](double value) { return loss(std::exp(value)); }, std::log(least), 0.0, kBits);
  return lowest < loss(0) - kEvenShareMargin ? std::exp(log_share) : 0;
}

NoiseFit fit_by_likelihood(const std::function<double(int row, double value)>& log_likelihood,
                           std::span<const double> counts, double least, double most, const NoiseInputs& inputs) {
  const Eigen::Index rows = rows_to_fit(counts, inputs);
  const auto terms = [&](const ArrayXd& logs) {
    ArrayXd own = ArrayXd::Zero(rows);
    for (int row = 0; row < rows; ++row) {
      if (counts[row] > 0)
        own[row] = counts[row] * std::max(log_likelihood(row, std::exp(logs[row])), kLeastLogLikelihood);
    }
    return own;
  };
  // Brent's search starts at the upper end, away from the plateau where the noise is too small to matter.
  const auto [level, loss] =
      boost::math::tools::brent_find_minima([&](double value) { return -terms(ArrayXd::Constant(rows, value)).sum(); },
                                            std::log(least), std::log(most), kBits);
  if (inputs.units == nullptr) return constant_fit(level, -loss);

  constexpr double kStep = 0.02;
  const auto slopes = [&](const ArrayXd& logs) -> ArrayXd {
    return ((terms(logs + kStep) - terms(logs - kStep)) / (2 * kStep)).min(kLargestPull);
  };
  const ArrayXd start = ArrayXd::Constant(rows, level);
  const ArrayXd curvature = (2 * terms(start) - terms(start + kStep) - terms(start - kStep)) / square(kStep);
  return fit_head({level, std::log(least), std::log(most), curvature.max(0).min(kLargestPull),
                   [&](const ArrayXd& logs) { return terms(logs).sum(); }, slopes, true},
                  inputs);
}

}  // namespace evinet
