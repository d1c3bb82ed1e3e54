#pragma once
#include <algorithm>
#include <optional>
#include <vector>

#include "family/draws.hpp"
#include "family/kernel_member.hpp"
#include "family/local_term.hpp"
#include "network/network.hpp"

namespace evinet {

/// offset + scale * output is the location eta of the target's law; see law.hpp. With a knee it is the u of knee.hpp.
struct OutputScale {
  double offset = 0;
  double scale = 1;
  double knee = 0;
};

/// The noise of one output (a variance in the network's own units, or a dispersion), or the odds of an exact value:
///
///   exp(clamp(intercept + coefficients . units, lowest, highest))
///
/// where `units` holds the values of all the network's units, inputs first.
struct NoiseModel {
  double intercept = 0;
  std::vector<double> coefficients;  ///< One for each unit; empty if the noise is constant.
  double lowest = 0;
  double highest = 0;
  /// With measurement errors: the share of a typical row's noise that is the same whatever the error, as misfit is.
  double even_share = 0;

  /// What multiplies the variance of a row whose measurement error is `sigma` times the typical one.
  [[nodiscard]] double error_factor(double sigma) const { return even_share + (1 - even_share) * sigma * sigma; }
};

/// One of the Gaussians that skewed noise is a mixture of. The mixture has mean 0 and variance 1.
struct Bump {
  double share = 1;
  double location = 0;
  double variance = 1;
};

/// What one output's noise has besides its size.
struct NoiseShape {
  std::vector<Bump> bumps;         ///< Under `student` and `log_normal`. Empty: it is not skewed.
  std::optional<NoiseModel> zero;  ///< Under `gamma` and `beta`.
  std::optional<NoiseModel> one;   ///< Under `beta`.
};

/// The error that the rows of a group share in one output, in the network's own units. The lists have an entry for each
/// level of the group column, if there is one. For such a group the output gains `effect`, and with v the posterior
/// variance, the model's variance is model_factor * max(v - overlap, 0) + doubt.
struct GroupTerms {
  double variance = 0;  ///< Of a new group's error.
  std::vector<double> effects, overlaps, doubts;
};

/// For each level of the group column: a moderated logit of one output becomes gain * logit + effect.
struct GroupLogits {
  std::vector<double> gains, effects;
};

struct Member {
  Network network;
  double share = 1;  ///< Its weight in the committee, relative to the others.
  /// Evaluation::posterior. If it is empty the member's own variance is zero: it is a sample from the posterior, or
  /// Committee::model_factor makes the variance of other members stand for it.
  std::vector<double> posterior;
  std::vector<OutputScale> scales;  ///< Regression: one for each output.
  std::vector<NoiseModel> noise;    ///< Regression: one for each output.
  std::vector<double> noise_sd;     ///< Regression: each target's root mean square noise, in its own units.
  double effective_weights = 0;     ///< Gamma.
  double log_evidence = 0;          ///< Of the targets in their own units.
  std::vector<NoiseShape> shapes;   ///< Regression: one for each output, or none.
  std::vector<GroupTerms> groups;   ///< Likewise.
  /// Likewise. They give the outputs and their variance in place of the network, which then has no posterior, and only
  /// lends its units to the noise models.
  std::vector<KernelOutput> kernels;
  /// They too take the network's place. They may read all the encoding's features; all else reads the first few.
  std::optional<Draws> draws;

  [[nodiscard]] bool is_network() const { return kernels.empty() && !draws; }
};

/// A predictive distribution: a mixture over members, weighted by share. With v a member's posterior variance of an
/// output (Evaluation::variance), that member predicts:
///
/// Regression: its target's law; see member_component in predictive.hpp, and distribution.hpp.
///
/// Classes: the logistic or softmax of moderated_logit(contrast, model_factor * v).
struct Committee {
  std::vector<Member> members;
  int degrees_of_freedom = 0;  ///< nu, from 3 to kMaxDegreesOfFreedom; 0 for a Gaussian.
  double noise_factor = 1;     ///< Under `student` and `log_student`, as is nu. Only for members that are networks.
  double model_factor = 1;     ///< Only for those too.
  std::vector<GroupLogits> groups;  ///< Classes: one for each output, or none.
  Matrix rows;                      ///< The features of the training rows that kernels predict from.
  std::vector<LocalTerm> local;     ///< For some of the outputs, in their order.
  /// With Encoding::loadings, for each target: the variance that it gets from the components, over what it would get
  /// if their errors were independent. Empty: all are 1.
  std::vector<double> target_factors;

  [[nodiscard]] double target_factor(int k) const { return target_factors.empty() ? 1 : target_factors[k]; }
  [[nodiscard]] bool has_draws() const {
    return std::ranges::any_of(members, [](const Member& member) { return member.draws.has_value(); });
  }
  /// The most training rows that any of its parts holds.
  [[nodiscard]] int stored_rows() const {
    int most = rows.rows;
    for (const LocalTerm& term : local) most = std::max(most, term.rows.rows);
    return most;
  }
};

constexpr int kMaxDegreesOfFreedom = 60;

/// The error on unseen rows, estimated from the training rows by leaving out each in turn.
struct LeaveOneOut {
  std::vector<double> rmse;      ///< Regression: one for each target, in its units.
  double log_likelihood = 0;     ///< The mean over rows; for classes, minus the log loss.
  double error_rate = 0;         ///< Classes: the share of rows misclassified.
  std::vector<double> noise_sd;  ///< Regression: the root mean square noise that goes with each `rmse`.
};

}  // namespace evinet
