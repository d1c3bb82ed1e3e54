#pragma once
#include "run/fitted.hpp"

namespace evinet {

/// What chains are fitted to where the targets are numbers: Gaussian sites, with precisions that follow the chains.
class ChainTargets {
 public:
  /// It starts from what `network` found on the first rows of `all`.
  ChainTargets(const TrainingSet& all, const MemberCandidate& network);

  /// The rows on which follow() needs outputs, given that `folded` of them are held out in turn.
  [[nodiscard]] int followed_rows(int folded) const { return guides_.empty() ? folded : all_.rows(); }
  /// `seen` has each row's outputs from a chain that was fitted to it, and `unseen` those of the first rows from one
  /// that was not. The guides move only if the chains `lead`. Returns the typical factor by which the precisions
  /// changed.
  double follow(const Matrix& seen, const Matrix& unseen, bool lead);
  /// Sets the targets and the noise weights.
  void fill(DataView& view) const;

  /// From a `few` chains' predictions of unseen rows to those of `all` together, given the variance `between` chains.
  /// Their mean is spared a part of the error, which their spread then shows.
  void allow_for_chains(const Matrix& between, double few, int all, MemberRows& unseen) const;

  /// The squared error of outputs on the first rows over that of the network's left-out ones, as a geometric mean.
  [[nodiscard]] double error_ratio(const Matrix& outputs) const;

 private:
  /// The mean product of two sets of residuals over their noise, over the rows of `b`.
  [[nodiscard]] double mean_product(const Matrix& a, const Matrix& b, int k) const;
  /// Multiplies the noise by `change`. With no outputs the guides stay.
  void renew(const Matrix& outputs, int k, double change);

  const TrainingSet& all_;
  Matrix left_out_;    ///< The network's, in standardised units.
  Matrix zero_, one_;  ///< Its chances of those exact values, which are a scatter that no chain can fit away.
  Matrix sites_, guides_;
  Matrix precisions_;
  std::vector<double> noise_;  ///< For each target, as a NoiseModel has it.
};

}  // namespace evinet
