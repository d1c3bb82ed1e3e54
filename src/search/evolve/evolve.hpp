#pragma once
#include <vector>

#include "run/pool.hpp"
#include "run/search.hpp"
#include "search/evolve/operators.hpp"

namespace evinet {

struct Evolution {
  int population = 0;
  int generations = 0;  ///< After the first population.
  int restarts = 0;
  double crossover = 0;
  double mutation = 0;
  int elite = 0;
  std::vector<Activation> activations;
  bool mean_of_restarts = false;
  /// As published: a random first population, and every restart fresh and trained in full. Otherwise the first
  /// population holds the one-neuron networks and the pool's best, children inherit weights, a child already scored
  /// mutates again, and hopeless starts are dropped.
  bool as_published = false;

  /// Whether children inherit weights and hopeless starts are dropped. Either would bias a mean of restarts.
  [[nodiscard]] bool takes_short_cuts() const { return !as_published && !mean_of_restarts; }
};

/// The genetic search over topologies of Matteucci and Spadoni, algorithm 2. Adds what it trains to `pool`.
void evolve(const Search& search, const Evolution& evolution, Pool& pool, History& history);

}  // namespace evinet
