#include "ask/posterior.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace evinet {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;

/// A row is settled once the pivots leave this part of its variance.
constexpr double kSettledPart = 1e-4;
/// What rounding leaves of a kernel's variance, which is a difference from 1.
constexpr double kRoundedVariance = 1e-13;
constexpr double kTiny = 1e-300;

bool has_doubt(const Member& member) { return !member.is_network() || !member.posterior.empty(); }

MatrixXd as_eigen(const Matrix& matrix) { return MatrixXd::Map(matrix.values.data(), matrix.rows, matrix.cols); }

Warp warp_of(const Member& member, Law law, int k) {
  if (member.kernels.empty() || member.kernels[k].bend == 0) return {link_of(law)};
  const double bend = member.kernels[k].bend;
  return {LinkKind::logarithm, member.scales[k].offset - member.scales[k].scale / bend, bend > 0 ? 1.0 : -1.0};
}

Doubt doubt_of(const Member& member, const Matrix& stored, std::span<const Matrix> tangents, int k,
               const Matrix& inputs) {
  Doubt doubt{tangents.empty() ? MatrixXd(inputs.rows, 0) : as_eigen(tangents[k])};
  doubt.variance = doubt.tangents.rowwise().squaredNorm();
  if (member.kernels.empty()) return doubt;
  const KernelOutput& output = member.kernels[k];
  doubt.variance = (1 - doubt.variance).max(0);
  doubt.kernel = &output.kernel;
  doubt.stretched_rows = stretched_new_rows(output, stored, first_columns(inputs, stored.cols));
  return doubt;
}

}  // namespace

double Warp::value(double latent) const {
  if (link == LinkKind::identity) return latent;
  return link == LinkKind::logit ? logistic(latent) : limit + side * std::exp(side * latent);
}

double Warp::latent(double value) const {
  if (link == LinkKind::identity) return value;
  if (link == LinkKind::logit) return std::log(std::max(value, 0.0)) - std::log(std::max(1 - value, 0.0));
  return side * std::log(std::max(side * (value - limit), 0.0));
}

double Warp::slope(double value) const {
  if (link == LinkKind::identity) return 1;
  return std::max(link == LinkKind::logit ? value * (1 - value) : side * (value - limit), kTiny);
}

Gaussian Warp::matching(Gaussian moments) const {
  if (link == LinkKind::identity) return moments;
  if (link == LinkKind::logit) {
    const double sd = moments.sd / slope(moments.mean);
    return {latent(moments.mean) * std::sqrt(1 + kPi * sd * sd / 8), sd};
  }
  // A local term can move a mean past the limit.
  const double height = side * (moments.mean - limit) > 0 ? slope(moments.mean) : std::max(moments.sd, kTiny);
  const double variance = std::log1p(square(moments.sd / height));
  return {side * (std::log(height) - variance / 2), std::sqrt(variance)};
}

MatrixXd Doubt::prior(const Doubt& other) const {
  const std::vector<double> no_weights(other.stretched_rows.rows);
  return as_eigen(
      cpu_kernel_sums({kernel->view(), other.stretched_rows, no_weights, {}, stretched_rows, true}).vectors);
}

MatrixXd Doubt::covariance(const Doubt& other) const {
  MatrixXd products = tangents * other.tangents.transpose();
  if (kernel != nullptr && products.size() > 0) products = prior(other) - products;
  return products;
}

Doubt Doubt::select(const std::vector<int>& rows) const {
  return {tangents(rows, Eigen::all), variance(rows), kernel, select_rows(stretched_rows, rows)};
}

ArrayXd Doubt::gains(const ArrayXd& sd) const {
  return sd / variance.max(kernel != nullptr ? kRoundedVariance : kTiny).sqrt();
}

DoubtRoot::DoubtRoot(const Doubt& doubt, int most) {
  const MatrixXd covariance = doubt.covariance(doubt);
  const ArrayXd enough = kSettledPart * doubt.variance + (doubt.kernel != nullptr ? kRoundedVariance : kTiny);
  ArrayXd left = doubt.variance;
  lower.resize(left.size(), std::min<Eigen::Index>(most, left.size()));
  std::vector<int> rows;
  for (int count = 0, pivot = 0; count < lower.cols(); ++count) {
    if (!((left > enough).select(left, 0).maxCoeff(&pivot) > 0)) break;
    const ArrayXd column = covariance.col(pivot) - lower.leftCols(count) * lower.row(pivot).head(count).transpose();
    // Rounding must not give a row more variance than it has.
    const ArrayXd room = left.max(0).sqrt();
    lower.col(count) = (column / room[pivot]).min(room).max(-room);
    lower(pivot, count) = room[pivot];
    left -= lower.col(count).array().square();
    left[pivot] = 0;
    rows.push_back(pivot);
  }
  lower.conservativeResize(Eigen::NoChange, std::ssize(rows));
  triangle = lower(rows, Eigen::all);
  pivots = doubt.select(rows);
}

void Belief::match(double part) {
  for (int row = 0; row < mean.size(); ++row) {
    const Gaussian latent = warp.matching({mean[row], part * sd[row]});
    centre[row] = latent.mean;
    spread[row] = latent.sd;
  }
}

Posterior::Posterior(const Encoding& encoding, Predictors predictors)
    : encoding_(encoding), predictors_(predictors), mixer_(encoding, predictors) {
  const std::span<const Member> members = predictors.members;
  const auto lends = [](const Member& member) { return member.is_network() && has_doubt(member); };
  int lender = static_cast<int>(std::ranges::find_if(members, lends) - members.begin());
  kept_parts_.resize(members.size());
  for (int index = 0; const Member& member : members) {
    if (lends(member)) lender = index;
    lenders_.push_back(has_doubt(member) || lender == members.size() ? index : lender);
    kept_parts_[lenders_[index++]] += member.share;
  }
  for (int index = 0; double& part : kept_parts_) part = members[index++].share / std::max(part, kTiny);
}

std::vector<std::vector<Belief>> Posterior::at(const QueryRows& query) const {
  const Mixtures mixed = mixer_.mix(query, Doubts::tangents);
  std::vector<std::vector<Belief>> beliefs(encoding_.outputs(), std::vector<Belief>(mixed.members));
  for (int k = 0; std::vector<Belief> & members : beliefs) {
    Distribution distribution = mixer_.distribution_of(k);
    for (int index = 0; Belief & own : members) {
      const Member& member = predictors_.members[index];
      own.warp = warp_of(member, law_of(encoding_, k), k);
      own.mean = own.sd = own.centre = own.spread = ArrayXd::Zero(mixed.rows);
      for (int row = 0; row < mixed.rows; ++row) {
        Component alone = mixed.of(k, row)[index];
        own.share = std::exchange(alone.share, 1);
        const Moments& moments = distribution.of(alone).moments();
        own.mean[row] = moments.mean;
        own.sd[row] = std::sqrt(kept_parts_[index] * moments.model_variance);
      }
      if (lenders_[index] == index)
        own.doubt = std::make_shared<Doubt>(
            doubt_of(member, predictors_.committee->rows, mixed.tangents[index], k, query.inputs));
      ++index;
    }
    for (int index = 0; Belief & own : members) {
      const Belief& lender = members[lenders_[index++]];
      own.sd = lender.sd;
      own.doubt = lender.doubt;
      own.match(1);
    }
    ++k;
  }
  return beliefs;
}

ArrayXd mean_of(std::span<const Belief> members) {
  ArrayXd mean = members.front().mean;
  for (const Belief& member : members) mean += member.share * (member.mean - members.front().mean);
  return mean;
}

void warn_without_posterior(const Predictors& predictors, std::vector<std::string>& warnings) {
  if (std::ranges::any_of(predictors.members, has_doubt)) return;
  warnings.emplace_back("The model keeps no posterior for these networks, so their own uncertainty is left out.");
}

}  // namespace evinet
