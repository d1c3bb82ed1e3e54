#include "backend/host/trainer.hpp"

#include <algorithm>
#include <cmath>

#include "backend/host/engine.hpp"
#include "base/dot.hpp"
#include "rules/damping.hpp"
#include "rules/line_search.hpp"

namespace evinet::host {
namespace {

/// Minimises F = S / beta (see rules/damping.hpp), re-estimating the precisions on schedule.
class Trainer {
 public:
  Trainer(std::span<const std::unique_ptr<Kernels>> team, const TrainJob& job)
      : job_(job), network_(starting_network(job)), progress_(job.progress), engine_(team, job.data, network_) {
    fill_ridge(network_, ridge_);
  }

  TrainResult run(const Control& control) {
    engine_.obey(control);
    try {
      return take_steps(control);
    } catch (const Engine::Stopped&) {
      return stopped();
    }
  }

 private:
  TrainResult stopped() { return {std::move(network_), progress_, {}, TrainStatus::stopped}; }

  TrainResult take_steps(const Control& control) {
    const Schedule& schedule = job_.schedule;
    const bool updates = updates_precisions(network_, schedule, job_.data.likelihood);
    for (const int end = progress_.steps + job_.budget; progress_.steps < end; ++progress_.steps) {
      if (control.stopped()) return stopped();
      if (updates && update_due(schedule, progress_)) {
        const auto laplace = laplace_here();
        if (!laplace || settled(schedule, progress_, laplace->evidence.log_evidence)) {
          return finish(laplace, TrainStatus::converged);
        }
        update_precisions(network_, schedule, job_.data, *laplace);
        fill_ridge(network_, ridge_);
        old_gradient_.clear();
      }
      const double value = schedule.optimizer == Optimizer::levenberg_marquardt ? damped_step() : conjugate_step();
      if (!std::isfinite(value)) return finish(std::nullopt, TrainStatus::diverged);
      if (!updates && settled(schedule, progress_, network_.beta * value)) {
        ++progress_.steps;
        return finish(laplace_here(), TrainStatus::converged);
      }
    }
    return finish(laplace_here(), TrainStatus::unfinished);
  }

  TrainResult finish(const std::optional<Laplace>& laplace, TrainStatus status) {
    if (!laplace) return {std::move(network_), progress_, {}, TrainStatus::diverged};
    return {std::move(network_), progress_, laplace->evidence, status};
  }

  /// Of the last curvature, with this much damping. See rules/evidence.hpp.
  [[nodiscard]] double stiffness(double damping) const {
    double largest = 0;
    for (int i = 0; i < linear_.curvature.rows; ++i) {
      largest = std::max(largest, linear_.curvature(i, i) / (ridge_[i] + damping));
    }
    return largest;
  }

  [[nodiscard]] bool float_step(double damping) const {
    return (measured_stiffness_ && float_serves_step(*measured_stiffness_)) || float_serves_step(stiffness(damping));
  }

  /// Until it has been measured, float is worth a try.
  [[nodiscard]] bool float_evidence() const {
    return float_serves_evidence(measured_stiffness_.value_or(0)) || float_serves_evidence(stiffness(0));
  }

  /// Makes `linear_` the Gauss-Newton pass at the current weights, in float if `serves` allows. The last curvature
  /// foretells the stiffness, so that a pass is seldom made twice.
  template <class Serves>
  void linearise(Serves serves) {
    if (linear_current_ && (arithmetic_ == Arithmetic::precise || serves())) return;
    arithmetic_ = serves() ? Arithmetic::single : Arithmetic::precise;
    engine_.sum(Pass::gauss_newton, arithmetic_, network_.weights, linear_);
    linear_current_ = true;
    linearise(serves);
  }

  std::optional<Laplace> laplace_here() {
    const Curvature& curvature = job_.schedule.curvature;
    if (curvature.exact) {
      engine_.sum(Pass::hessian, Arithmetic::precise, network_.weights, scratch_);
      return engine_.laplace(scratch_, curvature, Arithmetic::precise);
    }
    linearise([&] { return float_evidence(); });
    auto laplace = engine_.laplace(linear_, curvature, arithmetic_);
    measured_stiffness_ = laplace ? engine_.stiffness(linear_) : HUGE_VAL;
    return arithmetic_ == Arithmetic::single && !float_evidence() ? laplace_here() : laplace;
  }

  [[nodiscard]] double objective(double data_error, const std::vector<double>& weights) const {
    return data_error + prior_penalty(network_, weights) / network_.beta;
  }

  void set_gradient(const Sums& sums) {
    gradient_ = sums.gradient;
    for (int i = 0; i < gradient_.size(); ++i) gradient_[i] += network_.held(i) ? 0 : ridge_[i] * network_.weights[i];
  }

  void place_trial(double distance) {
    trial_.resize(direction_.size());
    for (int i = 0; i < trial_.size(); ++i) trial_[i] = network_.weights[i] + distance * direction_[i];
  }

  double objective_along(double distance, Arithmetic arithmetic) {
    place_trial(distance);
    engine_.sum(Pass::error, arithmetic, trial_, scratch_);
    return objective(scratch_.error, trial_);
  }

  void accept_trial() {
    network_.weights.swap(trial_);
    linear_current_ = false;
  }

  /// One Levenberg-Marquardt step. Returns F after it.
  double damped_step() {
    double& damping = progress_.damping;
    linearise([&] { return damping == 0 || float_step(damping); });
    const double value = objective(linear_.error, network_.weights);
    if (!std::isfinite(value)) return value;
    if (damping == 0) {
      double largest = 0;
      for (int i = 0; i < ridge_.size(); ++i) largest = std::max(largest, linear_.curvature(i, i));
      damping = initial_damping(largest);
    }
    set_gradient(linear_);
    const auto solver = float_step(damping) ? Arithmetic::single : Arithmetic::precise;

    for (int trial = 0; trial < kMaxTrials; ++trial) {
      damped_ridge_.resize(ridge_.size());
      direction_.resize(ridge_.size());
      for (int i = 0; i < ridge_.size(); ++i) {
        damped_ridge_[i] = ridge_[i] + damping;
        direction_[i] = -gradient_[i];
      }
      if (engine_.kernels().solve(solver, linear_.curvature, damped_ridge_, direction_)) {
        const double predicted = predicted_fall(damping, dot(direction_, gradient_), dot(direction_, direction_));
        if (negligible_fall(network_.beta * predicted)) {
          damping = damping_after_accepted(damping, 1);
          return value;
        }
        const double trial_value = objective_along(1, arithmetic_);
        if (trial_value < value) {
          damping = damping_after_accepted(damping, (value - trial_value) / predicted);
          accept_trial();
          return trial_value;
        }
      }
      damping = damping_after_rejected(damping, trial);
    }
    return value;
  }

  /// One Polak-Ribiere step with a golden section search. Returns F after it.
  double conjugate_step() {
    engine_.sum(Pass::gradient, Arithmetic::single, network_.weights, scratch_);
    const double value = objective(scratch_.error, network_.weights);
    if (!std::isfinite(value)) return value;
    set_gradient(scratch_);

    const double share = old_gradient_.empty() ? 0.0
                                               : polak_ribiere(dot(gradient_, gradient_), dot(gradient_, old_gradient_),
                                                               dot(old_gradient_, old_gradient_));
    direction_.resize(gradient_.size());
    const auto turn = [&](double old_share) {
      for (int i = 0; i < direction_.size(); ++i) direction_[i] = old_share * direction_[i] - gradient_[i];
    };
    turn(share);
    if (dot(direction_, gradient_) >= 0) turn(0);
    old_gradient_ = gradient_;
    const double length = std::sqrt(dot(direction_, direction_));
    if (length == 0) return value;

    GoldenSearch search(value, step_length_ / length);
    while (!search.done()) search.report(objective_along(search.trial(), Arithmetic::single));
    if (search.best() == 0) {
      old_gradient_.clear();
      return value;
    }
    step_length_ = search.best() * length;
    place_trial(search.best());
    accept_trial();
    return search.best_value();
  }

  const TrainJob& job_;
  Network network_;
  TrainProgress progress_;
  Engine engine_;

  Sums linear_;  // The last Gauss-Newton pass.
  bool linear_current_ = false;
  Arithmetic arithmetic_ = Arithmetic::single;  // Of that pass.
  std::optional<double> measured_stiffness_;    // At the last evidence.
  Sums scratch_;
  std::vector<double> ridge_, damped_ridge_, gradient_, old_gradient_, direction_, trial_;
  double step_length_ = kFirstStepLength;
};

}  // namespace

TrainResult train(std::span<const std::unique_ptr<Kernels>> team, const TrainJob& job, const Control& control) {
  return Trainer(team, job).run(control);
}

}  // namespace evinet::host
