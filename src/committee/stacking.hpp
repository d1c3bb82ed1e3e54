#pragma once
#include <span>
#include <vector>

#include "base/matrix.hpp"

namespace evinet {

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
