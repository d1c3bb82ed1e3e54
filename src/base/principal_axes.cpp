#include "base/principal_axes.hpp"

#include <Eigen/Eigenvalues>

namespace evinet {

Axes principal_axes(const Eigen::MatrixXd& values) {
  using Eigen::MatrixXd;
  const bool wide = values.cols() > values.rows();
  const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(wide ? MatrixXd(values * values.transpose())
                                                            : MatrixXd(values.transpose() * values));
  Axes axes{solver.eigenvalues().reverse().cwiseMax(0), solver.eigenvectors().rowwise().reverse()};
  if (wide) axes.directions = (values.transpose() * axes.directions).colwise().normalized();
  return axes;
}

}  // namespace evinet
