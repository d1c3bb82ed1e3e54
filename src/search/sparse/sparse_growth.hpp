#pragma once
#include <vector>

#include "run/pool.hpp"
#include "run/search.hpp"

namespace evinet {

struct SparseGrowth {
  std::vector<Activation> activations;  ///< Starts take them in turn. Not empty.
  double sparsity = 0;                  ///< c: nats charged for each output weight that the data determine.
  int starts = 0;                       ///< For each new unit.
  /// BFGS steps each time a unit is optimised. Its weights have no prior, so more steps overfit.
  int unit_steps = 0;
  int most_rounds = 0;  ///< For each output.
  int max_weights = 0;  ///< Of the whole network, pruned weights included.
};

/// The incremental algorithm of Tzikas and Likas, section 4. Each round adds the best of several new units, optimises
/// every unit and its precision in turn, and removes those that no longer contribute. A change that lowers the
/// objective L is undone. It ends when L has risen by less than 1e-6 in each of ten successive rounds.
///
/// Adds the final network to `pool`, with L as its fitness, and to `history` each size as it stood when it was left.
/// More than two classes are grown one against all, and their output weights then refitted together under softmax.
/// If the run stops, the network is the one reached so far.
void grow_sparse(const Search& search, const SparseGrowth& growth, Pool& pool, History& history);

}  // namespace evinet
