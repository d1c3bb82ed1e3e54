#include "backend/host/spectrum.hpp"

#include <Eigen/Eigenvalues>

namespace evinet::host {
namespace {

using EigenSolver = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>;

EigenSolver decompose(const Matrix& lower, int options) {
  return EigenSolver(Eigen::MatrixXd(Eigen::MatrixXd::Map(lower.values.data(), lower.rows, lower.cols)), options);
}

}  // namespace

std::vector<double> eigenvalues_of(const Matrix& lower) {
  const Eigen::VectorXd values = decompose(lower, Eigen::EigenvaluesOnly).eigenvalues();
  return {values.begin(), values.end()};
}

Matrix with_spectrum_floored(const Matrix& lower, double floor) {
  const EigenSolver solver = decompose(lower, Eigen::ComputeEigenvectors);
  // Adding only what is missing leaves the rest of the spectrum free of the decomposition's rounding.
  Matrix result = lower;
  for (int k = 0; k < lower.rows && solver.eigenvalues()[k] < floor; ++k) {
    const double* vector = solver.eigenvectors().col(k).data();
    for (int col = 0; col < lower.cols; ++col) {
      const double scale = (floor - solver.eigenvalues()[k]) * vector[col];
      for (int row = col; row < lower.rows; ++row) result(row, col) += scale * vector[row];
    }
  }
  return result;
}

}  // namespace evinet::host
