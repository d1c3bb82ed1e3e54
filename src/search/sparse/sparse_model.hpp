#pragma once
#include <memory>
#include <optional>
#include <vector>

#include "run/run.hpp"

// A perceptron with one output, seen as a linear model of its hidden units with a precision for each output weight.
// Equation numbers are those of Tzikas and Likas. Time and memory are linear in the rows.
namespace evinet {

// Tuned on the papers.
/// The precision of the output bias, which is never pruned.
constexpr double kSparseBiasAlpha = 0.01;

struct SparseUnit {
  Activation activation = Activation::tanh;
  std::vector<double> theta;             ///< A weight for each input, then the bias.
  std::shared_ptr<const Matrix> values;  ///< Over the rows: its column of Phi.
  double alpha = 1;                      ///< The precision of its output weight.
  double weight = 0;
};

struct SparseParameters {
  std::vector<SparseUnit> units;
  double bias = 0;
  double beta = 1;  ///< 1 for classes.
};

/// Parameters with their output weights at the posterior mode.
struct SparseModel {
  DataView data;  ///< One target, Gaussian or Bernoulli.
  SparseParameters parameters;
  Network linear;      ///< Reads the units' values. Its weights are mu, the bias last.
  Evaluation at_mode;  ///< Of `linear`: outputs, evidence, shares, posterior and tangents.

  [[nodiscard]] int size() const { return static_cast<int>(parameters.units.size()); }
  /// L: the log marginal likelihood (for classes, its Laplace value) less the smoothness prior's charge, c tr S.
  [[nodiscard]] double objective(double c) const { return at_mode.evidence.log_evidence - c * at_mode.evidence.gamma; }
};

/// One unit alone, as a network without weights: they lie as `theta` does.
[[nodiscard]] Network lone_unit(int inputs, Activation activation);

/// A unit with its values on `data`. Its weights must be sane.
[[nodiscard]] SparseUnit sparse_unit(Run& run, const DataView& data, Activation activation, std::vector<double> theta,
                                     double alpha);

/// Finds the mode, eqs. (8), (9), (14) and (15), from the output weights in `start`. Nothing if that fails. It is not
/// cut short when the run stops.
[[nodiscard]] std::optional<SparseModel> refit(Run& run, const DataView& data, SparseParameters start);

/// Sigma, in the order of SparseModel::linear's weights.
[[nodiscard]] Matrix posterior_covariance(const SparseModel& model);

/// tr(S S), where S = Phi Sigma Phi^T B maps targets to outputs.
[[nodiscard]] double smoother_squared_trace(const SparseModel& model);

/// (N - tr S - 2 c (tr S - tr S S)) / |t - Phi mu|^2, which equals beta where L is stationary in it.
[[nodiscard]] double sparse_beta(const SparseModel& model, double c);

/// What a new unit faces: eq. (17) with the whole model in C.
[[nodiscard]] UnitProblem new_unit_problem(const SparseModel& model);

/// What one of the model's units faces: eq. (17) with the others in C, and B and t-hat as they are.
[[nodiscard]] UnitProblem own_unit_problem(const SparseModel& model, int unit);

/// Eq. (18). Nothing for a unit that is best left out.
[[nodiscard]] std::optional<double> best_alpha(UnitFactors unit, double c);

}  // namespace evinet
