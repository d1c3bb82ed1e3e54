#pragma once
#include <span>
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
  const TrainResult* best = nullptr;  ///< Null if no start was fit.
  double fitness = kUnfit;            ///< Of the best.
  double mean_fitness = kUnfit;       ///< Over the fit starts.
};

struct Standings {
  std::vector<HeatResult> heats;
  /// What `heats` point into: each batch as the back end returned it. Thousands of networks are freed far faster
  /// together than one by one in another order, so a caller copies the few that it keeps.
  std::vector<std::vector<TrainResult>> batches;

  /// Empties the standings, faster than their destructor would.
  void clear();
};

/// Trains all heats as one batch, in budgets that double until each job's own is spent. Between budgets it wraps
/// phases and drops hopeless starts. If the run stops, each start counts as it stands. Heat k is the jobs from
/// `starts[k]` up to `starts[k + 1]`. The jobs are overwritten, but keep their memory for the caller's next race.
[[nodiscard]] Standings race_in_place(const Search& search, std::span<TrainJob> jobs, std::span<const int> starts,
                                      const RaceRules& rules);

/// The winner of each heat in such a race; null where no start was fit.
[[nodiscard]] std::vector<SharedCandidate> race(const Search& search, std::vector<Heat> heats,
                                                const RaceRules& rules = {});

/// The result of each job, trained as a heat of its own; null where it is unfit.
[[nodiscard]] std::vector<SharedCandidate> train_each(const Search& search, std::vector<TrainJob> jobs,
                                                      const RaceRules& rules = {});

}  // namespace evinet
