#include "family/kernel_member.hpp"

#include <utility>

namespace evinet {

Matrix stretched(std::span<const double> bends, Matrix rows) {
  for (int col = 0; col < bends.size(); ++col) {
    for (double& value : rows.column(col)) value = stretched(bends[col], value);
  }
  return rows;
}

std::vector<double> stretch_floors(const KernelOutput& output, const Matrix& stored) {
  // Tuned on surrogates.
  constexpr double kShareOfLeast = 1.0 / 3;
  std::vector<double> floors(output.input_bends.size(), kShareOfLeast);
  for (int col = 0; col < floors.size(); ++col) {
    for (const double value : stored.column(col))
      floors[col] = std::min(floors[col], kShareOfLeast * (1 + output.input_bends[col] * value));
    floors[col] = std::max(floors[col], kLeastStretched);
  }
  return floors;
}

Matrix stretched_new_rows(const KernelOutput& output, const Matrix& stored, Matrix rows) {
  const std::vector<double> floors = stretch_floors(output, stored);
  for (int col = 0; col < floors.size(); ++col) {
    const double bend = output.input_bends[col];
    if (bend == 0) continue;
    for (double& value : rows.column(col)) {
      const double shrink = 1 + bend * value;
      value = (std::log(std::max(shrink, floors[col])) + std::min(shrink / floors[col] - 1, 0.0)) / bend;
    }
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
                                     factor, stretched_new_rows(output, stored, rows), with_tangents});
  KernelPrediction result{std::move(sums.weighted), std::move(sums.explained), std::move(sums.vectors)};
  for (double& value : result.outputs) value += output.centre;
  for (int row = 0; row < result.variance.size(); ++row) {
    result.variance[row] = output.scale * std::max(1 - result.variance[row], 0.0);
    unstretch(output.bend, result.outputs[row], result.variance[row]);
  }
  return result;
}

}  // namespace evinet
