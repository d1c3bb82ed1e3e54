// Generalised least squares for rows that share an error. With each group's error u at its most probable value,
//
//   E_D = sum w (t - y - u)^2 / 2 + sum u^2 / (2 ratio),
//
// so the gradient is that of an ordinary pass over the targets t - u. Since u follows the weights, the curvature is
// that pass's less c S S^T for each group, where S is the weighted sum of the group's rows of the Jacobian.
#include <Eigen/Core>
#include <numeric>

#include "backend/groups.hpp"
#include "backend/host/engine.hpp"

namespace evinet::host {

void Engine::sum_grouped(Pass pass, std::span<const double> weights, Sums& sums) {
  const int size = static_cast<int>(weights.size());
  const int outputs = network_.topology.outputs();
  Evaluation at{.outputs = Matrix(data_.rows, outputs)};
  predict(weights, {}, at);

  Matrix shifted(data_.rows, outputs);
  std::vector<GroupEffects> groups;
  double error = 0;
  for (int k = 0; k < outputs; ++k) {
    const GroupEffects& own = groups.emplace_back(group_effects(data_, at.outputs, k));
    for (int row = 0; row < data_.rows; ++row) {
      const double target = (*data_.targets)(row, k);
      shifted(row, k) = target - own.effect[(*data_.groups)[row]];
      error += row_noise_weights(data_, row)[k] * square(shifted(row, k) - at.outputs(row, k)) / 2;
    }
    if (data_.group_ratios[k] == 0) continue;
    for (const double effect : own.effect) error += square(effect) / (2 * data_.group_ratios[k]);
  }
  if (pass != Pass::error) {
    shifted_ = {data_.inputs, std::make_shared<Matrix>(std::move(shifted)), data_.noise_weights, data_.rows};
    bind(shifted_);
    sum_chunks(pass, Arithmetic::precise, weights, sums);  // The subtraction below would leave little of a float.
    bind(data_);
  }
  sums.error = error;
  if (sums.curvature.empty()) return;

  std::vector<Matrix> totals(outputs, Matrix(group_count(data_), size));
  // The Jacobian is formed a block of rows at a time, so that it stays in cache.
  constexpr int kBlockRows = 512;
  for (int first = 0; first < data_.rows; first += kBlockRows) {
    if (first > 0 && control_.stopped()) throw Stopped();
    std::vector<int> rows(std::min(kBlockRows, data_.rows - first));
    std::iota(rows.begin(), rows.end(), first);
    const int count = static_cast<int>(rows.size());
    shifted_ = {.inputs = std::make_shared<Matrix>(select_rows(*data_.inputs, rows)), .rows = count};
    if (jacobian_.tangents.empty() || jacobian_.tangents[0].rows < count) {
      jacobian_.tangents.assign(outputs, Matrix(count, size));
    }
    kernels().bind(shifted_, network_.topology);
    kernels().predict(weights, {}, {0, count}, jacobian_);
    std::vector<double> scales(count);
    for (int k = 0; k < outputs; ++k) {
      const int* group = &(*data_.groups)[first];
      for (int row = 0; row < count; ++row) {
        scales[row] = row_noise_weights(data_, first + row)[k] * std::sqrt(groups[k].shrink[group[row]]);
      }
      for (int col = 0; col < size; ++col) {
        double* into = totals[k].column(col).data();
        const double* from = jacobian_.tangents[k].column(col).data();
        for (int row = 0; row < count; ++row) into[group[row]] += scales[row] * from[row];
      }
    }
  }
  bind(data_);
  auto curvature = Eigen::MatrixXd::Map(sums.curvature.values.data(), size, size);
  for (const Matrix& total : totals) {
    curvature.selfadjointView<Eigen::Lower>().rankUpdate(
        Eigen::MatrixXd::Map(total.values.data(), total.rows, size).transpose(), -1);
  }
}

}  // namespace evinet::host
