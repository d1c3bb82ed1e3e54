#pragma once
#include <span>
#include <vector>

#include "family/law.hpp"
#include "family/mixture.hpp"
#include "table/observations.hpp"

// The predictive distribution of one numeric target on one row: a mixture with a Component for each member. Of a
// component, `location` is eta, `model` the variance of eta, and `shared` that of a new group's error.
//
// student, log_student, log_normal. The target, or its logarithm, is Student's t about eta with squared scale
// noise + shared + model. With bumps it is a mixture of Gaussians, each about eta + sqrt(noise) location with variance
// noise variance + shared + model. Under log_student, which has no moments, those of a log-normal are given.
//
// The other laws are set by a mean m and a dispersion s, which takes in the doubt about eta:
//
//   s = (1 + noise) (1 + blur(v)) - 1, and at least kLeastDispersion.
//   v = min(model, kLargestBlur) + min(shared, kLargestBlur)
//
//   logarithm link   m = exp(eta + shared / 2)                          blur(v) = exp(v) - 1
//   logit link       m = logistic(eta / sqrt(1 + pi shared / 8))        blur(v) = m (1 - m) v
//
// gamma               0 with probability `zero`; otherwise gamma with mean m / (1 - zero) and shape 1 / s.
// negative_binomial   Mean m and variance m + s m^2.
// beta                0 with probability zero (1 - m), and 1 with probability one m; otherwise beta with
//                     a + b = 1 / s and the mean that keeps the whole at m.
// beta_binomial       Successes over `trials`, with a + b = 1 / s and mean m.
//
// Under these the noise variance is the variance that a component would have with no `model`. Under log_normal it is
// the mean variance given eta. The rest is the model's.
namespace evinet {

// Not tuned: a bound on time or memory.
/// The incomplete beta function is slow for larger parameters.
constexpr double kLeastDispersion = 1e-7;
/// With more doubt than this a gamma of the right variance would put nearly all its probability at zero.
constexpr double kLargestBlur = 2;
/// What eta is held within under each link, so that m and 1 - m can be represented.
constexpr double kLargestLogMean = 300;
constexpr double kLargestLogit = 30;
/// A beta-binomial whose successes have a larger sd takes its tails from the beta of the same mean and variance.
constexpr double kWidestSummed = 100;

/// In fitting, no row's log likelihood counts as less.
constexpr double kLeastLogLikelihood = -690;

class Distribution {
 public:
  /// `degrees_of_freedom` is from tails_of in predictive.hpp.
  Distribution(Law law, int degrees_of_freedom) : law_(law), nu_(degrees_of_freedom), student_(degrees_of_freedom) {}

  /// The shares must sum to 1.
  Distribution& of(std::span<const Component> members);
  Distribution& of(const Component& member) { return of({&member, 1}); }

  [[nodiscard]] const Moments& moments() const { return moments_; }

  /// Of a value that has a probability of its own, such as a count, an exact zero or a censored value, the logarithm
  /// of that. Minus infinity for an impossible value, and NaN for a missing one.
  [[nodiscard]] double log_density(const Observation& observed) const;

  /// The probability of `value` or less (Side::below), or of more (Side::above).
  [[nodiscard]] double tail(double value, Side side) const;

  struct Level {
    double probability = 0;
    double standard = 0;
  };
  /// Slow: call it once, not for each row.
  [[nodiscard]] Level level(double probability) const { return {probability, student_.quantile(probability)}; }
  /// The least value whose lower tail has that probability or more.
  [[nodiscard]] double quantile(const Level& level) const;

  /// A component under a law that does not add noise. `mean` is that of what is not an exact zero or one.
  struct Bounded {
    double share, mean, rest, dispersion, zero, one;
  };

 private:
  void add_gaussians(std::span<const Component> members);
  void add_bounded(std::span<const Component> members);
  [[nodiscard]] double discrete_quantile(double probability, double start, double low, double high) const;
  [[nodiscard]] double continuous_quantile(double probability, double start, double low, double high) const;

  Law law_;
  int nu_;
  Student student_;
  Moments moments_;
  double trials_ = 1;
  std::vector<Component> parts_;
  std::vector<Bounded> bounded_;
};

}  // namespace evinet
