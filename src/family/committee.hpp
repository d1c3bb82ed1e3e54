#pragma once
#include <vector>

#include "network/network.hpp"

namespace evinet {

/// How one output of a network becomes a target: offset + scale * output is in the target's own units or, if the
/// encoding takes that target's logarithm, is that logarithm.
struct OutputScale {
  double offset = 0;
  double scale = 1;
};

/// The noise variance of one output, in the network's own units:
///
///   exp(clamp(intercept + coefficients . units, lowest, highest))
///
/// where `units` holds the values of all the network's units, inputs first.
struct NoiseModel {
  double intercept = 0;
  std::vector<double> coefficients;  ///< One for each unit; empty if the noise is constant.
  double lowest = 0;
  double highest = 0;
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
};

/// A predictive distribution: a mixture over members, weighted by share. With v a member's posterior variance of an
/// output (Evaluation::variance), that member predicts:
///
/// Regression: Student's t about the scaled output, with squared scale
///   scale^2 (noise_factor * noise variance * relative sigma^2 + model_factor * v).
/// Its variance is that times nu / (nu - 2). The noise term gives noise_sd; the other, with the spread of the members'
/// means, gives model_sd. For a logarithmic target the density and interval are those of exp(t), which has no
/// moments; its mean and sd are those of a log-normal with the mixture's mean and variance.
///
/// Classes: the logistic or softmax of moderated_logit(contrast, model_factor * v).
struct Committee {
  std::vector<Member> members;
  int degrees_of_freedom = 0;  ///< nu, from 3 to kMaxDegreesOfFreedom; 0 for a Gaussian.
  double noise_factor = 1;
  double model_factor = 1;
};

constexpr int kMaxDegreesOfFreedom = 60;

/// The error on unseen rows, estimated from the training rows by linearised leave-one-out.
struct LeaveOneOut {
  std::vector<double> rmse;   ///< Regression: one for each target, in its units.
  double log_likelihood = 0;  ///< The mean over rows; for classes, minus the log loss.
  double error_rate = 0;      ///< Classes: the share of rows misclassified.
};

}  // namespace evinet
