#pragma once
#include <string>
#include <vector>

namespace evinet {

struct Spread {
  double best = 0;
  double mean = 0;
  double worst = 0;
};

/// One generation of `evolve`, over the individuals that were scored. `weights.best` is the size of the fittest.
struct GenerationRecord {
  Spread fitness;
  Spread weights;
};

/// A trained network, without its weights.
struct NetworkRecord {
  std::string shape;  ///< From describe(Topology).
  int weights = 0;
  int hidden_units = 0;
  double log_evidence = 0;
  double fitness = 0;
};

/// What the search saw. All numbers are finite.
struct History {
  std::vector<GenerationRecord> generations;
  std::vector<int> last_population;    ///< Weights of each individual, fittest first.
  std::vector<NetworkRecord> growth;   ///< The network after each round of `grow`.
  std::vector<NetworkRecord> ranking;  ///< The fittest networks, best first; a few hundred at most.
};

}  // namespace evinet
