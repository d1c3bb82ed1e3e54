#include <cmath>

#include "backend/host/engine.hpp"
#include "backend/host/spectrum.hpp"

namespace evinet::host {
namespace {

Matrix symmetric(Matrix lower) {
  for (int col = 0; col < lower.cols; ++col) {
    for (int row = 0; row < col; ++row) lower(row, col) = lower(col, row);
  }
  return lower;
}

/// Fills in whatever is a sum over rows, or follows from one.
void add_sums(Engine& engine, const EvaluateJob& job, bool posterior, Evaluation& result) {
  const Wanted& wanted = job.wanted;
  const bool laplace = posterior || wanted.evidence;
  const bool curvature = laplace || wanted.curvature || wanted.eigenvalues;
  if (!curvature && !wanted.gradient) return;

  Sums sums;
  const Pass pass = !curvature ? Pass::gradient : job.curvature.exact ? Pass::hessian : Pass::gauss_newton;
  engine.sum(pass, job.allow_float ? Arithmetic::single : Arithmetic::precise, job.network->weights, sums);
  result.data_error = sums.error;
  result.finite = std::isfinite(sums.error);
  if (!result.finite) return;

  if (laplace) {
    auto found = engine.laplace(sums, job.curvature, Arithmetic::precise, posterior ? &result.posterior : nullptr);
    result.finite = found.has_value();
    if (!found) return;
    result.evidence = found->evidence;
    result.shares = std::move(found->shares);
  }
  if (wanted.eigenvalues) {
    result.eigenvalues = eigenvalues_of(sums.curvature);
    for (double& value : result.eigenvalues) value *= job.network->beta;
  }
  if (wanted.gradient) result.gradient = std::move(sums.gradient);
  if (wanted.curvature) result.curvature = symmetric(std::move(sums.curvature));
}

Evaluation evaluate_on(Engine& engine, const EvaluateJob& job) {
  const Wanted& wanted = job.wanted;
  const Topology& topology = job.network->topology;
  Evaluation result;
  const bool uncertainty = wanted.variance || wanted.tangents;
  add_sums(engine, job, wanted.posterior || (uncertainty && job.posterior.empty()), result);
  if (!result.finite || !(uncertainty || wanted.outputs || wanted.units)) return result;

  const int rows = job.data.rows;
  if (wanted.outputs) result.outputs = Matrix(rows, topology.outputs());
  if (wanted.units) result.units = Matrix(rows, topology.unit_count());
  if (wanted.variance) result.variance = Matrix(rows, topology.outputs());
  if (wanted.tangents) result.tangents.assign(topology.outputs(), Matrix(rows, topology.weight_count()));
  engine.predict(job.network->weights,
                 job.posterior.empty() ? std::span<const double>(result.posterior) : job.posterior, result);
  if (!wanted.posterior) result.posterior = {};
  return result;
}

}  // namespace

Evaluation evaluate(Team team, const EvaluateJob& job, const Control& control) {
  if (!all_sane(job.network->weights)) return {.finite = false};
  Engine engine(team, job.data, *job.network, control);
  try {
    return evaluate_on(engine, job);
  } catch (const Engine::Stopped&) {
    return {.finite = false};
  }
}

}  // namespace evinet::host
