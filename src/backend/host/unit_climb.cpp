#include "backend/host/unit_climb.hpp"

#include <cmath>
#include <limits>

#include "backend/host/laplace.hpp"
#include "base/dot.hpp"

namespace evinet::host {
namespace {

constexpr double kSufficientRise = 1e-4;  // Armijo's constant.
constexpr double kBacktrack = 0.3;
constexpr double kShortestDistance = 1e-4;
constexpr double kNegligibleRise = 1e-3;  // Relative to 1 + |value|.

void add_scaled(std::vector<double>& sum, double scale, const std::vector<double>& term) {
  for (int i = 0; i < sum.size(); ++i) sum[i] += scale * term[i];
}

}  // namespace

UnitResult UnitClimb::score(const UnitDerivatives& at_trial) const {
  UnitResult result{trial_, at_trial.factors, -std::numeric_limits<double>::infinity(),
                    std::vector<double>(trial_.size(), 0.0)};
  if (!(at_trial.factors.s > 0) || !all_sane(trial_)) return result;
  const UnitObjective& objective = job_->objective;
  const UnitScore score = unit_score(objective, at_trial.factors);
  result.value = score.value;
  for (int i = 0; i < trial_.size(); ++i) {
    const double alpha = i + 1 < trial_.size() ? objective.input_alpha : objective.bias_alpha;
    result.value -= alpha * square(trial_[i]) / 2;
    result.gradient[i] = score.by_s * at_trial.s_by_theta[i] + score.by_q * at_trial.q_by_theta[i] - alpha * trial_[i];
  }
  return result;
}

void UnitClimb::remember(const UnitResult& next) {
  Pair pair{next.theta, best_.gradient, 0};
  add_scaled(pair.step, -1, best_.theta);
  add_scaled(pair.gradient_fall, -1, next.gradient);
  pair.product = dot(pair.step, pair.gradient_fall);
  if (pair.product > 0) pairs_.push_back(std::move(pair));
}

void UnitClimb::choose_direction() {
  direction_ = best_.gradient;
  std::vector<double> shares(pairs_.size());
  for (auto k = std::ssize(pairs_) - 1; k >= 0; --k) {
    shares[k] = dot(pairs_[k].step, direction_) / pairs_[k].product;
    add_scaled(direction_, -shares[k], pairs_[k].gradient_fall);
  }
  // With no curvature known, the first trial is a step of length 1/2.
  const double scale = pairs_.empty()
                           ? 0.5 / (std::sqrt(dot(direction_, direction_)) + 1e-300)
                           : pairs_.back().product / dot(pairs_.back().gradient_fall, pairs_.back().gradient_fall);
  for (double& entry : direction_) entry *= scale;
  for (int k = 0; k < pairs_.size(); ++k) {
    add_scaled(direction_, shares[k] - dot(pairs_[k].gradient_fall, direction_) / pairs_[k].product, pairs_[k].step);
  }
  distance_ = 1;
}

void UnitClimb::report(const UnitDerivatives& at_trial) {
  UnitResult next = score(at_trial);
  const bool first = best_.theta.empty();
  if (first || next.value > best_.value + kSufficientRise * distance_ * dot(direction_, best_.gradient)) {
    if (!first) {
      remember(next);
      ++steps_;
      done_ = steps_ > 2 && next.value - best_.value < kNegligibleRise * (1 + std::abs(next.value));
    }
    best_ = std::move(next);
    done_ = done_ || steps_ >= job_->budget || !std::isfinite(best_.value);
    if (!done_) choose_direction();
  } else {
    distance_ *= kBacktrack;
    done_ = distance_ < kShortestDistance;
  }
  if (done_) return;
  trial_ = best_.theta;
  add_scaled(trial_, distance_, direction_);
}

}  // namespace evinet::host
