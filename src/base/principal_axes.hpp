#pragma once
#include <Eigen/Core>

namespace evinet {

struct Axes {
  Eigen::VectorXd squares;     ///< The singular values' squares, falling.
  Eigen::MatrixXd directions;  ///< In the columns.
};

/// Of rows of values, about the origin.
[[nodiscard]] Axes principal_axes(const Eigen::MatrixXd& values);

}  // namespace evinet
