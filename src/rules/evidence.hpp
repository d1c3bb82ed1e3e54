#pragma once
#include <cmath>
#include <cstdint>

#include "rules/likelihood.hpp"

namespace evinet {

/// Bounds on re-estimated precisions, for standardised data.
constexpr double kMinAlpha = 1e-4;
constexpr double kMaxAlpha = 1e6;
constexpr double kMinBeta = 1e-4;
constexpr double kMaxBeta = 1e8;

/// The prior group of one weight.
using Group = std::int16_t;
/// The group of a weight that is not trained and has no prior. A pruned weight is held at zero.
constexpr Group kHeld = -1;

/// The Gaussian prior of a group of weights.
struct Precision {
  double alpha = 0.1;
  bool fixed = false;  ///< Otherwise training re-estimates it.
  bool operator==(const Precision&) const = default;
};

/// The Laplace approximation at one point, where A = beta C + diag(alpha) over the free weights and C is the
/// curvature of E_D.
struct Evidence {
  double data_error = 0;    ///< E_D.
  double penalty = 0;       ///< The sum over groups of alpha E_W.
  double gamma = 0;         ///< Weights that the data determine, eq. (28).
  double log_det = 0;       ///< ln |A|.
  double log_evidence = 0;  ///< Eq. (27), for the targets as given and without the noise weights' normaliser.
};

/// One weight's share of gamma, from its diagonal entry of A^-1. Summed, this is eq. (28).
EVINET_HOST_DEVICE inline double determined_share(double alpha, double posterior_variance) {
  return clamped(1 - alpha * posterior_variance, 0.0, 1.0);
}

/// Eq. (27). `log_prior_det` is the sum of ln alpha over free weights; `values` counts target values.
EVINET_HOST_DEVICE inline double log_evidence(const Evidence& at, Likelihood likelihood, double log_prior_det,
                                              double beta, double values) {
  const double noise = likelihood == Likelihood::gaussian ? values * std::log(beta / (2 * kPi)) / 2 : 0.0;
  return -at.penalty - beta * at.data_error + (log_prior_det - at.log_det) / 2 + noise;
}

/// What eq. (32) adds to eq. (27) for the posterior widths of ln alpha and, in regression, ln beta.
EVINET_HOST_DEVICE inline double hyperparameter_width(Likelihood likelihood, double gamma, double values) {
  return std::log(2 / gamma) / 2 + (likelihood == Likelihood::gaussian ? std::log(2 / (values - gamma)) / 2 : 0.0);
}

/// Eq. (30) for one group, whose weights' squares sum to `sum_of_squares` = 2 E_W.
EVINET_HOST_DEVICE inline double updated_alpha(double gamma, double sum_of_squares) {
  return sum_of_squares > 0 ? clamped(gamma / sum_of_squares, kMinAlpha, kMaxAlpha) : kMaxAlpha;
}

/// Eq. (31).
EVINET_HOST_DEVICE inline double updated_beta(double gamma, double data_error, double values) {
  return data_error > 0 ? clamped((values - gamma) / (2 * data_error), kMinBeta, kMaxBeta) : kMaxBeta;
}

/// Whether J^T J summed and factorised in float is good enough. `stiffness` is the largest ratio of a diagonal
/// entry to the ridge that is added to it. Float rounding moves eigenvalues by about 1e-7 of the largest entry,
/// which must stay below the ridge. A step only has to lead downhill; the evidence has to be right.
EVINET_HOST_DEVICE inline bool float_serves_step(double stiffness) { return stiffness < 1e7; }
EVINET_HOST_DEVICE inline bool float_serves_evidence(double stiffness) { return stiffness < 1e6; }

/// That stiffness allows for any curvature, but the data often hold every direction far more firmly than the ridge
/// does. Once A has been inverted, this may stand in for it: the largest over the weights, from each one's diagonal
/// entries of A and of A^-1. With the first factor, float moved the evidence by at most 0.16 nats in 5,000 cases from
/// real fits. The second term keeps the rounding of the outputs, about 1e-7, small beside the noise.
EVINET_HOST_DEVICE inline double measured_stiffness(double precision, double variance) {
  return larger(3 * precision * variance, 1e-5 * precision);
}

/// Vector exp and tanh swallow NaN and vector cos is wrong for huge arguments, so a weight past this bound counts
/// as an infinite error: a step to it is rejected, and a start from it has diverged.
EVINET_HOST_DEVICE inline bool sane_weight(double weight) { return std::fabs(weight) <= 1e4; }

}  // namespace evinet
