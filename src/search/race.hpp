#pragma once
#include <vector>

#include "search/search.hpp"

namespace evinet {

/// Starts that compete for one place, such as the restarts of a topology.
using Heat = std::vector<TrainJob>;

struct RaceRules {
  /// Whether the worse half of each heat is dropped between budgets. Otherwise every start runs its course.
  bool drop_losers = true;
  /// A start that has little prospect of this fitness is not trained further.
  double bar = kUnfit;
  /// Whether a start that the run stops in mid-budget gets its evidence, by one more pass that cannot be stopped.
  /// Otherwise it counts as it stood before that budget.
  bool score_stopped = true;
  bool retraining = false;  ///< As in BatchRules.
};

struct HeatResult {
  SharedCandidate best;          ///< Null if no start was fit.
  double mean_fitness = kUnfit;  ///< Over the fit starts.
};

/// Trains all heats as one batch, in budgets that double until each job's own is spent. Between budgets it wraps
/// phases and drops hopeless starts. If the run stops, each start counts as it stands.
[[nodiscard]] std::vector<HeatResult> race(const Search& search, std::vector<Heat> heats, const RaceRules& rules = {});

/// The result of each job, trained as a heat of its own; null where it is unfit.
[[nodiscard]] std::vector<SharedCandidate> train_each(const Search& search, std::vector<TrainJob> jobs,
                                                      const RaceRules& rules = {});

}  // namespace evinet
