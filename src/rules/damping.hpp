#pragma once
#include "rules/portable.hpp"

// Levenberg-Marquardt minimises F = E_D + sum(alpha w^2) / (2 beta), that is S / beta. A trial step d solves
//
//   (C + diag(alpha / beta + mu)) d = -grad F
//
// and is accepted if F falls. A failed factorisation is a rejected trial. Since mu is in the units of C, it keeps
// its meaning when beta is re-estimated.
namespace evinet {

/// Trials of one step. If all are rejected the weights stay, and the step still counts.
constexpr int kMaxTrials = 6;

/// mu for the first step, from the largest diagonal entry of C.
EVINET_HOST_DEVICE inline double initial_damping(double largest_diagonal) { return 1e-2 * largest_diagonal + 1e-12; }

/// The fall in F that the quadratic model predicts, from d . grad F and d . d.
EVINET_HOST_DEVICE inline double predicted_fall(double damping, double step_dot_gradient, double step_squared) {
  return (damping * step_squared - step_dot_gradient) / 2;
}

/// A predicted fall of S, in nats, that is lost in rounding. The step ends there without a trial, and mu relaxes as
/// if the model had been right.
EVINET_HOST_DEVICE inline bool negligible_fall(double nats) { return nats < 1e-7; }

/// Nielsen's rule, from the ratio of the actual to the predicted fall.
EVINET_HOST_DEVICE inline double damping_after_accepted(double damping, double gain_ratio) {
  const double excess = 2 * gain_ratio - 1;
  return larger(damping * larger(0.2, 1 - excess * excess * excess), 1e-20);
}

/// `trial` counts from 0.
EVINET_HOST_DEVICE inline double damping_after_rejected(double damping, int trial) {
  return smaller(damping * (3 << trial), 1e20);
}

}  // namespace evinet
