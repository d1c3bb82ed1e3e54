#pragma once
#include <span>
#include <vector>

#include "base/matrix.hpp"
#include "family/committee.hpp"

namespace evinet {

/// What the noise is allowed to be.
struct NoiseKind {
  bool varies = false;         ///< Whether its log variance is linear in the network's units.
  int degrees_of_freedom = 0;  ///< Of Student's t; 0 for a Gaussian.
};

struct NoiseFit {
  NoiseModel model;
  double log_evidence = 0;  ///< Of the residuals, comparable between kinds.
};

/// Fits the noise's squared scale to `squares`, the squared residuals corrected for leverage. If it varies, it is a
/// function of the columns of `units` that are `usable`, with a ridge set by the evidence.
[[nodiscard]] NoiseFit fit_noise(std::span<const double> squares, NoiseKind kind, const Matrix& units,
                                 const std::vector<bool>& usable);

/// The weight of a row under Student's t, from its squared residual over the squared scale.
[[nodiscard]] inline double tail_weight(int degrees_of_freedom, double ratio) {
  return degrees_of_freedom == 0 ? 1.0 : (degrees_of_freedom + 1) / (degrees_of_freedom + ratio);
}

}  // namespace evinet
