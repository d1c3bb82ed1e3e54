#pragma once
#include <span>
#include <vector>

#include "run/pool.hpp"
#include "run/search.hpp"

namespace evinet {

/// A group of starts that compete for one place.
using Restarts = std::vector<TrainJob>;

struct RaceRules {
  /// Whether the worse half of each group is dropped between budgets. Otherwise every start runs its course.
  bool drop_losers = true;
  /// A start that has little prospect of this fitness is not trained further.
  double bar = kUnfit;
  /// Whether a start that the run stops in mid-budget gets its evidence, by one more pass that cannot be stopped.
  /// Otherwise it counts as it stood before that budget.
  bool score_stopped = true;
  bool retraining = false;  ///< As in BatchRules.
};

struct BestStart {
  const TrainResult* best = nullptr;  ///< Null if no start was fit.
  double fitness = kUnfit;            ///< Of the best.
  double mean_fitness = kUnfit;       ///< Over the fit starts.
};

struct RaceResults {
  std::vector<BestStart> groups;
  /// What `groups` point into: each batch as the back end returned it. Thousands of networks are freed far faster
  /// together than one by one in another order, so a caller copies the few that it keeps.
  std::vector<std::vector<TrainResult>> batches;

  /// Empties the outcome, faster than their destructor would.
  void clear();
};

/// Trains all groups as one batch, in budgets that double until each job's own is spent. Between budgets it wraps
/// phases and drops hopeless starts. If the run stops, each start counts as it stands. Group k is the jobs from
/// `firsts[k]` up to `firsts[k + 1]`. The jobs are overwritten, but keep their memory for the caller's next race.
[[nodiscard]] RaceResults race_in_place(const Search& search, std::span<TrainJob> jobs, std::span<const int> firsts,
                                        const RaceRules& rules);

/// The winner of each group in such a race; null where no start was fit.
[[nodiscard]] std::vector<SharedCandidate> race(const Search& search, std::vector<Restarts> groups,
                                                const RaceRules& rules = {});

/// The result of each job, trained as a group of its own; null where it is unfit.
[[nodiscard]] std::vector<SharedCandidate> train_each(const Search& search, std::vector<TrainJob> jobs,
                                                      const RaceRules& rules = {});

/// The candidates, trained on from where they are, on the search's rows. Empty if the run stops first.
[[nodiscard]] Pool trained_on(const Search& search, std::span<const SharedCandidate> candidates, int steps,
                              RaceRules rules = {});

}  // namespace evinet
