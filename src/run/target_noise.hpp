#pragma once
#include "run/noise_fit.hpp"
#include "run/training_set.hpp"

namespace evinet {

/// A member whose noise is being fitted.
struct Unfinished {
  Member member;
  double fitness = 0;
  DataView data;    ///< With the sites and weights that it was last trained with.
  Matrix guides;    ///< Of those sites.
  Evaluation seen;  ///< On `data`. The outputs and the variance take in each row's group's effect.
  MemberRows groups_left_out;
  double gamma = 0;            ///< As its last training found.
  bool even_leverage = false;  ///< Whether `seen` has no posterior, and the same variance for every value.
  bool last_round = false;
  int place = 0;  ///< Among the networks that are finished together.
};

struct TargetNoise {
  NoiseFit size;
  NoiseShape shape;
  double asymmetry = 0;  ///< As in BumpFit.
};

/// One numeric target's noise, from the member's residuals or, under a law that has none, its left-out predictions.
[[nodiscard]] TargetNoise fit_target_noise(const Unfinished& own, const TrainingSet& set, const NoiseKind& kind, int k);

/// Moves the member's sites to its outputs, and weights each by its precision and by how far out Student's t finds it.
void renew_sites(Unfinished& own, const TrainingSet& set, const NoiseKind& kind);

// Tuned on regression.
constexpr int kFewestRowsForNoiseKinds = 40;

}  // namespace evinet
