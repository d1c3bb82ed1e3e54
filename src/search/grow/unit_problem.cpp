#include "search/grow/unit_problem.hpp"

#include "backend/data_rows.hpp"

namespace evinet {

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
  return problem;
}

}  // namespace evinet
