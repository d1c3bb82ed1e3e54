#include "family/kernel_member.hpp"

#include <utility>

namespace evinet {

Matrix stretched(std::span<const double> bends, Matrix rows) {
  for (int col = 0; col < bends.size(); ++col) {
    for (double& value : rows.column(col)) value = stretched(bends[col], value);
  }
  return rows;
}

void unstretch(double bend, double& mean, double& variance) {
  if (bend == 0) return;
  const double spread = std::min(square(bend) * variance, kLargestBentVariance);
  const double grown = std::expm1(bend * mean + spread / 2);
  mean = grown / bend;
  variance = square((1 + grown) / bend) * std::expm1(spread);
}

KernelPrediction predict_kernel(const KernelOutput& output, const Matrix& stored, const Matrix& rows,
                                bool with_variance, bool with_tangents) {
  const std::span<const double> factor = with_variance || output.bend != 0 ? output.factor : std::span<const double>();
  KernelSums sums = cpu_kernel_sums({output.kernel.view(), stretched(output.input_bends, stored), output.weights,
                                     factor, stretched(output.input_bends, rows), with_tangents});
  KernelPrediction result{std::move(sums.weighted), std::move(sums.explained), std::move(sums.vectors)};
  for (double& value : result.outputs) value += output.centre;
  for (int row = 0; row < result.variance.size(); ++row) {
    result.variance[row] = output.scale * std::max(1 - result.variance[row], 0.0);
    unstretch(output.bend, result.outputs[row], result.variance[row]);
  }
  return result;
}

}  // namespace evinet
