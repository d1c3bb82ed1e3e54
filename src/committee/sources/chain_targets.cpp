#include "committee/sources/chain_targets.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace evinet {
namespace {

// Tuned on tables.
/// The most that the noise changes between legs, as a factor, and its least share of the error on unseen rows.
constexpr double kLargestNoiseChange = 3;
constexpr double kLeastNoiseShare = 0.05;
/// Chains are short, and their batches warm them, so at the true precision they fit too loosely.
constexpr double kDataWeight = 1.6;
/// A chain that starts from the prior with less noise is slow to leave its start.
constexpr double kLeastFirstNoise = 0.01;
constexpr double kLeastErrorKept = 0.5;
/// One chain's outputs are rough, so a guide goes only part of the way to them. A censored value's would hold it back.
constexpr double kGuideStep = 0.5;

/// A chain cannot follow the most exact rows as closely as their known errors ask, and would take that for more noise
/// in all. So each error gains the median one.
void allow_for_misfit(const std::vector<double>& errors, std::span<double> precisions) {
  if (errors.empty()) return;
  std::vector<double> sorted = errors;
  const auto median = sorted.begin() + std::ssize(sorted) / 2;
  std::ranges::nth_element(sorted, median);
  for (int row = 0; row < errors.size(); ++row) precisions[row] /= 1 + square(*median / errors[row]);
}

/// With further rows that hold each column's mean. Nothing stays nothing.
Matrix lengthened(const Matrix& chances, int rows) {
  Matrix all(chances.empty() ? 0 : rows, chances.cols);
  for (int k = 0; k < chances.cols && !chances.empty(); ++k) {
    const auto own = chances.column(k);
    std::ranges::fill(all.column(k), std::reduce(own.begin(), own.end()) / chances.rows);
    std::ranges::copy(own, all.column(k).begin());
  }
  return all;
}

}  // namespace

ChainTargets::ChainTargets(const TrainingSet& all, const MemberCandidate& network)
    : all_(all),
      left_out_(network.left_out.outputs),
      zero_(lengthened(network.left_out.zero, all.rows())),
      one_(lengthened(network.left_out.one, all.rows())),
      sites_(*all.data.targets),
      guides_(all.numbers->guides),
      precisions_(all.data.noise_weights ? *all.data.noise_weights : Matrix(sites_.rows, sites_.cols, 1)) {
  for (int k = 0; k < all.outputs(); ++k) {
    const OutputScale& from = network.member.scales[k];
    const OutputScale& to = all.numbers->scales[k];
    for (double& output : left_out_.column(k)) output = (from.offset - to.offset + from.scale * output) / to.scale;
    double log_noise = 0;
    for (const double noise : network.left_out.noise.column(k)) log_noise += std::log(noise) / left_out_.rows;
    const bool exact = all.numbers->exact(k);
    if (exact) allow_for_misfit(all.numbers->observed.sigma, precisions_.column(k));
    noise_.push_back(exact ? 1 : std::exp(log_noise));
    renew({}, k, exact ? std::max(mean_product(left_out_, left_out_, k), kLeastFirstNoise) : 1);
  }
}

double ChainTargets::mean_product(const Matrix& a, const Matrix& b, int k) const {
  double sum = 0;
  double count = 0;
  for (int row = 0; row < b.rows; ++row) {
    sum += precisions_(row, k) * (a(row, k) - sites_(row, k)) * (b(row, k) - sites_(row, k));
    count += precisions_(row, k) > 0 ? 1 : 0;
  }
  return sum / std::max(count, 1.0);
}

void ChainTargets::renew(const Matrix& outputs, int k, double change) {
  const NumericTargets& numbers = *all_.numbers;
  const double before = std::exchange(noise_[k], clamped(noise_[k] * change, kLeastDispersion, kLargestDispersion));
  if (numbers.exact(k)) {
    for (double& precision : precisions_.column(k)) precision *= before / noise_[k];
    return;
  }
  const Law law = numbers.laws[k];
  const OutputScale& scale = numbers.scales[k];
  for (int row = 0; row < all_.rows(); ++row) {
    const Observation observed = numbers.observed.at(row, k);
    double& guide = guides_(row, k);
    const double towards = outputs.empty() ? guide
                                           : std::lerp(guide, scale.offset + scale.scale * outputs(row, k),
                                                       observed.side == Side::exact ? kGuideStep : 1);
    Component part{.noise = noise_[k] * (adds_noise(law) ? square(scale.scale * observed.sigma) : 1),
                   .trials = law == Law::beta_binomial ? observed.exposure : 1};
    if (!zero_.empty()) part.zero = zero_(row, k);
    if (!one_.empty()) part.one = one_(row, k);
    const Site site =
        unbent(scale.knee, site_at(law, moved_guide(law, bent(scale.knee, guide), bent(scale.knee, towards)), part,
                                   observed, numbers.observed.censors(k)));
    guide = site.guide;
    sites_(row, k) = (site.value - scale.offset) / scale.scale;
    precisions_(row, k) = all_.count(row) * site.precision * square(scale.scale);
  }
}

double ChainTargets::follow(const Matrix& seen, const Matrix& unseen, bool lead) {
  const double before = std::reduce(precisions_.values.begin(), precisions_.values.end());
  for (int k = 0; k < all_.outputs(); ++k) {
    // A row's own pull shrinks one residual by as much as its absence widens the other, so their product is the noise.
    const double change = std::max(mean_product(seen, unseen, k), kLeastNoiseShare * mean_product(unseen, unseen, k));
    renew(lead ? seen : Matrix(), k, clamped(change, 1 / kLargestNoiseChange, kLargestNoiseChange));
  }
  return std::reduce(precisions_.values.begin(), precisions_.values.end()) / before;
}

void ChainTargets::fill(DataView& view) const {
  view.targets = guides_.empty() ? all_.data.targets : std::make_shared<Matrix>(sites_);
  auto precisions = std::make_shared<Matrix>(precisions_);
  for (double& precision : precisions->values) precision *= kDataWeight;
  view.noise_weights = std::move(precisions);
}

void ChainTargets::allow_for_chains(const Matrix& between, double few, int all, MemberRows& unseen) const {
  for (int k = 0; k < between.cols; ++k) {
    double spared = 0;
    double error = 0;
    for (int row = 0; row < between.rows; ++row) {
      spared += precisions_(row, k) * between(row, k) * (1 / few - 1.0 / all);
      error += precisions_(row, k) * square(unseen.outputs(row, k) - sites_(row, k));
    }
    const double kept = error > 0 ? std::sqrt(clamped(1 - spared / error, kLeastErrorKept, 1.0)) : 1;
    for (int row = 0; row < between.rows; ++row) {
      if (precisions_(row, k) > 0 && all_.numbers->observed.at(row, k).side == Side::exact)
        unseen.outputs(row, k) = std::lerp(sites_(row, k), unseen.outputs(row, k), kept);
      unseen.variance(row, k) += std::max(between(row, k), 0.0) / few;
    }
  }
}

double ChainTargets::error_ratio(const Matrix& outputs) const {
  double sum = 0;
  for (int k = 0; k < outputs.cols; ++k) {
    sum += std::log((mean_product(outputs, outputs, k) + 1 / kMaxBeta) /
                    (mean_product(left_out_, left_out_, k) + 1 / kMaxBeta));
  }
  return std::exp(sum / outputs.cols) / square(all_.screening_optimism());
}

}  // namespace evinet
