#include "search/evolve/evaluator.hpp"

#include <algorithm>
#include <iterator>

#include "run/race.hpp"
#include "run/starts.hpp"
#include "search/evolve/inherit.hpp"

namespace evinet {
namespace {

// Tuned on regression.
/// An inherited start is worth about this many fresh ones.
constexpr int kInheritanceWorth = 3;

Restarts starts_of(const Search& search, const Individual& individual, int restarts) {
  Restarts starts;
  int first = 0;
  if (individual.trained) {
    starts.push_back(inherited_job(search, individual.shape, individual.trained->network()));
    first = static_cast<int>(topology_hash(individual.shape) % kInputScales.size());
    restarts -= kInheritanceWorth;
  }
  for (int restart = first; restart < first + restarts; ++restart)
    starts.push_back(fresh_job(search, individual.shape, restart));
  return starts;
}

/// The best of each group's `restarts` starts, with the mean fitness of those that are fit. Null where none is.
std::vector<SharedCandidate> best_with_mean_fitness(const Search& search, std::vector<Restarts> groups, int restarts) {
  std::vector<TrainJob> jobs;
  for (Restarts& group : groups) std::ranges::move(group, std::back_inserter(jobs));
  const std::vector<SharedCandidate> all = train_each(search, std::move(jobs));
  std::vector<SharedCandidate> winners(groups.size());
  for (auto first = all.begin(); SharedCandidate & winner : winners) {
    std::vector<SharedCandidate> fit(first, first + restarts);
    first += restarts;
    if (std::erase(fit, nullptr) == restarts) continue;
    Candidate best = **std::ranges::max_element(fit, {}, &Candidate::fitness);
    double sum = 0;
    for (const SharedCandidate& start : fit) sum += start->fitness;
    best.fitness = sum / static_cast<double>(fit.size());
    winner = std::make_shared<const Candidate>(std::move(best));
  }
  return winners;
}

}  // namespace

void Evaluator::adopt(const Topology& shape, const SharedCandidate& candidate) {
  records_[topology_hash(shape)] = {candidate ? candidate->fitness : kUnfit, candidate};
}

void Evaluator::score(std::span<Individual> generation, double bar) {
  std::vector<const Individual*> newcomers;
  std::vector<Restarts> groups;
  for (const Individual& individual : generation) {
    if (!records_.try_emplace(topology_hash(individual.shape)).second) continue;
    newcomers.push_back(&individual);
    groups.push_back(starts_of(search_, individual, evolution_.restarts));
  }
  const std::vector<SharedCandidate> winners =
      evolution_.mean_of_restarts
          ? best_with_mean_fitness(search_, std::move(groups), evolution_.restarts)
          : race(search_, std::move(groups), {.drop_losers = evolution_.takes_short_cuts(), .bar = bar});
  for (int group = 0; const SharedCandidate& winner : winners) {
    adopt(newcomers[group++]->shape, winner);
    pool_.add(winner);
  }
  for (Individual& individual : generation) {
    const Record& record = records_.at(topology_hash(individual.shape));
    individual.trained = record.candidate.lock();
    individual.fitness = record.fitness;
  }
}

}  // namespace evinet
