#include "search/grow/unit_problem.hpp"

#include "backend/groups.hpp"

namespace evinet {
namespace {

// Not tuned: a bound on time or memory.
/// Further groups share these directions, which understates the gain of a unit that follows the groups.
constexpr int kMostGroupDirections = 64;

/// Takes from the problem what the groups' errors explain, and adds them to the directions that the fit can move in.
void remove_group_errors(const DataView& data, double beta, const Evaluation& at_mode, int output,
                         UnitProblem& problem) {
  const GroupEffects groups = group_effects(data, at_mode.outputs, output);
  const Matrix sums = group_sums(data, output, at_mode.tangents[output]);
  std::vector<double> stiffness(std::min(sums.rows, kMostGroupDirections));
  for (int group = 0; group < sums.rows; ++group) stiffness[group % stiffness.size()] += beta / groups.shrink[group];
  problem.basis.cols += static_cast<int>(stiffness.size());
  problem.basis.values.resize(static_cast<std::size_t>(problem.basis.cols) * data.rows);
  for (int row = 0; row < data.rows; ++row) {
    const int group = (*data.groups)[row];
    const double precision = beta * row_noise_weights(data, row)[output];
    const int direction = group % static_cast<int>(stiffness.size());
    problem.basis(row, sums.cols + direction) = precision / std::sqrt(stiffness[direction]);
    problem.residual[row] -= precision * groups.effect[group];
    for (int col = 0; col < sums.cols; ++col)
      problem.basis(row, col) -= precision * groups.shrink[group] * sums(group, col);
  }
}

}  // namespace

UnitProblem unit_problem(const DataView& data, const Network& network, const Evaluation& at_mode, int output) {
  const int outputs = at_mode.outputs.cols;
  UnitProblem problem{data, std::vector<double>(data.rows), std::vector<double>(data.rows),
                      Matrix(data.rows, network.topology.weight_count())};
  Matrix coupling(data.rows, outputs);  // beta L[output][k]
  for (int row = 0; row < data.rows; ++row) {
    const HostRowLikelihood likelihood = likelihood_of_row(data, row, row_values(at_mode.outputs, row));
    for (int k = 0; k < outputs; ++k) coupling(row, k) = network.beta * likelihood.curvature(output, k);
    problem.precision[row] = coupling(row, output);
    problem.residual[row] = -network.beta * likelihood.slope(output);
  }
  for (int k = 0; k < outputs; ++k) {
    if (k != output && data.likelihood != Likelihood::softmax) continue;
    for (int col = 0; col < problem.basis.cols; ++col) {
      const double* scale = coupling.column(k).data();
      const double* tangent = at_mode.tangents[k].column(col).data();
      double* basis = problem.basis.column(col).data();
#pragma omp simd
      for (int row = 0; row < data.rows; ++row) basis[row] += scale[row] * tangent[row];
    }
  }
  if (data.shares_errors()) remove_group_errors(data, network.beta, at_mode, output, problem);
  return problem;
}

}  // namespace evinet
