#include "backend/host/trainer.hpp"

#include <algorithm>

#include "backend/host/engine.hpp"

namespace evinet::host {
namespace {

Network starting_network(const TrainJob& job) {
  Network network = job.network;
  if (network.weights.empty()) network.weights = random_weights(network, job.seed, job.input_scale);
  return network;
}

/// The trainee of rules/course.hpp, and what serves its requests. A held weight has no prior and no gradient, so it
/// never moves.
class Trainer {
 public:
  Trainer(Team team, const TrainJob& job, const Control& control)
      : job_(job),
        network_(starting_network(job)),
        size_(static_cast<int>(network_.weights.size())),
        engine_(team, job.data, network_, control) {
    for (auto* vector : {&alphas_, &damped_ridge_, &old_gradient_, &direction_, &trial_}) vector->resize(size_);
    read_precisions();
  }

  TrainResult run(const Control& control) {
    Course course = begin_course(job_);
    try {
      int polled_step = -1;
      for (steer(course, *this); course.phase != Phase::done; steer(course, *this)) {
        const bool new_step = std::exchange(polled_step, course.progress.steps) != course.progress.steps;
        if (new_step && course.phase != Phase::finish && control.stopped()) break;
        serve(course.request, course.progress.damping);
      }
    } catch (const Engine::Stopped&) {  // NOLINT(bugprone-empty-catch): a course that is not done was stopped.
    }
    return result_of(course, std::move(network_), laplace_ ? laplace_->evidence : Evidence{});
  }

  template <class Visit>
  void each(Visit visit) const {
    for (int i = 0; i < size_; ++i) visit(i);
  }
  template <class Term>
  [[nodiscard]] double sum(Term term) const {
    double total = 0;
    each([&](int i) { total += term(i); });
    return total;
  }
  template <class Term>
  [[nodiscard]] double largest(Term term) const {
    double most = 0;
    each([&](int i) { most = std::max(most, term(i)); });
    return most;
  }

  double& weight(int i) { return network_.weights[i]; }
  double& trial(int i) { return trial_[i]; }
  double& direction(int i) { return direction_[i]; }
  double& old_gradient(int i) { return old_gradient_[i]; }
  [[nodiscard]] double alpha(int i) const { return alphas_[i]; }
  [[nodiscard]] double ridge(int i) const { return ridge_[i]; }
  [[nodiscard]] double gradient(int i) const {
    return last_pass_->gradient[i] + (network_.held(i) ? 0 : ridge_[i] * network_.weights[i]);
  }
  [[nodiscard]] double diagonal(int i) const { return linear_.curvature(i, i); }

  [[nodiscard]] const Schedule& schedule() const { return job_.schedule; }
  [[nodiscard]] double beta() const { return network_.beta; }
  [[nodiscard]] double error() const { return last_pass_->error; }
  [[nodiscard]] double trial_error() const { return at_trial_.error; }
  [[nodiscard]] bool solved() const { return solved_; }
  [[nodiscard]] double log_evidence() const { return laplace_->evidence.log_evidence; }
  [[nodiscard]] double stiffness() const { return engine_.stiffness(linear_); }

  void update_precisions() {
    host::update_precisions(network_, job_.schedule, job_.data, *laplace_);
    read_precisions();
  }

 private:
  void read_precisions() {
    fill_ridge(network_, ridge_);
    each([&](int i) { alphas_[i] = network_.held(i) ? 0 : network_.precisions[network_.group(i)].alpha; });
  }

  void serve(Request request, double damping) {
    const auto pass_into = [&](Sums& sums, Pass pass) {
      engine_.sum(pass, request.arithmetic, network_.weights, sums);
      last_pass_ = &sums;
    };
    switch (request.need) {
      case Need::trial_error:
        return engine_.sum(Pass::error, request.arithmetic, trial_, at_trial_);
      case Need::gradient:
        return pass_into(other_, Pass::gradient);
      case Need::gauss_newton:
        return pass_into(linear_, Pass::gauss_newton);
      case Need::hessian:
        return pass_into(other_, Pass::hessian);
      case Need::evidence:
        laplace_ = engine_.laplace(*last_pass_, job_.schedule.curvature, request.arithmetic);
        solved_ = laplace_.has_value();
        return;
      case Need::step:
        each([&](int i) {
          damped_ridge_[i] = ridge_[i] + damping;
          direction_[i] = -gradient(i);
        });
        solved_ = engine_.kernels().solve(request.arithmetic, linear_.curvature, damped_ridge_, direction_);
        return;
      case Need::nothing:
        return;
    }
  }

  const TrainJob& job_;
  Network network_;
  int size_;
  Engine engine_;

  Sums linear_;  // The last Gauss-Newton pass, which foretells the stiffness of the next.
  Sums other_;
  Sums at_trial_;
  const Sums* last_pass_ = &linear_;  // At the weights.
  std::optional<Laplace> laplace_;
  bool solved_ = false;
  std::vector<double> alphas_, ridge_, damped_ridge_, old_gradient_, direction_, trial_;
};

}  // namespace

TrainResult train(Team team, const TrainJob& job, const Control& control) {
  return Trainer(team, job, control).run(control);
}

}  // namespace evinet::host
