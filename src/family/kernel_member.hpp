#pragma once
#include <algorithm>
#include <cmath>
#include <vector>

#include "backend/backend.hpp"

// An infinitely wide network is a Gaussian process, and predicts from stored training rows.
namespace evinet {

/// A bend b stretches a standardised value x to ln(1 + b x) / b. With b the column's scale over its centre, that is the
/// column's logarithm; with b = 0 it is x. Beyond the logarithm's reach, 1 + b x counts as this.
constexpr double kLeastStretched = 1e-6;
/// The most variance that the logarithm of a bent output is given, so that its mean stays sensible far from the rows.
constexpr double kLargestBentVariance = 1;

[[nodiscard]] inline double stretched(double bend, double x) {
  return bend == 0 ? x : std::log(std::max(1 + bend * x, kLeastStretched)) / bend;
}

/// One output of a kernel member. With k the kernel between a new row and the stored ones, all stretched, the stretched
/// output has
///
///   m = centre + k . weights,   v = scale max(1 - |M k|^2, 0).
///
/// With no bend, those are the output and its variance. Otherwise, with s = min(bend^2 v, kLargestBentVariance) and
/// g = exp(bend m + s / 2), the output is (g - 1) / bend, and its variance g^2 (exp(s) - 1) / bend^2.
struct KernelOutput {
  Kernel kernel;
  std::vector<double> input_bends;  ///< One for each feature, or none.
  double bend = 0;
  double centre = 0;
  double scale = 0;
  std::vector<double> weights;  ///< For each stored row; zero where its target was missing.
  std::vector<double> factor;   ///< M, lower triangular and packed by rows. Its entries cancel, so it needs doubles.
};

struct KernelPrediction {
  std::vector<double> outputs;
  std::vector<double> variance;  ///< Empty unless it is wanted or there is a bend.
  Matrix tangents;               ///< M k for each row, if they are wanted as well as the variance.
};

/// `bends` has one for each column, or none.
[[nodiscard]] Matrix stretched(std::span<const double> bends, Matrix rows);

/// For each bend: the value of 1 + b x, somewhat below the stored rows', from which a new row is stretched along the
/// tangent. The logarithm would put a value near zero very far from them.
[[nodiscard]] std::vector<double> stretch_floors(const KernelOutput& output, const Matrix& stored);
[[nodiscard]] Matrix stretched_new_rows(const KernelOutput& output, const Matrix& stored, Matrix rows);

/// From m and v to the output and its variance, in place.
void unstretch(double bend, double& mean, double& variance);

/// `rows` has the features of `stored`. Runs on the caller's thread; a row's result does not depend on the others.
[[nodiscard]] KernelPrediction predict_kernel(const KernelOutput& output, const Matrix& stored, const Matrix& rows,
                                              bool with_variance, bool with_tangents = false);

}  // namespace evinet
