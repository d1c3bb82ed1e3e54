#include "family/bounded_laws.hpp"

#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <utility>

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

double log_beta(double a, double b) {
  const auto [small, large] = std::minmax(a, b);
  const double sum = a + b;
  if (large < 100) return log_gamma(a) + log_gamma(b) - log_gamma(sum);
  // Two of those would cancel. Their difference is taken within Stirling's series.
  const auto correction = [](double x) { return (1 - 1 / (30 * x * x)) / (12 * x); };
  return log_gamma(small) + small * (1 - std::log(sum)) - (large - 0.5) * std::log1p(small / large) +
         correction(large) - correction(sum);
}

/// ln C(size + count - 1, count).
double log_multisets(double size, double count) { return count == 0 ? 0 : -log_beta(count, size) - std::log(count); }

/// The incomplete beta function by its continued fraction, DLMF 8.17.22, for x below (a + 1) / (a + b + 2).
double beta_fraction(double a, double b, double x) {
  // The last two convergents, scaled so that the last has a denominator of 1.
  double last = 1;
  double top = 0;
  double bottom = 1;
  for (int m = 0; m < 200; ++m) {
    const double odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1));
    const double even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2));
    top = last + odd * top;
    bottom = 1 + odd * bottom;
    const double scale = 1 / (bottom + even);
    const double before = std::exchange(last, (top + even * last) * scale);
    top *= scale;
    bottom *= scale;
    if (std::fabs(last - before) <= 1e-15 * last) break;
  }
  return std::exp(a * std::log(x) + b * std::log1p(-x) - log_beta(a, b)) / a * last;
}

double beta_tail(double a, double b, double value, Side side) {
  value = clamped(value, 0.0, 1.0);
  // For such parameters the fraction is several times as fast as Boost, and right to about 1e-12.
  if (std::min(a, b) > 0.05 && a + b < 1000) {
    const bool low = value < (a + 1) / (a + b + 2);
    const double outer = low ? beta_fraction(a, b, value) : beta_fraction(b, a, 1 - value);
    return low == (side == Side::below) ? outer : 1 - outer;
  }
  return side == Side::below ? boost::math::ibeta(a, b, value, kQuiet) : boost::math::ibetac(a, b, value, kQuiet);
}

double log_beta_binomial(double a, double b, double trials, double hits) {
  return log_multisets(a, hits) + log_multisets(b, trials - hits) - log_multisets(a + b, trials);
}

/// The probability of `hits` or fewer, summed away from the mean until the terms no longer count.
double summed_down(double a, double b, double trials, double hits) {
  // Not tuned: a bound on time. What is left after so many terms is right to about 1 / kMostTerms^2.
  constexpr int kMostTerms = 10'000;
  double term = std::exp(log_beta_binomial(a, b, trials, hits));
  double sum = term;
  for (int count = 0; count < hits && term > 1e-17 * sum; ++count) {
    const double k = hits - count;
    if (count == kMostTerms && k > kMostTerms) {
      // Fewer than k means that the rate of misses exceeds a Beta(trials - k + 1, k). Two points stand for that.
      const double mean = (trials - k + 1) / (trials + 1);
      const double sd = std::sqrt(mean * (1 - mean) / (trials + 2));
      return sum + (beta_tail(b, a, mean - sd, Side::above) + beta_tail(b, a, mean + sd, Side::above)) / 2;
    }
    sum += term *= k * (trials - k + b) / ((trials - k + 1) * (k - 1 + a));
  }
  return std::min(sum, 1.0);
}

bool is_too_wide_to_sum(const Bounded& part, double trials) {
  return bounded_variance(Law::beta_binomial, part, trials) * square(trials) > square(kWidestSummed);
}

double beta_binomial_tail(const Bounded& part, double trials, double value, Side side) {
  // The slack is for the rounding of hits / trials, and is less than what parse_limit takes off.
  const double hits = std::floor(value * trials * (1 + 1e-14));
  if (hits >= trials) return side == Side::below ? 1 : 0;
  if (is_too_wide_to_sum(part, trials)) {
    const double size = (trials - 1) / (1 + trials * part.dispersion);
    return beta_tail(size * part.mean, size * part.rest, (hits + 0.5) / trials, side);
  }
  const double a = part.mean / part.dispersion;
  const double b = part.rest / part.dispersion;
  const bool below = hits + 0.5 < part.mean * trials;
  const double sum = below ? summed_down(a, b, trials, hits) : summed_down(b, a, trials, trials - hits - 1);
  return below == (side == Side::below) ? sum : 1 - sum;
}

}  // namespace

Bounded bounded_part(Law law, const Component& part) {
  const double doubt = std::min(part.model, kLargestBlur) + std::min(part.shared, kLargestBlur);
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
    return log_multisets(size, value) - size * std::log1p(part.mean / size) - value * std::log1p(size / part.mean);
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

std::optional<double> counted_quantile(Law law, std::span<const Bounded> parts, double trials, double probability) {
  // Not tuned: about as many terms as take the time of a search by tails.
  constexpr int kMostCounted = 2000;
  // From k to k + 1 a term is multiplied by (k + a) / (k + 1), and by `ratio` or (trials - k) / (trials - k - 1 + b).
  struct Series {
    double term, a, b, ratio;
  };
  const bool bounded = law == Law::beta_binomial;
  std::vector<Series> all;
  all.reserve(parts.size());
  for (const Bounded& part : parts) {
    if (part.mean * trials > kMostCounted / 2.0 || (bounded && is_too_wide_to_sum(part, trials))) return std::nullopt;
    const double first = bounded_log_density(law, part, trials, 0);
    if (first < kLeastLogLikelihood) return std::nullopt;
    const double size = 1 / part.dispersion;
    all.push_back({part.share * std::exp(first), bounded ? size * part.mean : size, size * part.rest,
                   part.mean / (part.mean + size)});
  }
  double sum = 0;
  for (int k = 0; k < kMostCounted; ++k) {
    const double common = (bounded ? trials - k : 1) / (k + 1);
    for (Series& series : all) {
      sum += series.term;
      series.term *= common * (k + series.a) * (bounded ? 1 / (trials - k - 1 + series.b) : series.ratio);
    }
    if (sum >= probability || (bounded && k == trials)) return k / trials;
  }
  return std::nullopt;
}

}  // namespace evinet
