#pragma once
#include <vector>

#include "base/matrix.hpp"

namespace evinet::host {

/// The eigenvalues, ascending, of the symmetric matrix with this lower triangle.
[[nodiscard]] std::vector<double> eigenvalues_of(const Matrix& lower);

/// The same matrix with each eigenvalue below `floor` raised to it.
[[nodiscard]] Matrix with_spectrum_floored(const Matrix& lower, double floor);

}  // namespace evinet::host
