#pragma once
#include <cmath>
#include <cstdint>

#include "rules/damping.hpp"
#include "rules/evidence.hpp"
#include "rules/line_search.hpp"
#include "rules/schedule.hpp"

// The course of one network's training, for every back end. It minimises F = S / beta (see rules/damping.hpp) and
// re-estimates the precisions on schedule. It makes no pass over rows and no factorisation itself, but asks for them:
//
//   for (steer(course, trainee); course.phase != Phase::done; steer(course, trainee)) serve(course.request);
//
// So the host serves one network at a time, and a GPU serves at once all networks that ask for the same.
namespace evinet {

/// Work may always be done in double; `single` allows float.
enum class Arithmetic : std::uint8_t { single, precise };

enum class Need : std::uint8_t {
  trial_error,   ///< E_D at the trial weights.
  gradient,      ///< E_D and its gradient at the weights.
  gauss_newton,  ///< Those, and the Gauss-Newton curvature.
  hessian,       ///< Those, and the exact Hessian.
  evidence,      ///< The Laplace approximation from the last curvature.
  step,          ///< The direction that solves the damped system of rules/damping.hpp.
  nothing,       ///< The course has not begun, or has ended.
};

struct Request {
  Need need = Need::nothing;
  Arithmetic arithmetic = Arithmetic::precise;
  bool operator==(const Request&) const = default;
};

enum class Phase : std::uint8_t {
  between_steps,
  update,  ///< Finding the evidence, to re-estimate the precisions.
  step,
  finish,  ///< Finding the evidence at the final weights.
  done,
};

/// Where a training stands. The back end sets the first four fields, and reads the next three.
struct Course {
  TrainProgress progress;
  int end_step = 0;
  bool updates = false;  ///< Whether the schedule re-estimates anything.
  bool float_allowed = true;

  Request request;
  Phase phase = Phase::between_steps;
  TrainStatus status = TrainStatus::unfinished;

  bool curved = false;      ///< Whether there has been a Gauss-Newton curvature.
  bool linearised = false;  ///< Whether it is that of the current weights.
  Arithmetic linear_arithmetic = Arithmetic::single;
  Arithmetic solver = Arithmetic::single;
  bool conjugate = false;  ///< Whether the last gradient and direction count.
  int trial = 0;
  double measured_stiffness = -1;  ///< At the last evidence; negative before the first.
  double value = 0;                ///< F at the start of the step.
  double trial_penalty = 0;        ///< The prior's part of F at the trial weights.
  double predicted = 0;            ///< The fall in F that the damped step promises.
  double direction_length = 0;
  double step_length = kFirstStepLength;
  GoldenSearch search;
};

/// Moves a course on. A `Trainee` holds the network and what was last served:
///
///   each(f), sum(f), largest(f)    call f(i) for every weight i; largest is at least 0
///   weight(i), trial(i), direction(i), old_gradient(i)    references; the last two start at 0
///   alpha(i), ridge(i), gradient(i), diagonal(i)    the gradient is F's, and the diagonal the curvature's
///   schedule(), beta(), error(), trial_error()
///   solved()                       whether the last evidence or step succeeded
///   log_evidence(), stiffness()    of that evidence; see measured_stiffness
///   update_precisions()
///
/// On a GPU each thread of a block moves its own copy of the course. All get the same sums, so all take the same turns.
template <class Trainee>
class Steering {
 public:
  EVINET_HOST_DEVICE Steering(Course& course, Trainee& trainee) : course_(course), trainee_(trainee) {}

  /// Takes in what was served, and goes on to the next request.
  EVINET_HOST_DEVICE void advance() {
    const Request served = course_.request;
    course_.request = {};
    take(served);
    if (course_.request.need != Need::nothing) return;
    if (course_.phase == Phase::between_steps) choose_phase();
    if (course_.phase == Phase::step) return begin_step();
    if (course_.phase != Phase::done) begin_evidence();
  }

 private:
  EVINET_HOST_DEVICE void take(Request served) {
    switch (served.need) {
      case Need::trial_error: {
        const double value = trainee_.trial_error() + course_.trial_penalty;
        return damped() ? judge_damped_trial(value) : search_on(value);
      }
      case Need::gradient:
        return begin_line_search();
      case Need::gauss_newton:
        course_.curved = course_.linearised = true;
        course_.linear_arithmetic = served.arithmetic;
        return;
      case Need::hessian:
        return ask(Need::evidence, Arithmetic::precise);
      case Need::evidence:
        return take_evidence();
      case Need::step:
        return try_damped_step();
      case Need::nothing:
        return;
    }
  }

  EVINET_HOST_DEVICE void ask(Need need, Arithmetic arithmetic) {
    course_.request = {need, course_.float_allowed ? arithmetic : Arithmetic::precise};
    if (need == Need::gradient || need == Need::hessian) course_.linearised = false;  // They may take its place.
  }

  EVINET_HOST_DEVICE void end(TrainStatus status) {
    course_.phase = Phase::done;
    course_.status = status;
  }

  EVINET_HOST_DEVICE void choose_phase() {
    const bool update = course_.updates && update_due(trainee_.schedule(), course_.progress);
    course_.phase = course_.progress.steps >= course_.end_step ? Phase::finish : update ? Phase::update : Phase::step;
  }

  /// `value` is F after the step.
  EVINET_HOST_DEVICE void end_step(double value) {
    if (!std::isfinite(value)) return end(TrainStatus::diverged);
    course_.phase = Phase::between_steps;
    if (!course_.updates && settled(trainee_.schedule(), course_.progress, trainee_.beta() * value)) {
      course_.phase = Phase::finish;
      course_.status = TrainStatus::converged;
    }
    ++course_.progress.steps;
  }

  // Float or double. The last curvature foretells the stiffness of the next, so that a pass is seldom made twice.

  [[nodiscard]] EVINET_HOST_DEVICE double stiffness(double damping) const {
    if (!course_.curved) return 0;
    return trainee_.largest([&](int i) { return trainee_.diagonal(i) / (trainee_.ridge(i) + damping); });
  }

  [[nodiscard]] EVINET_HOST_DEVICE bool float_step() const {
    const double measured = course_.measured_stiffness;
    return (measured >= 0 && float_serves_step(measured)) || float_serves_step(stiffness(course_.progress.damping));
  }

  /// Until it has been measured, float is worth a try.
  [[nodiscard]] EVINET_HOST_DEVICE bool float_evidence() const {
    return float_serves_evidence(course_.measured_stiffness) || float_serves_evidence(stiffness(0));
  }

  /// Whether the Gauss-Newton curvature is there, and precise enough. If not, it is asked for.
  template <class FloatServes>
  EVINET_HOST_DEVICE bool has_curvature(FloatServes float_serves) {
    if (course_.linearised && course_.linear_arithmetic == Arithmetic::precise) return true;
    const bool single = float_serves();
    if (course_.linearised && single) return true;
    ask(Need::gauss_newton, single ? Arithmetic::single : Arithmetic::precise);
    return false;
  }

  // The evidence.

  EVINET_HOST_DEVICE void begin_evidence() {
    if (trainee_.schedule().curvature.exact) return ask(Need::hessian, Arithmetic::precise);
    if (has_curvature([&] { return float_evidence(); })) ask(Need::evidence, course_.linear_arithmetic);
  }

  EVINET_HOST_DEVICE void take_evidence() {
    if (!trainee_.schedule().curvature.exact) {
      course_.measured_stiffness = trainee_.solved() ? trainee_.stiffness() : HUGE_VAL;
      if (course_.linear_arithmetic == Arithmetic::single && !float_evidence()) return;  // Again, in double.
    }
    if (!trainee_.solved()) return end(TrainStatus::diverged);
    if (course_.phase == Phase::finish) return end(course_.status);
    if (settled(trainee_.schedule(), course_.progress, trainee_.log_evidence())) return end(TrainStatus::converged);
    trainee_.update_precisions();
    course_.conjugate = false;
    course_.phase = Phase::step;
  }

  // What both kinds of step share.

  [[nodiscard]] EVINET_HOST_DEVICE bool damped() const {
    return trainee_.schedule().optimizer == Optimizer::levenberg_marquardt;
  }

  /// The prior's part of F at the weights `weight_of(i)`, which is infinite if one is not sane.
  template <class WeightOf>
  [[nodiscard]] EVINET_HOST_DEVICE double penalty(WeightOf weight_of) const {
    const double twice = trainee_.sum([&](int i) {
      const double weight = weight_of(i);
      return sane_weight(weight) ? trainee_.alpha(i) * square(weight) : HUGE_VAL;
    });
    return twice / 2 / trainee_.beta();
  }

  /// Sets F at the weights from the last pass there, and ends the course if it is not finite.
  EVINET_HOST_DEVICE bool has_value() {
    course_.value = trainee_.error() + penalty([&](int i) { return trainee_.weight(i); });
    if (!std::isfinite(course_.value)) end(TrainStatus::diverged);
    return course_.phase != Phase::done;
  }

  EVINET_HOST_DEVICE void ask_trial(double distance, Arithmetic arithmetic) {
    course_.trial_penalty =
        penalty([&](int i) { return trainee_.trial(i) = trainee_.weight(i) + distance * trainee_.direction(i); });
    ask(Need::trial_error, arithmetic);
  }

  EVINET_HOST_DEVICE void move(double distance) {
    trainee_.each([&](int i) { trainee_.weight(i) += distance * trainee_.direction(i); });
    course_.linearised = false;
  }

  [[nodiscard]] EVINET_HOST_DEVICE double slope_along_direction() const {
    return trainee_.sum([&](int i) { return trainee_.direction(i) * trainee_.gradient(i); });
  }

  [[nodiscard]] EVINET_HOST_DEVICE double direction_squared() const {
    return trainee_.sum([&](int i) { return square(trainee_.direction(i)); });
  }

  EVINET_HOST_DEVICE void begin_step() {
    if (!damped()) return ask(Need::gradient, Arithmetic::single);
    double& damping = course_.progress.damping;
    if (!has_curvature([&] { return damping == 0 || float_step(); }) || !has_value()) return;
    if (damping == 0) damping = initial_damping(trainee_.largest([&](int i) { return trainee_.diagonal(i); }));
    course_.solver = float_step() ? Arithmetic::single : Arithmetic::precise;
    course_.trial = 0;
    ask(Need::step, course_.solver);
  }

  // Levenberg-Marquardt.

  EVINET_HOST_DEVICE void try_damped_step() {
    if (!trainee_.solved()) return reject_damped_trial();
    double& damping = course_.progress.damping;
    const double slope = slope_along_direction();
    course_.predicted = predicted_fall(damping, slope, direction_squared());
    if (!negligible_fall(trainee_.beta() * course_.predicted)) return ask_trial(1, course_.linear_arithmetic);
    damping = damping_after_accepted(damping, 1);
    end_step(course_.value);
  }

  EVINET_HOST_DEVICE void judge_damped_trial(double value) {
    if (!(value < course_.value)) return reject_damped_trial();
    double& damping = course_.progress.damping;
    damping = damping_after_accepted(damping, (course_.value - value) / course_.predicted);
    move(1);
    end_step(value);
  }

  EVINET_HOST_DEVICE void reject_damped_trial() {
    course_.progress.damping = damping_after_rejected(course_.progress.damping, course_.trial);
    if (++course_.trial == kMaxTrials) return end_step(course_.value);
    ask(Need::step, course_.solver);
  }

  // Polak-Ribiere, with a golden section search.

  EVINET_HOST_DEVICE void turn(double old_share) {
    trainee_.each([&](int i) {
      trainee_.old_gradient(i) = trainee_.gradient(i);
      trainee_.direction(i) = old_share * trainee_.direction(i) - trainee_.old_gradient(i);
    });
  }

  [[nodiscard]] EVINET_HOST_DEVICE double old_share() const {
    if (!course_.conjugate) return 0;
    const double new_new = trainee_.sum([&](int i) { return square(trainee_.gradient(i)); });
    const double new_old = trainee_.sum([&](int i) { return trainee_.gradient(i) * trainee_.old_gradient(i); });
    return polak_ribiere(new_new, new_old, trainee_.sum([&](int i) { return square(trainee_.old_gradient(i)); }));
  }

  EVINET_HOST_DEVICE void begin_line_search() {
    if (!has_value()) return;
    turn(old_share());
    if (slope_along_direction() >= 0) turn(0);
    course_.conjugate = true;
    course_.direction_length = std::sqrt(direction_squared());
    if (course_.direction_length == 0) return end_step(course_.value);
    course_.search = GoldenSearch(course_.value, course_.step_length / course_.direction_length);
    ask_trial(course_.search.trial(), Arithmetic::single);
  }

  EVINET_HOST_DEVICE void search_on(double value) {
    GoldenSearch& search = course_.search;
    search.report(value);
    if (!search.done()) return ask_trial(search.trial(), Arithmetic::single);
    if (search.best() == 0) {
      course_.conjugate = false;
    } else {
      course_.step_length = search.best() * course_.direction_length;
      move(search.best());
    }
    end_step(search.best_value());
  }

  Course& course_;
  Trainee& trainee_;
};

template <class Trainee>
EVINET_HOST_DEVICE void steer(Course& course, Trainee& trainee) {
  Steering<Trainee>(course, trainee).advance();
}

}  // namespace evinet
