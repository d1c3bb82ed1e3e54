#include "search/simplify.hpp"

#include <algorithm>

#include "network/edit.hpp"
#include "network/topology.hpp"
#include "run/race.hpp"
#include "run/starts.hpp"
#include "search/removals.hpp"

namespace evinet {
namespace {

// Tuned on regression.
constexpr int kSimplifyRounds = 3;
constexpr int kSimplifySteps = 40;

/// The fittest of the path's end and of points part of the way along, retrained; null if none is fitter.
SharedCandidate after_removals(const Search& search, const Candidate& candidate, bool whole_units) {
  const Network& network = candidate.network();
  const Evaluation seen =
      search.run.evaluate_one({search.set.view_for(network.topology), &network, {.posterior = true}});
  if (!seen.finite) return nullptr;
  const std::vector<Network> path = removal_path(network, seen.posterior, whole_units);
  Restarts group;
  for (auto length = path.size(); length > 0 && group.size() < 4; length /= 2) {
    group.push_back(warm_job(search, without_dead_units(path[length - 1])));
    group.back().budget = std::min(group.back().budget, kSimplifySteps);
  }
  const SharedCandidate best = race(search, {group}).front();
  return best && best->fitness > candidate.fitness ? best : nullptr;
}

}  // namespace

SharedCandidate simplified(const Search& search, SharedCandidate candidate) {
  Search lenient = search;
  lenient.scoring.unfinished_cost = 0;
  SharedCandidate current = std::make_shared<const Candidate>(score(candidate->trained, search.set, lenient.scoring));
  for (const bool whole_units : {true, false}) {
    for (int round = 0; round < kSimplifyRounds && !search.run.stopped(); ++round) {
      const SharedCandidate smaller = after_removals(lenient, *current, whole_units);
      if (!smaller) break;
      candidate = current = smaller;
    }
  }
  return candidate;
}

SharedCandidate cut_down(const Search& search, const Candidate& candidate, int most_weights) {
  constexpr int kSteps = 6;
  TrainResult trained = candidate.trained;
  if (search.set.rows() * variance_work(candidate.topology()) * kSteps > kMostUnbrokenWork) return nullptr;
  for (int size = live_weight_count(trained.network); size > most_weights;) {
    size = std::max(most_weights, size / 2);
    const Network& network = trained.network;
    const Evaluation seen =
        search.run.evaluate_one({search.set.view_for(network.topology), &network, {.posterior = true}});
    if (!seen.finite) return nullptr;
    TrainJob job = warm_job(search, pruned_to(network, seen.posterior, size));
    job.schedule.warm_up = 0;
    job.budget = kSteps;
    trained = std::move(search.run.train({&job, 1}, {.essential = true, .retraining = true}).front());
  }
  return std::make_shared<const Candidate>(score(std::move(trained), search.set, search.scoring));
}

}  // namespace evinet
