#pragma once
#include <span>
#include <vector>

#include "base/matrix.hpp"

namespace evinet {

// Tuned on tables.
/// Draws' left-out scores are real, and other members' flatter them. So draws keep their share unless it costs this
/// much log likelihood for each value. Against a constant number, which nothing flatters, they must gain some nats in
/// all.
constexpr double kDrawsAllowance = 0.01;
constexpr double kDrawsMargin = 1.5;
constexpr double kLeastDrawsShare = 0.1;
/// Other members with less than this between them are left out.
constexpr double kLeastOthersShare = 0.05;

/// The share that draws get, where stacking gives them `share` and so gains `nats` on so many values.
[[nodiscard]] inline double share_of_draws(double share, double nats, int values, bool against_a_constant) {
  if (share < kLeastDrawsShare || !(nats > (against_a_constant ? kDrawsMargin : -kDrawsAllowance * values))) return 0;
  return share > 1 - kLeastOthersShare ? 1 : share;
}

/// The errors of several predictors on rows that they did not see. It finds the shares s that minimise
///
///   trust / 2 sum over targets of ln E(s)  +  sum of s ln(s / prior),
///
/// where E is the sum of the squared errors of the shared mean. So a predictor loses its share only as far as the rows
/// show that it spoils the mean. Such errors flatter whatever was chosen by them, so the trust grows only with the
/// root of the rows.
class Stack {
 public:
  /// Each list has `rows` errors for one target after another.
  Stack(std::span<const std::vector<double>> errors, int rows);

  /// They sum to 1. A prior of 0 gets no share.
  [[nodiscard]] std::vector<double> shares(std::vector<double> priors) const;
  /// The mean over targets of ln E.
  [[nodiscard]] double log_error(std::span<const double> shares) const;

 private:
  [[nodiscard]] double cost(std::span<const double> shares, std::span<const double> priors) const;

  std::vector<Matrix> products_;  ///< Of the errors, for each target that has any.
  double trust_;
};

}  // namespace evinet
