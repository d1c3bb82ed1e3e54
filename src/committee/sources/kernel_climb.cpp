#include "committee/sources/kernel_climb.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <optional>

namespace evinet {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// A normal prior on like parameters: each is the mean, plus a part that all share, plus its own.
struct LikeParameters {
  double mean;
  double shared_sd;
  double own_sd;
};

// Tuned on surrogates.
/// The means of the rates' logarithms are for one input to a factor, and fall by the logarithm of their number.
constexpr LikeParameters kRadialRates = {-2.5, 3, 3};
constexpr LikeParameters kRadialShare = {3, 0, 1.5};
constexpr LikeParameters kProductRates = {-1, 1.5, 1.5};
constexpr LikeParameters kProductShares = {0, 2, 1.5};
constexpr LikeParameters kNoiseRatio = {-9, 0, 6};
constexpr LikeParameters kGroupRatio = {-3, 0, 4};
constexpr double kLongestStep = 3;
constexpr double kLeastClimb = 0.05;
/// By which an exact kernel may miss a standardised target.
constexpr double kLargestExactMiss = 1e-6;

// Tuned on speed.
/// More inputs share one length.
constexpr int kMostLengths = 64;

/// Newton's method on the log posterior. With n rows, q = y^T C^-1 y and a flat prior on the logarithm of the kernel's
/// variance, the log likelihood is -(log|C| + n log q) / 2 and a constant. Its Hessian is replaced by the average
/// information (Gilmour, Thompson and Cullis 1995), which costs no more than the gradient and is never indefinite.
class Ascent {
 public:
  explicit Ascent(KernelClimb* climb) : climb_(climb), next_(climb->parameters) {}

  [[nodiscard]] KernelJob job() const {
    KernelJob job = climb_->space.place(climb_->job, next_);
    job.with_slopes = true;
    return job;
  }

  /// Takes the result of job(), and says whether to go on.
  bool report(const KernelResult& result) {
    const bool accepted = accept(result);
    if (gradient_.size() == 0) {
      climb_->space.shorten_lengths(next_);
      return true;
    }
    reach_ = accepted ? std::min(kLongestStep, 2 * reach_) : step_.lpNorm<Eigen::Infinity>() / 3;

    // Damping shortens the step in the flat directions alone.
    const auto size = gradient_.size();
    double damping = 0;
    do {
      step_ = factorised(information_ + damping * MatrixXd::Identity(size, size)).solve(gradient_);
      damping = 2 * damping + 0.1;
    } while (step_.lpNorm<Eigen::Infinity>() > reach_);
    VectorXd::Map(next_.data(), size) = VectorXd::Map(climb_->parameters.data(), size) + step_;
    return gradient_.dot(step_) / 2 > kLeastClimb;
  }

  void finish() const {
    const auto size = static_cast<int>(information_.rows());
    climb_->root = Matrix(size, size);
    if (size == 0) return;
    MatrixXd::Map(climb_->root.values.data(), size, size) =
        factorised(information_).matrixU().solve(MatrixXd::Identity(size, size));
  }

 private:
  static Eigen::LLT<MatrixXd> factorised(const MatrixXd& matrix) { return Eigen::LLT<MatrixXd>(matrix); }
  static double half_log_det(const MatrixXd& matrix) {
    return factorised(matrix).matrixLLT().diagonal().array().log().sum();
  }

  bool accept(const KernelResult& result) {
    constexpr double kLogVarianceRange = 10;  // That the flat prior spans.
    const double value = climb_->log_posterior(next_, result);
    if (!(value > value_)) return false;
    const KernelSpace& space = climb_->space;
    const int size = space.precision.rows;
    const double rows = climb_->job.data.rows;
    const MatrixXd precision = MatrixXd::Map(space.precision.values.data(), size, size);
    const VectorXd offset = VectorXd::Map(next_.data(), size) - VectorXd::Map(space.mean.data(), size);
    const VectorXd pull = precision.lazyProduct(offset);
    const auto products = MatrixXd::Map(result.products.values.data(), size + 1, size + 1);
    const double q = rows * kernel_variance(result);

    const VectorXd along = products.col(size).head(size);
    const MatrixXd information =
        precision + rows / (2 * q) * (products.topLeftCorner(size, size) - along.lazyProduct(along.transpose()) / q);
    const double volume = half_log_det(precision) - half_log_det(information);
    if (!std::isfinite(value + volume)) return false;
    value_ = value;
    gradient_ = (rows / q * along - VectorXd::Map(result.traces.data(), size)) / 2 - pull;
    information_ = information;
    climb_->parameters = next_;
    climb_->log_evidence = value + volume + std::lgamma(rows / 2) - std::log(kLogVarianceRange);
    climb_->result = result;
    return true;
  }

  KernelClimb* climb_;
  std::vector<double> next_;
  double value_ = -std::numeric_limits<double>::infinity();
  double reach_ = std::numeric_limits<double>::infinity();  // Of the next step, in any one parameter.
  VectorXd gradient_, step_;
  MatrixXd information_;
};

}  // namespace

KernelSpace::KernelSpace(KernelForm form, const Matrix& inputs, std::span<const int> columns, bool exact)
    : unit_{.profile = form.profile}, exact_(exact) {
  const int features = inputs.cols;
  for (int j = 0; j < features; ++j) {
    const bool last = j + 1 == features || columns[j + 1] != columns[j];
    const bool alone = last && (j == 0 || columns[j - 1] != columns[j]);
    if (last) unit_.ends.push_back(j + 1);
    // Any two levels of a category are as far apart as two values of a number are on average, however rare they are.
    const auto [low, high] = std::ranges::minmax(inputs.column(j));
    unit_.rates.push_back(alone || low == high ? 1 : 1 / square(high - low));
  }
  const int count = static_cast<int>(unit_.ends.size());
  if (count > kMostLengths) unit_.ends = {features};
  const bool each = form.factors == KernelForm::Factors::each_input;
  unit_.shares.resize(each ? unit_.ends.size() : 1);

  const KernelView view = unit_.view();
  precision = Matrix(view.parameters(), view.parameters());
  const auto add = [&](int size, LikeParameters like) {
    const int first = static_cast<int>(mean.size());
    mean.resize(first + size, like.mean);
    const double own = square(like.own_sd);
    const double shared = square(like.shared_sd) / (own + size * square(like.shared_sd));
    for (int i = first; i < first + size; ++i) {
      for (int j = first; j < first + size; ++j) precision(i, j) = ((i == j ? 1 : 0) - shared) / own;
    }
  };
  LikeParameters rates = each ? kProductRates : kRadialRates;
  rates.mean -= std::log(1.0 * count / view.factors);
  add(view.inputs, rates);
  add(view.factors, each ? kProductShares : kRadialShare);
  add(1, kNoiseRatio);
  add(1, kGroupRatio);
}

KernelJob KernelSpace::place(KernelJob job, std::span<const double> parameters) const {
  const KernelView view = unit_.view();
  job.kernel = unit_;
  for (int input = 0; input < view.inputs; ++input) {
    for (int j = view.first_feature(input); j < view.ends[input]; ++j)
      job.kernel.rates[j] *= std::exp(parameters[input]);
  }
  for (int factor = 0; factor < view.factors; ++factor)
    job.kernel.shares[factor] = 1 / (1 + std::exp(-parameters[view.inputs + factor]));
  job.noise = exact_ ? 0 : std::exp(parameters[view.noise_parameter()]);
  job.group_variance = job.groups.empty() ? 0 : std::exp(parameters[view.group_parameter()]);
  return job;
}

bool KernelSpace::allows(const KernelResult& result) const {
  const auto misses = [](double weight) { return kJitter * std::fabs(weight) > kLargestExactMiss; };
  return result.finite && !(exact_ && std::ranges::any_of(result.weights, misses));
}

void KernelSpace::shorten_lengths(std::span<double> parameters) const {
  for (double& log_rate : parameters.first(unit_.ends.size())) log_rate += 2;
}

double KernelClimb::log_posterior(std::span<const double> at, const KernelResult& there) const {
  if (!space.allows(there)) return -std::numeric_limits<double>::infinity();
  double distance = 0;
  for (int i = 0; i < at.size(); ++i) {
    for (int j = 0; j < at.size(); ++j)
      distance += (at[i] - space.mean[i]) * space.precision(i, j) * (at[j] - space.mean[j]);
  }
  return -(there.log_det + job.data.rows * std::log(kPi * job.data.rows * kernel_variance(there)) + distance) / 2;
}

void climb_kernels(Run& run, std::span<KernelClimb* const> climbs, int budget) {
  std::vector<Ascent> ascents(climbs.begin(), climbs.end());
  for (int round = 0; round < budget && !ascents.empty() && !run.stopped(); ++round) {
    std::vector<KernelJob> jobs;
    jobs.reserve(ascents.size());
    for (const Ascent& ascent : ascents) jobs.push_back(ascent.job());
    const std::vector<KernelResult> results = run.factorise(jobs, false);
    std::vector<Ascent> unfinished;
    for (std::size_t at = 0; at < ascents.size(); ++at) {
      if (ascents[at].report(results[at])) {
        unfinished.push_back(std::move(ascents[at]));
      } else {
        ascents[at].finish();
      }
    }
    ascents = std::move(unfinished);
  }
  for (const Ascent& ascent : ascents) ascent.finish();
}

}  // namespace evinet
