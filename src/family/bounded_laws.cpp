#include "family/bounded_laws.hpp"

#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>

#include "rules/likelihood.hpp"

namespace evinet {
namespace {

using Bounded = Distribution::Bounded;
namespace policies = boost::math::policies;

/// Inputs far outside the training range give NaN, which predict reports, and no exception.
constexpr policies::policy<policies::promote_double<false>, policies::domain_error<policies::ignore_error>,
                           policies::overflow_error<policies::ignore_error>,
                           policies::evaluation_error<policies::ignore_error>>
    kQuiet;

constexpr double kImpossible = -std::numeric_limits<double>::infinity();

double log_gamma(double value) {
  int sign = 0;
  return ::lgamma_r(value, &sign);  // std::lgamma would write the global signgam.
}

double log_beta(double a, double b) { return log_gamma(a) + log_gamma(b) - log_gamma(a + b); }

double beta_tail(double a, double b, double value, Side side) {
  value = clamped(value, 0.0, 1.0);
  return side == Side::below ? boost::math::ibeta(a, b, value, kQuiet) : boost::math::ibetac(a, b, value, kQuiet);
}

double log_beta_binomial(double a, double b, double trials, double hits) {
  return log_beta(hits + a, trials - hits + b) - log_beta(a, b) - log_beta(hits + 1, trials - hits + 1) -
         std::log1p(trials);
}

/// The probability of `hits` or fewer, summed away from the mean until the terms no longer count.
double summed_down(double a, double b, double trials, double hits) {
  double term = std::exp(log_beta_binomial(a, b, trials, hits));
  double sum = term;
  for (auto left = static_cast<std::int64_t>(hits); left > 0 && term > 1e-17 * sum; --left) {
    const auto k = static_cast<double>(left);
    sum += term *= k * (trials - k + b) / ((trials - k + 1) * (k - 1 + a));
  }
  return std::min(sum, 1.0);
}

double beta_binomial_tail(const Bounded& part, double trials, double value, Side side) {
  // The slack is for the rounding of hits / trials, and is less than what parse_limit takes off.
  const double hits = std::floor(value * trials * (1 + 1e-14));
  if (hits >= trials) return side == Side::below ? 1 : 0;
  const double variance = bounded_variance(Law::beta_binomial, part, trials);
  if (variance * square(trials) > square(kWidestSummed)) {
    const double size = part.mean * part.rest / variance - 1;
    return beta_tail(size * part.mean, size * part.rest, (hits + 0.5) / trials, side);
  }
  const double a = part.mean / part.dispersion;
  const double b = part.rest / part.dispersion;
  const bool below = hits < part.mean * trials;
  const double sum = below ? summed_down(a, b, trials, hits) : summed_down(b, a, trials, trials - hits - 1);
  return below == (side == Side::below) ? sum : 1 - sum;
}

}  // namespace

Bounded bounded_part(Law law, const Component& part) {
  const double doubt = std::min(part.model + part.shared, kLargestBlur);
  const auto dispersion = [&](double blur) {
    return std::max(part.noise + blur + part.noise * blur, kLeastDispersion);
  };
  if (link_of(law) == LinkKind::logarithm) {
    const double mean = std::exp(clamped(part.location + part.shared / 2, -kLargestLogMean, kLargestLogMean));
    return {part.share, mean / (1 - part.zero), 0, dispersion(std::expm1(doubt)), part.zero, 0};
  }
  const double logit =
      clamped(moderated_logit(Likelihood::bernoulli, 1, part.location, part.shared), -kLargestLogit, kLargestLogit);
  const double mean = logistic(logit);
  const double rest = logistic(-logit);
  const double inside = mean * (1 - part.one) + rest * (1 - part.zero);
  return {part.share,
          mean * (1 - part.one) / inside,
          rest * (1 - part.zero) / inside,
          dispersion(mean * rest * doubt),
          part.zero * rest,
          part.one * mean};
}

double bounded_mean(const Bounded& part) { return (1 - part.zero - part.one) * part.mean + part.one; }

double bounded_variance(Law law, const Bounded& part, double trials) {
  const double s = part.dispersion;
  double inner = square(part.mean) * s;
  if (law == Law::negative_binomial) inner += part.mean;
  if (law == Law::beta) inner = part.mean * part.rest * s / (1 + s);
  if (law == Law::beta_binomial) inner = part.mean * part.rest * (1 / trials + s) / (1 + s);
  const double mean = bounded_mean(part);
  return (1 - part.zero - part.one) * (inner + square(part.mean - mean)) + part.zero * square(mean) +
         (part.one > 0 ? part.one * square(1 - mean) : 0);
}

double bounded_log_density(Law law, const Bounded& part, double trials, double value) {
  if (value < 0 || (link_of(law) == LinkKind::logit && value > 1)) return kImpossible;
  const double size = 1 / part.dispersion;
  if (law == Law::negative_binomial) {
    if (value != std::floor(value)) return kImpossible;
    const double none = -size * std::log1p(part.mean / size);
    if (value == 0) return none;
    return none - log_beta(value, size) - std::log(value) - value * std::log1p(size / part.mean);
  }
  const double a = size * part.mean;
  const double b = size * part.rest;
  if (law == Law::beta_binomial) return log_beta_binomial(a, b, trials, std::round(value * trials));
  if (value == 0) return std::log(part.zero);
  const double inside = std::log1p(-part.zero - part.one);
  if (law == Law::gamma) {
    const double scaled = size * value / part.mean;
    return inside + size * std::log(scaled) - scaled - log_gamma(size) - std::log(value);
  }
  if (value == 1) return std::log(part.one);
  return inside + (a - 1) * std::log(value) + (b - 1) * std::log1p(-value) - log_beta(a, b);
}

double bounded_tail(Law law, const Bounded& part, double trials, double value, Side side) {
  const bool below = side == Side::below;
  if (value < 0) return below ? 0 : 1;
  if (link_of(law) == LinkKind::logit && value >= 1) return below ? 1 : 0;
  const double size = 1 / part.dispersion;
  if (law == Law::beta_binomial) return beta_binomial_tail(part, trials, value, side);
  if (law == Law::negative_binomial) {
    // Whichever of p and 1 - p is the smaller is exact.
    const double next = std::floor(value) + 1;
    return part.mean < size ? beta_tail(next, size, part.mean / (part.mean + size), below ? Side::above : Side::below)
                            : beta_tail(size, next, size / (part.mean + size), side);
  }
  const double scaled = size * value / part.mean;
  const double inner = law == Law::beta ? beta_tail(size * part.mean, size * part.rest, value, side)
                       : below          ? boost::math::gamma_p(size, scaled, kQuiet)
                                        : boost::math::gamma_q(size, scaled, kQuiet);
  return (1 - part.zero - part.one) * inner + (below ? part.zero : part.one);
}

}  // namespace evinet
