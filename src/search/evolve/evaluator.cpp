#include "search/evolve/evaluator.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "base/prefetch.hpp"
#include "search/evolve/inherit.hpp"

namespace evinet {
namespace {

// Tuned on regression.
/// An inherited start is worth about this many fresh ones.
constexpr int kInheritanceWorth = 3;

}  // namespace

void Evaluator::adopt(const HashedTopology& shape, const SharedCandidate& candidate) {
  index_.enter(shape.hash);
  records_.push_back({candidate->fitness, candidate});
  first_raced_ = index_.size();
}

void Evaluator::score(std::span<Individual> generation, double bar) {
  const int first_new = index_.size();
  enter(generation);
  write_jobs(generation);

  // The last race is spent, so copy what lives on.
  for (int slot = 0; slot < generation.size(); ++slot) {
    const int record = record_of_[slot];
    if (record >= first_raced_ && record < first_new) generation[slot].owner = copy_from_race(record);
  }
  spent_ = std::move(last_race_);
  first_raced_ = first_new;
  last_race_ = race_in_place(search_, std::span(jobs_).first(starts_.back()), starts_,
                             {.drop_losers = evolution_.takes_short_cuts(), .bar = bar});

  for (const BestStart& group : last_race_.groups) {
    const double fitness = evolution_.mean_of_restarts ? group.mean_fitness : group.fitness;
    records_.push_back({fitness});
    if (group.best != nullptr && pool_.admits(fitness, static_cast<int>(group.best->network.weights.size())))
      pool_.add(copy_from_race(static_cast<int>(records_.size()) - 1));
  }
  parallel_for_small(static_cast<int>(generation.size()), search_.run.threads(), [&](int slot) {
    Individual& individual = generation[slot];
    const int record = record_of_[slot];
    individual.fitness = records_[record].fitness;
    if (record >= first_raced_) {
      const TrainResult* best = last_race_.groups[record - first_raced_].best;
      individual.network = best != nullptr ? &best->network : nullptr;
    } else {
      individual.owner = records_[record].candidate.lock();
      individual.network = individual.owner ? &individual.owner->network() : nullptr;
    }
  });
}

/// Gives each individual a record's number, and each new topology a group.
void Evaluator::enter(std::span<const Individual> generation) {
  const int starts_of_heir = 1 + std::max(0, evolution_.restarts - kInheritanceWorth);
  record_of_.clear();
  newcomers_.clear();
  starts_ = {0};
  for (int slot = 0; slot < generation.size(); ++slot) {
    if (slot + 2 * kLookAhead < generation.size()) expect(generation[slot + 2 * kLookAhead].shape);
    const auto [record, added] = index_.enter(generation[slot].shape.hash);
    record_of_.push_back(record);
    if (!added) continue;
    newcomers_.push_back(slot);
    starts_.push_back(starts_.back() + (generation[slot].network != nullptr ? starts_of_heir : evolution_.restarts));
  }
}

void Evaluator::look_ahead(std::span<const Individual> generation, int group) const {
  if (group + 2 * kLookAhead >= newcomers_.size()) return;
  prefetch(generation[newcomers_[group + 2 * kLookAhead]].network);
  if (const Network* parent = generation[newcomers_[group + kLookAhead]].network) {
    prefetch(parent->weights.data(), parent->weights.size());
  }
}

void Evaluator::write_jobs(std::span<const Individual> generation) {
  if (jobs_.size() < starts_.back()) jobs_.resize(starts_.back());
  parallel_for_small(static_cast<int>(newcomers_.size()), search_.run.threads(), [&](int group) {
    look_ahead(generation, group);
    const Individual& individual = generation[newcomers_[group]];
    int job = starts_[group];
    int restart = 0;
    if (individual.network != nullptr) {
      set_inherited(jobs_[job++], search_, individual.shape, *individual.network);
      restart = static_cast<int>(individual.shape.hash % kInputScales.size());
    }
    while (job < starts_[group + 1]) set_fresh(jobs_[job++], search_, individual.shape, restart++);
  });
}

/// The winner of the record's group in the last race, copied at most once; null if there was none.
SharedCandidate Evaluator::copy_from_race(int record) {
  const TrainResult* best = last_race_.groups[record - first_raced_].best;
  SharedCandidate copy = records_[record].candidate.lock();
  if (copy || best == nullptr) return copy;
  Candidate candidate = evinet::score(*best, search_.set, search_.scoring);
  candidate.fitness = records_[record].fitness;
  copy = std::make_shared<const Candidate>(std::move(candidate));
  records_[record].candidate = copy;
  return copy;
}

}  // namespace evinet
