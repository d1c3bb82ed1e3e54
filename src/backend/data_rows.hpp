#pragma once
#include "backend/backend.hpp"

// One row of a DataView, for code on the host.
namespace evinet {

using RowValues = Strided<const double>;
using HostRowLikelihood = RowLikelihood<double, RowValues, RowValues, RowValues>;

[[nodiscard]] inline RowValues row_values(const Matrix& matrix, int row) { return {&matrix.values[row], matrix.rows}; }

/// Indexed by output.
[[nodiscard]] inline RowValues row_noise_weights(const DataView& data, int row) {
  static constexpr double kOne = 1;
  return data.noise_weights ? row_values(*data.noise_weights, row) : RowValues{&kOne, 0};
}

/// The likelihood of a row's targets under a network's `outputs` for that row, which must outlive it.
[[nodiscard]] inline HostRowLikelihood likelihood_of_row(const DataView& data, int row, RowValues outputs) {
  return row_likelihood<double>(data.likelihood, data.targets->cols, outputs, row_values(*data.targets, row),
                                row_noise_weights(data, row));
}

}  // namespace evinet
