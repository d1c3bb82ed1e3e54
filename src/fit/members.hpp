#pragma once
#include <optional>
#include <span>
#include <vector>

#include "fit/noise_fit.hpp"
#include "search/search.hpp"
#include "table/encoding.hpp"

// From trained networks to members of a model: their noise, their posteriors and their leave-one-out predictions.
namespace evinet {

/// A member, and what it would predict for each of the first rows had it been trained without that row. That is found
/// from the row's leverage, with the network linearised. Each matrix is rows by outputs, in the network's units.
struct Nominee {
  Member member;
  double fitness = kUnfit;
  Matrix outputs;
  Matrix variance;
  Matrix noise;  ///< Regression only; it includes any known relative error.
};

struct Finishing {
  NoiseKind noise;
  int rounds = 0;           ///< Of fitting the noise and retraining with each row weighted by it.
  bool trust_beta = false;  ///< Whether the noise is 1 / beta, whatever the residuals say.
  /// Whether a pass for a posterior runs its course if the run stops. Otherwise its network is left out.
  bool essential = true;
};

/// The simplest noise that a regression network's residuals support.
[[nodiscard]] NoiseKind supported_noise(const Search& search, const Candidate& candidate);

/// Leaves out any network whose posterior cannot be found. If the run stops, the rounds end early.
[[nodiscard]] std::vector<Nominee> finish_members(const Search& search, const Encoding& encoding,
                                                  std::span<const SharedCandidate> candidates,
                                                  const Finishing& finishing);

}  // namespace evinet
