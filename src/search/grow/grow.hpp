#pragma once
#include <vector>

#include "run/pool.hpp"
#include "run/search.hpp"

namespace evinet {

struct Growth {
  int paths = 0;                        ///< Networks grown side by side, from different prior widths.
  std::vector<Activation> activations;  ///< Empty: sines alone, and only while the residuals hold a wave.
  bool waves = false;                   ///< Whether to propose a sine unit where the residuals hold a wave.
  double sparsity = 0;                  ///< Nats charged for each weight that the data determine.
};

/// Adds hidden units one at a time: propose, refit, polish, prune. The loop is that of Tzikas and Likas, but every
/// weight has a prior and sizes are compared by their Laplace evidence. Adds each size to `pool`.
void grow(const Search& search, const Growth& growth, Pool& pool, History& history);

}  // namespace evinet
