#pragma once
#include <optional>

#include "ask/posterior.hpp"

namespace evinet {

/// Functions drawn from a model's posterior. They can be evaluated anywhere, and by any number of threads.
class FunctionDraws {
 public:
  /// A kernel's draws are exact at up to `most_pivots` rows of `support`, and between those take their expected values.
  FunctionDraws(const Encoding& encoding, Predictors predictors, const QueryRows& support, int most_pivots, int count,
                std::uint64_t seed);

  /// Rows by draws: the mean of each numeric target, or the probability of each class. Of two classes, the second's.
  [[nodiscard]] std::vector<Eigen::MatrixXd> at(const QueryRows& query) const;

  /// For each member, the draws that come from it.
  [[nodiscard]] const std::vector<std::vector<int>>& draws_of(int output) const { return picks_[output]; }

 private:
  /// A member's errors are its tangents times `weights`, plus its kernel at the pivots times `pivot_weights`.
  struct Errors {
    Eigen::MatrixXd weights, pivot_weights;
    Doubt pivots;
  };

  [[nodiscard]] std::vector<Eigen::MatrixXd> numbers_from(const std::vector<std::vector<Belief>>& beliefs) const;
  [[nodiscard]] std::vector<Eigen::MatrixXd> classes_at(const QueryRows& query) const;

  const Encoding& encoding_;
  Predictors predictors_;
  int count_;
  std::optional<Posterior> posterior_;                ///< For numbers.
  std::vector<std::vector<std::vector<int>>> picks_;  ///< For each output. Classes have one for all.
  std::vector<std::vector<Errors>> errors_;           ///< Likewise, and then for each member.
};

}  // namespace evinet
