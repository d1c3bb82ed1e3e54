#pragma once
#include <optional>
#include <span>
#include <vector>

#include "run/noise_fit.hpp"
#include "run/search.hpp"

// From a trained network to a member: its noise, its groups' effects, its posterior and its left-out predictions.
namespace evinet {

/// How members get their noise.
struct NoiseRules {
  NoiseKind kind;
  int rounds = 0;           ///< Of fitting the noise and retraining on the sites and weights that follow from it.
  bool trust_beta = false;  ///< Whether the noise is 1 / beta, whatever the residuals say.
};

// Tuned on hard inputs.
/// The fewest rounds for a set that is guided.
constexpr int kGuidedRounds = 3;

/// A network that is ready to be a member. Its groups' terms are still by their numbers in the training set.
struct MemberCandidate {
  Member member;
  double fitness = kUnfit;
  /// What it would predict for each of the first rows without that row, or without its whole group.
  MemberRows left_out;
  DataView data;  ///< With the sites and weights that it was last trained with.
};

/// Leaves out any network whose posterior cannot be found. If the run stops, the rounds end early, and so may a
/// pass for a posterior. An `essential` network then goes without one, as does any for which it would take too long.
/// All the networks' units are in memory at once.
[[nodiscard]] std::vector<MemberCandidate> fit_members(const Search& search, std::span<const SharedCandidate> networks,
                                                       const NoiseRules& rules, bool essential = true);

struct TaughtNetwork {
  Candidate candidate;
  std::shared_ptr<const Matrix> inputs;  ///< The features that it reads, on the set's rows.
};

/// The same for networks of numbers that were taught. Retraining would undo a lesson, so only the output biases move.
[[nodiscard]] std::vector<std::optional<MemberCandidate>> fit_taught(const Search& search,
                                                                     std::span<const TaughtNetwork> networks,
                                                                     const NoiseRules& rules);

/// Gives noise to a member that is no network. `unseen` has its outputs and their variance on the set's rows, each
/// found without that row, and `data` the sites and precisions that it was fitted to.
[[nodiscard]] MemberCandidate fit_to_unseen(const Search& search, Member member, DataView data,
                                            const MemberRows& unseen, const NoiseKind& kind);

/// The simplest noise that a regression network's residuals support.
[[nodiscard]] NoiseKind supported_noise(const Search& search, const Candidate& network);

/// The member's outputs and noise on all the rows of `set`, without a variance. `stored` is Committee::rows.
[[nodiscard]] MemberRows member_rows(Run& run, const TrainingSet& set, const Member& member, const Matrix& stored = {});

}  // namespace evinet
