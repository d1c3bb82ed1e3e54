#pragma once
#include <memory>
#include <span>
#include <unordered_map>

#include "network/topology.hpp"
#include "search/evolve/evolve.hpp"

namespace evinet {

struct Individual {
  Topology shape;  ///< Canonical.
  /// Before scoring, a parent's, if the individual can inherit from it. After, its own. May be null.
  SharedCandidate trained;
  double fitness = kUnfit;
};

/// Scores generations. It trains each topology once, and tells topologies apart by their hashes. It remembers every
/// fitness, but weights only while the pool or a population has them.
class Evaluator {
 public:
  /// Adds what it trains to `pool`.
  Evaluator(const Search& search, const Evolution& evolution, Pool& pool)
      : search_(search), evolution_(evolution), pool_(pool) {}

  [[nodiscard]] bool knows(const Topology& shape) const { return records_.contains(topology_hash(shape)); }
  /// Lets `candidate`, which is null if no start was fit, stand for a topology.
  void adopt(const Topology& shape, const SharedCandidate& candidate);
  /// `bar` is as in RaceRules.
  void score(std::span<Individual> generation, double bar);

 private:
  struct Record {
    double fitness = kUnfit;
    std::weak_ptr<const Candidate> candidate;
  };

  const Search& search_;
  const Evolution& evolution_;
  Pool& pool_;
  std::unordered_map<std::uint64_t, Record> records_;
};

}  // namespace evinet
