#pragma once
#include <span>
#include <vector>

#include "backend/host/kernels.hpp"

namespace evinet::host {

/// BFGS with backtracking on one candidate unit, for a caller that makes the passes over rows. Many can therefore
/// advance in lockstep:
///
///   for (UnitClimb climb(job); !climb.done();) climb.report(unit_derivatives(..., climb.trial()));
class UnitClimb {
 public:
  /// The job must outlive the climb.
  explicit UnitClimb(const UnitJob& job) : job_(&job), trial_(job.theta) {}

  [[nodiscard]] bool done() const { return done_; }
  [[nodiscard]] std::span<const double> trial() const { return trial_; }
  void report(const UnitDerivatives& at_trial);
  /// The best point so far, once one has been reported.
  [[nodiscard]] const UnitResult& result() const { return best_; }

 private:
  struct Pair {
    std::vector<double> step;
    std::vector<double> gradient_fall;
    double product;
  };

  [[nodiscard]] UnitResult score(const UnitDerivatives& at_trial) const;
  void remember(const UnitResult& next);
  void choose_direction();

  const UnitJob* job_;
  std::vector<double> trial_;
  UnitResult best_;
  std::vector<Pair> pairs_;  // The inverse Hessian, as all the updates made to it: linear in the number of inputs.
  std::vector<double> direction_;
  double distance_ = 1;
  int steps_ = 0;
  bool done_ = false;
};

}  // namespace evinet::host
