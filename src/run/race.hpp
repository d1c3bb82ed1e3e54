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

/// Trains all groups as one batch, in budgets that double until each job's own is spent. Between budgets it wraps
/// phases and drops hopeless starts. If the run stops, each start counts as it stands. Returns each group's winner;
/// null where no start was fit.
[[nodiscard]] std::vector<SharedCandidate> race(const Search& search, std::vector<Restarts> groups,
                                                const RaceRules& rules = {});

/// The result of each job, trained as a group of its own; null where it is unfit.
[[nodiscard]] std::vector<SharedCandidate> train_each(const Search& search, std::vector<TrainJob> jobs,
                                                      const RaceRules& rules = {});

/// The candidates, trained on from where they are, on the search's rows. Empty if the run stops first.
[[nodiscard]] Pool trained_on(const Search& search, std::span<const SharedCandidate> candidates, int steps,
                              RaceRules rules = {});

}  // namespace evinet
