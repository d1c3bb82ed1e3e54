#pragma once
#include <cmath>
#include <cstdint>

#include "rules/portable.hpp"

namespace evinet {

enum class Optimizer : std::uint8_t { levenberg_marquardt, conjugate_gradient };

/// The curvature C of E_D that the evidence uses. Levenberg-Marquardt steps always use Gauss-Newton.
struct Curvature {
  bool exact = false;  ///< The Hessian by the R-operator; otherwise Gauss-Newton.
  /// If positive, eigenvalues of beta C below this are raised to it. The exact Hessian needs one.
  double eigenvalue_floor = 0;
};

/// How to train. A step is one line search, or one linearisation and its damped trials.
struct Schedule {
  Optimizer optimizer = Optimizer::levenberg_marquardt;
  Curvature curvature;
  int warm_up = 10;         ///< Steps before the first update of the precisions.
  int update_every = 3;     ///< Steps between updates; 0 keeps all precisions as they start.
  bool update_beta = true;  ///< Ignored for classes.
  /// Converged once the watched value has stayed within `tolerance` nats for `patience` steps. That value is the log
  /// evidence at each update or, if nothing is updated, the objective S of eq. (21) at each step.
  double tolerance = 0.05;
  int patience = 6;
};

/// What training carries from one budget of steps to the next, beside the network itself.
struct TrainProgress {
  int steps = 0;
  int anchor_step = -1;  ///< When the watched value last left its band; negative before it was first seen.
  double anchor = 0;     ///< The middle of that band.
  double damping = 0;    ///< Levenberg-Marquardt's mu, in units of C; 0 before the first step.
};

enum class TrainStatus : std::uint8_t {
  converged,
  unfinished,  ///< The budget ran out; the evidence is valid and training can go on.
  diverged,    ///< The error or the evidence is not finite.
  stopped,     ///< The caller asked to stop; the evidence was not computed.
};

/// Whether the precisions are re-estimated before the step that `progress` has reached.
EVINET_HOST_DEVICE inline bool update_due(const Schedule& schedule, const TrainProgress& progress) {
  return schedule.update_every > 0 && progress.steps >= schedule.warm_up &&
         (progress.steps - schedule.warm_up) % schedule.update_every == 0;
}

/// Records the watched value, and says whether training has converged.
EVINET_HOST_DEVICE inline bool settled(const Schedule& schedule, TrainProgress& progress, double watched) {
  if (progress.anchor_step < 0 || !(std::fabs(watched - progress.anchor) < schedule.tolerance)) {
    progress.anchor = watched;
    progress.anchor_step = progress.steps;
  }
  return progress.steps - progress.anchor_step >= schedule.patience;
}

}  // namespace evinet
