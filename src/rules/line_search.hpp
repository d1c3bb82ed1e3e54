#pragma once
#include "rules/portable.hpp"

namespace evinet {

/// Polak-Ribiere's share of the old direction in the new one, from g . g, g . g_old and g_old . g_old. It is never
/// negative, which restarts the method when it stalls. The direction also restarts after each update of the
/// precisions, after a line search that found nothing lower, and at the start of a budget.
EVINET_HOST_DEVICE inline double polak_ribiere(double new_new, double new_old, double old_old) {
  return old_old > 0 ? larger((new_new - new_old) / old_old, 0.0) : 0.0;
}

/// The first distance that a line search tries, as a length in weight space, when there is no previous one.
constexpr double kFirstStepLength = 0.1;

/// Golden section search along a descent direction, for a caller that evaluates the function:
///
///   for (GoldenSearch search(value_at_0, guess); !search.done();) search.report(f(search.trial()));
///
/// It first brackets a minimum, by growing or shrinking the guess in the golden ratio, and then narrows the bracket.
class GoldenSearch {
 public:
  GoldenSearch() = default;
  EVINET_HOST_DEVICE GoldenSearch(double value_at_zero, double guess) : best_value_(value_at_zero), trial_(guess) {}

  EVINET_HOST_DEVICE double trial() const { return trial_; }
  /// The lowest point seen; 0 if none was lower than the start.
  EVINET_HOST_DEVICE double best() const { return best_; }
  EVINET_HOST_DEVICE double best_value() const { return best_value_; }
  EVINET_HOST_DEVICE bool done() const {
    return evaluations_ >= kMaxEvaluations || (high_ > 0 && high_ - low_ < kRelativeWidth * best_);
  }

  /// Takes the function's value at trial(). NaN counts as higher than anything.
  EVINET_HOST_DEVICE void report(double value) {
    ++evaluations_;
    if (value < best_value_) {
      (trial_ > best_ ? low_ : high_) = best_;
      best_ = trial_;
      best_value_ = value;
    } else {
      (trial_ > best_ ? high_ : low_) = trial_;
    }
    if (high_ == 0) {
      trial_ = best_ + (best_ - low_) * (1 - kSection) / kSection;
    } else {
      trial_ = best_ + kSection * (high_ - best_ > best_ - low_ ? high_ - best_ : low_ - best_);
    }
  }

 private:
  static constexpr double kSection = 0.3819660112501051;  // 2 - the golden ratio
  static constexpr double kRelativeWidth = 0.05;
  static constexpr int kMaxEvaluations = 30;

  double low_ = 0;
  double best_ = 0;
  double high_ = 0;  // 0 until the minimum is bracketed.
  double best_value_ = 0;
  double trial_ = 0;
  int evaluations_ = 0;
};

}  // namespace evinet
