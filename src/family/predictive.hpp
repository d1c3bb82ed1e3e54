#pragma once
#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

#include "base/matrix.hpp"
#include "family/committee.hpp"
#include "family/distribution.hpp"
#include "family/knee.hpp"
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

/// Component's `zero` or `one`, from the model of its odds.
[[nodiscard]] inline double chance_from(const NoiseModel& odds, const Matrix& units, int row) {
  return 1 / (1 + 1 / noise_variance(odds, units, row));
}

/// A member on some rows, in its network's units. Each matrix is rows by outputs.
struct MemberRows {
  Matrix outputs;
  Matrix variance;   ///< Empty without a posterior.
  Matrix noise;      ///< Empty for classes.
  Matrix zero, one;  ///< Component's. Empty if the member has no shapes.
  /// For each output, a vector for each row; none without a posterior. With t and u those of two rows, their outputs
  /// have the covariance t . u, or for a kernel, in its stretched units and over its scale, k - t . u. For draws, entry
  /// s is by how much draw s exceeds `outputs`, over the root of their number.
  std::vector<Matrix> tangents;
};

/// Fills in what the member's noise models give for those rows.
inline void add_noise(const Member& member, const Matrix& units, MemberRows& rows) {
  rows.noise = Matrix(rows.outputs.rows, rows.outputs.cols);
  if (!member.shapes.empty()) rows.zero = rows.one = rows.noise;
  for (int k = 0; k < member.noise.size(); ++k) {
    for (int row = 0; row < rows.outputs.rows; ++row) {
      rows.noise(row, k) = noise_variance(member.noise[k], units, row);
      if (member.shapes.empty()) continue;
      const auto chance = [&](const std::optional<NoiseModel>& odds) {
        return odds ? chance_from(*odds, units, row) : 0.0;
      };
      rows.zero(row, k) = chance(member.shapes[k].zero);
      rows.one(row, k) = chance(member.shapes[k].one);
    }
  }
}

/// All of a Member's models that read its units.
[[nodiscard]] auto varying_noise(auto& member) {
  std::vector<decltype(member.noise.data())> models;
  models.reserve(member.noise.size());
  for (auto& noise : member.noise) models.push_back(&noise);
  for (auto& shape : member.shapes) {
    if (shape.zero) models.push_back(&*shape.zero);
    if (shape.one) models.push_back(&*shape.one);
  }
  std::erase_if(models, [](const NoiseModel* noise) { return noise->coefficients.empty(); });
  return models;
}

[[nodiscard]] inline bool is_skewed(const Member& member, int k) {
  return !member.shapes.empty() && !member.shapes[k].bumps.empty();
}

/// The degrees of freedom for a target's Distribution. All members of a committee agree on whether it is skewed.
[[nodiscard]] inline int tails_of(const Committee& committee, const Member& member, Law law, int k) {
  return law <= Law::log_student && !is_skewed(member, k) ? committee.degrees_of_freedom : 0;
}

constexpr int kNewGroup = -1;

/// A member's part of the mixture for output k, with a share of 1. Of `conditions` only sigma and exposure are read.
/// `group` is the row's level of the group column, or negative.
[[nodiscard]] inline Component member_component(const Committee& committee, const Member& member, Law law,
                                                const MemberRows& at, int row, int k, const Observation& conditions,
                                                int group = kNewGroup) {
  const OutputScale& scale = member.scales[k];
  const double squared = square(scale.scale);
  const bool finite = member.is_network();
  const double factor = finite && law <= Law::log_student ? committee.noise_factor : 1;
  const double model_factor = finite ? committee.model_factor : 1;
  const double variance = at.variance.empty() ? 0 : at.variance(row, k);
  const double error = member.noise.empty() ? square(conditions.sigma) : member.noise[k].error_factor(conditions.sigma);
  Component part{.location = scale.offset + scale.scale * at.outputs(row, k),
                 .noise = (adds_noise(law) ? squared : 1) * factor * (at.noise(row, k) * error),
                 .model = squared * model_factor * variance,
                 .sigma = std::sqrt(error),
                 .exposure = conditions.relative_exposure};
  part.model *= square(bend_slope(scale.knee, part.location));
  part.location = bent(scale.knee, part.location) + exposure_offset(law, conditions.exposure);
  if (law == Law::beta_binomial) part.trials = conditions.exposure;
  if (!member.shapes.empty()) {
    part.zero = at.zero(row, k);
    part.one = at.one(row, k);
    part.bumps = member.shapes[k].bumps;
  }
  if (!member.groups.empty() && group < 0) part.shared = squared * factor * member.groups[k].variance;
  if (!member.groups.empty() && group >= 0) {
    const GroupTerms& terms = member.groups[k];
    part.location += scale.scale * terms.effects[group];
    part.model = squared * (model_factor * std::max(variance - terms.overlaps[group], 0.0) + terms.doubts[group]);
  }
  // One doubtful member's exp(model / 2) would swamp the others' means.
  if (law == Law::log_normal) part.model = std::min(part.model, kLargestBlur);
  return part;
}

[[nodiscard]] constexpr bool takes_local_term(Law law) { return link_of(law) != LinkKind::logit; }

/// The sd of the noise as a change of eta, under a law that takes a local term. It is for a typical measurement error
/// and exposure, since what neighbours share does not depend on how well, or for how long, a row is observed.
[[nodiscard]] inline double noise_scale(Law law, const Component& part) {
  const double counting = law == Law::negative_binomial ? part.exposure * std::exp(-part.location) : 0;
  return std::sqrt(part.noise / square(part.sigma) + counting);
}

/// A law that does not add noise has its mean multiplied by 1 + the move, but by no less than this.
constexpr double kLeastLocalFactor = 0.1;

[[nodiscard]] inline Component with_local(Law law, Component part, LocalEffect effect) {
  const double move = effect.shift * noise_scale(law, part);
  part.location += adds_noise(law) ? move : std::log(std::max(1 + move, kLeastLocalFactor));
  part.noise *= effect.variance_factor;
  return part;
}

/// The index of a row's class in a matrix from encode_classes, or nothing if training never saw it.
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
/// `variance` is Evaluation::variance, or empty for a member without a posterior. `groups` is Committee::groups.
inline void class_probabilities(Likelihood likelihood, const Matrix& outputs, const Matrix& variance, int row,
                                double model_factor, std::span<double> probabilities,
                                std::span<const GroupLogits> groups = {}, int group = kNewGroup) {
  const int count = outputs.cols;
  const auto moderated = [&](int c, double logit) {
    if (!variance.empty()) logit = moderated_logit(likelihood, count, logit, model_factor * variance(row, c));
    return groups.empty() || group < 0 ? logit : groups[c].gains[group] * logit + groups[c].effects[group];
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

/// A column of probabilities for each row of `logits`.
[[nodiscard]] inline Matrix probabilities_of(Likelihood likelihood, const Matrix& logits) {
  Matrix by_row(std::max(logits.cols, 2), logits.rows);
  for (int row = 0; row < logits.rows; ++row) class_probabilities(likelihood, logits, {}, row, 0, by_row.column(row));
  return by_row;
}

/// Rows by outputs, from a column of probabilities for each row.
[[nodiscard]] inline Matrix logits_of(Likelihood likelihood, const Matrix& probabilities) {
  Matrix logits(probabilities.cols, likelihood == Likelihood::bernoulli ? 1 : probabilities.rows);
  for (int row = 0; row < logits.rows; ++row) {
    const auto log_of = [&](int label) { return std::log(std::max(probabilities(label, row), kLeastProbability)); };
    for (int k = 0; k < logits.cols; ++k) logits(row, k) = logits.cols == 1 ? log_of(1) - log_of(0) : log_of(k);
  }
  return logits;
}

}  // namespace evinet
