#include "committee/stacking.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/dot.hpp"
#include "rules/portable.hpp"

namespace evinet {
namespace {

// Tuned on regression.
constexpr double kTrust = 1.5;

void normalise(std::vector<double>& shares) {
  const double total = std::reduce(shares.begin(), shares.end());
  for (double& share : shares) share /= total;
}

double squared_error(const Matrix& products, std::span<const double> shares) {
  double sum = 0;
  for (int i = 0; i < products.cols; ++i) sum += shares[i] * dot(products.column(i), shares);
  return std::max(sum, 1e-300);
}

}  // namespace

Stack::Stack(std::span<const std::vector<double>> errors, int rows) : trust_(kTrust * std::sqrt(rows)) {
  const int count = static_cast<int>(errors.size());
  for (std::size_t first = 0; first < errors.front().size(); first += rows) {
    const auto own = [&](int i) { return std::span(errors[i]).subspan(first, rows); };
    Matrix products(count, count);
    for (int i = 0; i < count; ++i) {
      // An error that overflows counts as very large.
      for (int j = 0; j <= i; ++j)
        products(i, j) = products(j, i) = std::fmax(std::fmin(dot(own(i), own(j)), 1e300), -1e300);
    }
    if (std::ranges::count(products.values, 0.0) < count * count) products_.push_back(std::move(products));
  }
}

/// By exponentiated gradient steps, whose length adapts.
std::vector<double> Stack::shares(std::vector<double> priors) const {
  constexpr int kMostSteps = 300;
  normalise(priors);
  std::vector<double> shares = priors;
  double least = cost(shares, priors);
  double length = 1 / (1 + trust_);
  for (int step = 0; step < kMostSteps; ++step) {
    std::vector<double> slopes(shares.size());
    for (const Matrix& products : products_) {
      const double error = squared_error(products, shares);
      for (int i = 0; i < products.cols; ++i) slopes[i] += trust_ * (dot(products.column(i), shares) / error - 1);
    }
    std::vector<double> next = shares;
    for (int i = 0; i < next.size(); ++i) {
      if (next[i] > 0) next[i] *= std::exp(clamped(-length * (slopes[i] + std::log(next[i] / priors[i])), -5.0, 5.0));
    }
    normalise(next);
    const double gain = least - cost(next, priors);
    length *= gain > 0 ? 1.5 : 1.0 / 3;
    if (gain > 0) std::tie(shares, least) = std::pair(next, least - gain);
    if (std::fabs(gain) < 1e-8) break;
  }
  return shares;
}

double Stack::log_error(std::span<const double> shares) const {
  double sum = 0;
  for (const Matrix& products : products_) sum += std::log(squared_error(products, shares)) / std::ssize(products_);
  return sum;
}

double Stack::cost(std::span<const double> shares, std::span<const double> priors) const {
  double sum = trust_ / 2 * std::ssize(products_) * log_error(shares);
  for (int i = 0; i < shares.size(); ++i) sum += shares[i] > 0 ? shares[i] * std::log(shares[i] / priors[i]) : 0;
  return sum;
}

}  // namespace evinet
