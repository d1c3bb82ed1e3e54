#include "search/sparse/sparse_model.hpp"

#include <algorithm>

#include "network/topology.hpp"
#include "search/grow/unit_problem.hpp"

namespace evinet {
namespace {

// Not tuned: a bound on time or memory.
constexpr int kModeSteps = 50;

// Not tuned: as published.
/// Section 4: a unit whose precision passes this is removed.
constexpr double kPruningAlpha = 1e12;

DataView design_of(DataView data, const std::vector<SparseUnit>& units) {
  Matrix design(data.rows, static_cast<int>(units.size()));
  for (int unit = 0; unit < design.cols; ++unit) {
    std::ranges::copy(units[unit].values->values, design.column(unit).begin());
  }
  data.inputs = std::make_shared<Matrix>(std::move(design));
  return data;
}

Network linear_network(const SparseParameters& parameters) {
  Network network{.topology = perceptron(static_cast<int>(parameters.units.size()), {}, 1),
                  .precisions = {},
                  .beta = parameters.beta};
  const auto add = [&](double weight, double alpha) {
    network.groups.push_back(static_cast<Group>(network.weights.size()));
    network.weights.push_back(weight);
    network.precisions.push_back({alpha, true});
  };
  for (const SparseUnit& unit : parameters.units) add(unit.weight, unit.alpha);
  add(parameters.bias, kSparseBiasAlpha);
  return network;
}

/// mu -= Sigma (beta grad E_D + A mu).
void take_newton_step(SparseModel& model) {
  const Matrix sigma = posterior_covariance(model);
  Network& linear = model.linear;
  const std::vector<double> before = linear.weights;
  for (int j = 0; j < sigma.cols; ++j) {
    const double slope = linear.beta * model.at_mode.gradient[j] + linear.precisions[j].alpha * before[j];
    for (int i = 0; i < sigma.rows; ++i) linear.weights[i] -= sigma(i, j) * slope;
  }
}

}  // namespace

Network lone_unit(int inputs, Activation activation) { return {.topology = perceptron(inputs, {}, 1, activation)}; }

SparseUnit sparse_unit(Run& run, const DataView& data, Activation activation, std::vector<double> theta, double alpha) {
  Network unit = lone_unit(data.inputs->cols, activation);
  unit.weights = std::move(theta);
  Evaluation seen = run.evaluate_one({{.inputs = data.inputs, .rows = data.rows}, &unit, {.outputs = true}});
  return {activation, std::move(unit.weights), std::make_shared<Matrix>(std::move(seen.outputs)), alpha};
}

std::optional<SparseModel> refit(Run& run, const DataView& data, SparseParameters start) {
  // The problem is convex, so it needs next to no damping.
  const TrainJob job{.data = design_of(data, start.units),
                     .network = linear_network(start),
                     .schedule = {.update_every = 0, .tolerance = 1e-4, .patience = 1},
                     .progress = {.damping = 1e-6},
                     .budget = kModeSteps};
  TrainResult trained = std::move(run.train({&job, 1}, {.essential = true}).front());
  if (trained.status != TrainStatus::converged) return std::nullopt;

  // Training may work in float. Changes of 1e-6 in L need the mode in double, which one more step gives.
  SparseModel model{data, std::move(start), std::move(trained.network)};
  model.at_mode = run.evaluate_one({job.data, &model.linear, {.gradient = true, .posterior = true}});
  if (!model.at_mode.finite) return std::nullopt;
  take_newton_step(model);
  model.at_mode = run.evaluate_one(
      {job.data, &model.linear, {.outputs = true, .evidence = true, .posterior = true, .tangents = true}});
  if (!model.at_mode.finite) return std::nullopt;

  for (int unit = 0; unit < model.size(); ++unit) model.parameters.units[unit].weight = model.linear.weights[unit];
  model.parameters.bias = model.linear.weights.back();
  return model;
}

Matrix posterior_covariance(const SparseModel& model) {
  const std::vector<double>& factor = model.at_mode.posterior;
  Matrix sigma(model.size() + 1, model.size() + 1);
  for (int k = 0; k < sigma.rows; ++k) {
    for (int j = 0; j <= k; ++j) {
      for (int i = 0; i <= k; ++i) sigma(i, j) += factor[packed_index(k, i)] * factor[packed_index(k, j)];
    }
  }
  return sigma;
}

double smoother_squared_trace(const SparseModel& model) {
  // S has the nonzero eigenvalues of I - Sigma A.
  const Matrix sigma = posterior_covariance(model);
  const auto entry = [&](int i, int j) { return (i == j ? 1 : 0) - sigma(i, j) * model.linear.precisions[j].alpha; };
  double trace = 0;
  for (int i = 0; i < sigma.rows; ++i) {
    for (int j = 0; j < sigma.cols; ++j) trace += entry(i, j) * entry(j, i);
  }
  return trace;
}

double sparse_beta(const SparseModel& model, double c) {
  const Evidence& evidence = model.at_mode.evidence;
  const double spent = evidence.gamma + 2 * c * (evidence.gamma - smoother_squared_trace(model));
  return updated_beta(spent, evidence.data_error, model.data.rows);
}

UnitProblem new_unit_problem(const SparseModel& model) {
  return unit_problem(model.data, model.linear, model.at_mode, 0);
}

/// Leaving a unit out conditions the posterior on its weight being zero. With Sigma = M^T M, m the unit's column of M
/// and Z = B Phi M^T the whole model's basis, that gives
///
///   basis = Z - Z m m^T / |m|^2,   residual += Z m mu_i / |m|^2.
UnitProblem own_unit_problem(const SparseModel& model, int unit) {
  UnitProblem problem = new_unit_problem(model);
  Matrix& basis = problem.basis;
  const auto m = [&](int k) { return model.at_mode.posterior[packed_index(k, unit)]; };
  std::vector<double> along(basis.rows, 0.0);  // Z m
  double variance = 0;                         // |m|^2
  for (int k = unit; k < basis.cols; ++k) {
    variance += square(m(k));
    for (int row = 0; row < basis.rows; ++row) along[row] += basis(row, k) * m(k);
  }
  for (double& entry : along) entry /= variance;
  for (int k = unit; k < basis.cols; ++k) {
    for (int row = 0; row < basis.rows; ++row) basis(row, k) -= along[row] * m(k);
  }
  for (int row = 0; row < basis.rows; ++row) problem.residual[row] += along[row] * model.linear.weights[unit];
  return problem;
}

std::optional<double> best_alpha(UnitFactors unit, double c) {
  const double alpha = unit.s / (unit_kappa(unit, c).value - 1);
  return unit.s > 0 && alpha > 0 && alpha <= kPruningAlpha ? std::optional(alpha) : std::nullopt;
}

}  // namespace evinet
