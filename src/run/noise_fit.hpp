#pragma once
#include <cmath>
#include <functional>
#include <span>
#include <vector>

#include "base/matrix.hpp"
#include "family/committee.hpp"

namespace evinet {

// Not tuned: a bound on time or memory.
constexpr double kLargestDispersion = 1e4;

/// What the noise is allowed to be.
struct NoiseKind {
  bool varies = false;         ///< Whether its log variance is linear in the network's units.
  int degrees_of_freedom = 0;  ///< Of Student's t; 0 for a Gaussian.
  std::vector<bool> skewed;    ///< For each target, or empty. Skewed noise has bumps in place of Student's tails.

  [[nodiscard]] bool is_skewed(int k) const { return !skewed.empty() && skewed[k]; }
};

struct NoiseFit {
  NoiseModel model;
  double log_evidence = 0;  ///< Of the residuals, comparable between kinds.
};

/// What a noise model may depend on: the columns of `units` that are `usable`, with a ridge set by the evidence. Null
/// units make it constant.
struct NoiseInputs {
  const Matrix* units = nullptr;
  std::vector<int> usable;
};

/// Fits the squared scale of Student's t to `squares`, the squared residuals corrected for leverage. Each row has a
/// count.
[[nodiscard]] NoiseFit fit_noise(std::span<const double> squares, std::span<const double> counts,
                                 int degrees_of_freedom, const NoiseInputs& inputs);

/// The same for any positive quantity, between `least` and `most`, given each row's log likelihood of it.
[[nodiscard]] NoiseFit fit_by_likelihood(const std::function<double(int row, double value)>& log_likelihood,
                                         std::span<const double> counts, double least, double most,
                                         const NoiseInputs& inputs);

/// NoiseModel::even_share, for such squares on rows whose measurement errors are `sigmas`.
[[nodiscard]] double fit_even_share(std::span<const double> squares, std::span<const double> counts,
                                    int degrees_of_freedom, std::span<const double> sigmas);

inline void widen(NoiseModel& model, double factor) {
  for (double* value : {&model.intercept, &model.lowest, &model.highest}) *value += std::log(factor);
}

/// The weight of a row under Student's t, from its squared residual over the squared scale.
[[nodiscard]] inline double tail_weight(int degrees_of_freedom, double ratio) {
  return degrees_of_freedom == 0 ? 1.0 : (degrees_of_freedom + 1) / (degrees_of_freedom + ratio);
}

}  // namespace evinet
