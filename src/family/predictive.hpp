#pragma once
#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

#include "base/matrix.hpp"
#include "family/committee.hpp"
#include "family/mixture.hpp"
#include "rules/likelihood.hpp"

// What one member predicts for one row, from its Evaluation. committee.hpp states the maths.
namespace evinet {

/// The networks that predict, and the committee whose factors they use. Their shares need not sum to 1.
struct Predictors {
  const Committee* committee = nullptr;
  std::span<const Member> members;
};

/// In the network's own units. `units` is Evaluation::units, and may be empty if the noise is constant.
[[nodiscard]] inline double noise_variance(const NoiseModel& noise, const Matrix& units, int row) {
  if (noise.coefficients.empty()) return std::exp(noise.intercept);
  double sum = noise.intercept;
  for (int unit = 0; unit < units.cols; ++unit) sum += noise.coefficients[unit] * units(row, unit);
  return std::exp(clamped(sum, noise.lowest, noise.highest));
}

/// A member's part of the mixture for one output. `noise` is noise_variance times the row's relative sigma squared.
[[nodiscard]] inline Component member_component(const Committee& committee, const OutputScale& scale, double share,
                                                double output, double noise, double variance) {
  return {share, scale.offset + scale.scale * output, square(scale.scale) * committee.noise_factor * noise,
          square(scale.scale) * committee.model_factor * variance};
}

/// The index of a row's class in a matrix from encode_targets, or nothing if training never saw it.
[[nodiscard]] inline std::optional<int> encoded_class(const Matrix& encoded, int row) {
  if (std::isnan(encoded(row, 0))) return std::nullopt;
  if (encoded.cols == 1) return encoded(row, 0) == 1 ? 1 : 0;
  int index = 0;
  while (encoded(row, index) != 1) ++index;
  return index;
}

/// The least probability that a class is given, so that none is ever exactly 0 or 1.
constexpr double kLeastProbability = 1e-15;

/// One member's probability of each class (for a Bernoulli likelihood two, the logit being that of the second).
/// `variance` is Evaluation::variance, or empty for a member without a posterior.
inline void class_probabilities(Likelihood likelihood, const Matrix& outputs, const Matrix& variance, int row,
                                double model_factor, std::span<double> probabilities) {
  const int count = outputs.cols;
  const auto moderated = [&](int c, double logit) {
    return variance.empty() ? logit : moderated_logit(likelihood, count, logit, model_factor * variance(row, c));
  };
  if (likelihood == Likelihood::bernoulli) {
    const double logit = moderated(0, outputs(row, 0));
    probabilities[0] = logistic(-logit);
    probabilities[1] = logistic(logit);
    return;
  }
  double mean = 0;
  for (int c = 0; c < count; ++c) mean += outputs(row, c) / count;
  for (int c = 0; c < count; ++c) probabilities[c] = moderated(c, outputs(row, c) - mean);
  const double top = *std::max_element(probabilities.begin(), probabilities.end());
  double sum = 0;
  for (double& value : probabilities) sum += value = std::exp(value - top);
  for (double& value : probabilities) value /= sum;
}

}  // namespace evinet
