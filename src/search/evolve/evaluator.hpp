#pragma once
#include <memory>
#include <span>
#include <vector>

#include "run/race.hpp"
#include "run/starts.hpp"
#include "search/evolve/evolve.hpp"
#include "search/evolve/hash_index.hpp"

namespace evinet {

struct Individual {
  HashedTopology shape;  ///< Canonical.
  /// Before scoring, a parent's, if the individual can inherit from it. After, its own, until the next generation is
  /// scored. May be null.
  const Network* network = nullptr;
  SharedCandidate owner;  ///< Of `network`, unless that was trained in this generation.
  double fitness = kUnfit;
};

/// Scores generations. It trains each topology once, and tells topologies apart by their hashes. It remembers every
/// fitness, but weights only while the pool or the population has them.
class Evaluator {
 public:
  /// Adds what it trains to `pool`.
  Evaluator(const Search& search, const Evolution& evolution, Pool& pool)
      : search_(search), evolution_(evolution), pool_(pool) {}

  [[nodiscard]] bool knows(const HashedTopology& shape) const { return index_.contains(shape.hash); }
  /// Says that knows() will soon be asked.
  void expect(const HashedTopology& shape) const { index_.expect(shape.hash); }
  /// Before the first generation: lets `candidate` stand for a topology that is not yet known.
  void adopt(const HashedTopology& shape, const SharedCandidate& candidate);

  /// `bar` is as in RaceRules. The last generation must still be alive.
  void score(std::span<Individual> generation, double bar);
  /// Frees the networks of the generation before the last. That takes one thread a while, so others may meanwhile use
  /// the const functions.
  void tidy() { spent_.clear(); }

 private:
  struct Record {
    double fitness = kUnfit;
    std::weak_ptr<const Candidate> candidate;
  };

  void enter(std::span<const Individual> generation);
  void look_ahead(std::span<const Individual> generation, int group) const;
  void write_jobs(std::span<const Individual> generation);
  [[nodiscard]] SharedCandidate copy_from_race(int record);

  const Search& search_;
  const Evolution& evolution_;
  Pool& pool_;
  HashIndex index_;
  std::vector<Record> records_;  // By the numbers of `index_`.

  RaceResults last_race_;  // Of the last race, whose groups are the records from `first_raced_` on.
  int first_raced_ = 0;
  RaceResults spent_;  // Of the race before, until tidy().

  // Of the generation in hand. They are members so that each generation uses the memory of the last.
  std::vector<int> record_of_;  // For each individual.
  std::vector<int> newcomers_;  // For each group, its individual.
  std::vector<int> starts_;     // For each group, its first job.
  std::vector<TrainJob> jobs_;
};

}  // namespace evinet
