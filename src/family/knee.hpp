#pragma once
#include <cmath>

#include "rules/activation.hpp"

// A logarithmic link makes the inputs' effects multiply. Under gamma and negative_binomial it may instead have a knee
// K, above which they add: a scaled output u then gives the mean K softplus(u), so that eta = ln(K softplus(u)). A knee
// of 0 stands for none, and eta = u.
namespace evinet {

/// Below this u, ln softplus(u) is u to the last bit.
constexpr double kLeastBent = -40;

[[nodiscard]] inline double bent(double knee, double u) {
  return knee == 0 ? u : std::log(knee) + (u < kLeastBent ? u : std::log(softplus(u)));
}

/// d eta / du.
[[nodiscard]] inline double bend_slope(double knee, double u) {
  return knee == 0 || u < kLeastBent ? 1 : logistic(u) / softplus(u);
}

/// The u that gives `eta`.
[[nodiscard]] inline double unbent(double knee, double eta) {
  if (knee == 0) return eta;
  const double ratio = std::exp(eta) / knee;
  return eta - std::log(knee) < kLeastBent ? eta - std::log(knee) : ratio + std::log(-std::expm1(-ratio));
}

}  // namespace evinet
