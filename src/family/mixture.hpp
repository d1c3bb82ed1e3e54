#pragma once
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <span>

#include "family/committee.hpp"
#include "rules/portable.hpp"

// Mixtures of Student's t. distribution.hpp builds on them.
namespace evinet {

/// Student's t with a whole number nu >= 3 of degrees of freedom, location 0 and scale 1; for nu = 0, the Gaussian.
class Student {
 public:
  explicit Student(int nu) : nu_(nu) {
    // Gamma((nu + 1) / 2) / Gamma(nu / 2). std::lgamma would write the global signgam.
    const double ratio = nu == 0 ? 0 : std::tgamma((nu + 1) / 2.0) / std::tgamma(nu / 2.0);
    log_peak_ = nu == 0 ? -std::log(2 * kPi) / 2 : std::log(ratio / std::sqrt(nu * kPi));
  }

  [[nodiscard]] double variance() const { return nu_ == 0 ? 1.0 : nu_ / (nu_ - 2.0); }

  [[nodiscard]] double log_density(double t) const {
    return log_peak_ - (nu_ == 0 ? t * t / 2 : (nu_ + 1) / 2.0 * std::log1p(t * t / nu_));
  }

  /// The finite series of Abramowitz and Stegun, 26.7.3 and 26.7.4, with tan(theta) = t / sqrt(nu).
  [[nodiscard]] double cdf(double t) const {
    if (nu_ == 0) return std::erfc(-t / std::numbers::sqrt2) / 2;
    const double tangent = clamped(t / std::sqrt(nu_), -1e100, 1e100);
    const double cos2 = 1 / (1 + tangent * tangent);
    double series = 1;
    for (int k = nu_ - 2; k >= 2; k -= 2) series = 1 + series * (cos2 * (k - 1) / k);
    if (nu_ % 2 == 0) return 0.5 + tangent * std::sqrt(cos2) * series / 2;
    return 0.5 + (std::atan(tangent) + tangent * cos2 * series) / kPi;
  }

  /// By bisection, which is slow: call it once, not for each row.
  [[nodiscard]] double quantile(double probability) const {
    double low = -1e7;
    double high = 1e7;
    for (int step = 0; step < 80; ++step) (cdf((low + high) / 2) < probability ? low : high) = (low + high) / 2;
    return (low + high) / 2;
  }

 private:
  int nu_;
  double log_peak_;
};

/// One member's prediction. Here its squared scale is noise + model, which must be positive, and the later fields are
/// not read; distribution.hpp says what all mean under each law.
struct Component {
  double share = 1;  ///< The shares of a mixture sum to 1.
  double location = 0;
  double noise = 0;
  double model = 0;
  double shared = 0;
  double zero = 0, one = 0;
  double trials = 1;
  std::span<const Bump> bumps;
  double sigma = 1, exposure = 1;  ///< The row's over a typical row's. The other fields have taken them in.
  [[nodiscard]] double scale() const { return std::sqrt(noise + model); }
};

struct Moments {
  double mean = 0;
  double noise_variance = 0;
  double model_variance = 0;
};

[[nodiscard]] inline Moments mixture_moments(std::span<const Component> mixture, const Student& student) {
  // Summing differences from one member keeps the mean exact when all members agree.
  double shift = 0;
  for (const Component& part : mixture) shift += part.share * (part.location - mixture[0].location);
  Moments moments{.mean = mixture[0].location + shift};
  for (const Component& part : mixture) {
    moments.noise_variance += part.share * student.variance() * part.noise;
    moments.model_variance += part.share * (student.variance() * part.model + square(part.location - moments.mean));
  }
  return moments;
}

/// The moments of exp(t) for a Gaussian t with the given ones, split by the law of total variance: the noise's part is
/// the mean variance given the function, and the model's the variance of the mean given the function.
[[nodiscard]] inline Moments log_normal_moments(const Moments& of_log) {
  const double mean = std::exp(of_log.mean + (of_log.noise_variance + of_log.model_variance) / 2);
  return {mean, mean * mean * std::exp(of_log.model_variance) * std::expm1(of_log.noise_variance),
          mean * mean * std::expm1(of_log.model_variance)};
}

[[nodiscard]] inline double mixture_log_density(std::span<const Component> mixture, const Student& student,
                                                double value) {
  double top = std::numeric_limits<double>::lowest();
  double sum = 0;  // Of exp(term - top).
  for (const Component& part : mixture) {
    const double scale = part.scale();
    const double term = std::log(part.share / scale) + student.log_density((value - part.location) / scale);
    sum = term > top ? sum * std::exp(top - term) + 1 : sum + std::exp(term - top);
    top = std::max(top, term);
  }
  return top + std::log(sum);
}

[[nodiscard]] inline double mixture_cdf(std::span<const Component> mixture, const Student& student, double value) {
  double sum = 0;
  for (const Component& part : mixture) sum += part.share * student.cdf((value - part.location) / part.scale());
  return sum;
}

/// The value at which mixture_cdf is `probability`, given standard_quantile = student.quantile(probability).
/// The members' own quantiles bracket it; Newton's method starts at their mean, and bisects if it leaves the bracket.
[[nodiscard]] inline double mixture_quantile(std::span<const Component> mixture, const Student& student,
                                             double probability, double standard_quantile) {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  double narrowest = low;
  double value = 0;
  for (const Component& part : mixture) {
    const double own = part.location + part.scale() * standard_quantile;
    low = std::min(low, own);
    high = std::max(high, own);
    narrowest = std::min(narrowest, part.scale());
    value += part.share * own;
  }
  if (!(low < high)) return low;
  for (int step = 0; step < 200; ++step) {
    const double excess = mixture_cdf(mixture, student, value) - probability;
    (excess < 0 ? low : high) = value;
    const double newton = value - excess / std::exp(mixture_log_density(mixture, student, value));
    // Convergence is quadratic, so after a step this small the error is about 1e-12 of the scale.
    if (std::fabs(newton - value) <= 1e-6 * narrowest) return newton;
    const double next = newton > low && newton < high ? newton : low + (high - low) / 2;
    if (next <= low || next >= high) break;
    value = next;
  }
  return value;
}

}  // namespace evinet
