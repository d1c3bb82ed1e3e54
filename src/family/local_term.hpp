#pragma once
#include <vector>

#include "base/matrix.hpp"
#include "family/neighbours.hpp"

// The local term predicts a row's standardised residual from those of the nearest training rows. With q_j the squared
// distance of neighbour j, and q the largest of these, the neighbours have two sets of weights:
//
//   near:  w_j = closeness(q_j) - closeness(q)
//   same:  w_j = count_j (sameness(q_j) - sameness(q))
//
// Each set in turn is `blended` into the effect. The last neighbour, and any row tied with it, weighs nothing. So the
// effect is continuous in the inputs, and does not depend on how a search breaks ties.
namespace evinet {

/// What the term does to a row's prediction.
struct LocalEffect {
  double shift = 0;            ///< Of eta, in units of noise_scale in predictive.hpp.
  double variance_factor = 1;  ///< Of the noise. In (0, 1].
};

/// How far a set of weights is believed.
struct LocalTrust {
  double strength = 0;  ///< Multiplies the weights. At least 0.
  double nugget = 1;    ///< The variance factor where the weights are overwhelming. In (0, 1].
};

struct LocalTerm {
  Matrix rows;                    ///< Standardised features of at least kNeighbours training rows.
  std::vector<double> residuals;  ///< Of each row, in the units of a shift.
  std::vector<double> counts;     ///< How often each row occurred.
  std::vector<double> lengths;    ///< Of each feature. Positive.
  LocalTrust near;                ///< In rows that lie close by.
  LocalTrust same;                ///< In rows with the same inputs.
  int output = 0;
};

/// A set of weights w_j, summed.
struct LocalPull {
  double weight = 0;    ///< sum_j w_j
  double residual = 0;  ///< sum_j w_j residual_j

  void add(double row_weight, double row_residual) {
    weight += row_weight;
    residual += row_weight * row_residual;
  }
};

// Not tuned: far above rounding, and far below any real difference between rows.
/// The squared distance from which two rows no longer have the same inputs.
inline constexpr double kSameInputs = 1e-8;

[[nodiscard]] inline double closeness(double square) { return 1 / ((1 + square) * (1 + square)); }
/// The derivative of closeness.
[[nodiscard]] inline double closeness_slope(double square) { return -2 * closeness(square) / (1 + square); }
[[nodiscard]] inline double sameness(double square) { return square < kSameInputs ? 1 - square / kSameInputs : 0; }

[[nodiscard]] LocalPull near_pull(const LocalTerm& term, const Neighbours& found);
[[nodiscard]] LocalPull same_pull(const LocalTerm& term, const Neighbours& found);

/// The weighted mean of the neighbours and of `before`, whose weight is 1.
[[nodiscard]] inline LocalEffect blended(LocalEffect before, LocalPull pull, LocalTrust trust) {
  const double weight = trust.strength * pull.weight;
  return {(before.shift + trust.strength * pull.residual) / (1 + weight),
          (before.variance_factor + weight * trust.nugget) / (1 + weight)};
}

/// The effect on each row of `inputs`, which has the features of `term.rows`. `tree` is
/// NeighbourTree(term.rows, term.lengths), which a caller can keep between calls.
[[nodiscard]] std::vector<LocalEffect> local_effects(const LocalTerm& term, const NeighbourTree& tree,
                                                     const Matrix& inputs, int threads);

}  // namespace evinet
