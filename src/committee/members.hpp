#pragma once
#include <optional>
#include <span>
#include <vector>

#include "committee/noise_fit.hpp"
#include "run/search.hpp"
#include "table/encoding.hpp"

// From trained networks to members of a model: their noise, their posteriors and their leave-one-out predictions.
namespace evinet {

/// A network that is ready to be a member, and what it would predict for each of the first rows without that row.
struct MemberCandidate {
  Member member;
  double fitness = kUnfit;
  LeftOut left_out;
  Matrix noise;  ///< On those rows, with any known relative error. Empty if the family has none.
};

/// How members get their noise.
struct NoiseRules {
  NoiseKind kind;
  int rounds = 0;           ///< Of fitting the noise and retraining with each row weighted by it.
  bool trust_beta = false;  ///< Whether the noise is 1 / beta, whatever the residuals say.
};

/// A committee, and its estimated error on unseen rows.
struct ScoredCommittee {
  Committee committee;
  std::optional<LeaveOneOut> leave_one_out;  ///< Absent if it could not be trusted.
};

/// The simplest noise that a regression network's residuals support.
[[nodiscard]] NoiseKind supported_noise(const Search& search, const Candidate& candidate);

/// Leaves out any network whose posterior cannot be found. If the run stops, the rounds end early, and unless it is
/// `essential` so does a pass for a posterior.
[[nodiscard]] std::vector<MemberCandidate> finish_members(const Search& search, const Encoding& encoding,
                                                          std::span<const SharedCandidate> networks,
                                                          const NoiseRules& rules, bool essential = true);

}  // namespace evinet
