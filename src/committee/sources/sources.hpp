#pragma once
#include <functional>
#include <vector>

#include "run/pool.hpp"

namespace evinet {

/// Makes networks for a committee, given what the search found and the best small network of that.
using Source = std::function<std::vector<SharedCandidate>(const Found& found, const Candidate& best)>;

/// The pool's `count` fittest. An unguarded search keeps networks that interpolate, which are left out: leave-one-out
/// would take them for the most accurate.
[[nodiscard]] inline Source searched_networks(int count) {
  return [count](const Found& found, const Candidate& /*best*/) {
    std::vector<SharedCandidate> networks = found.pool.leaders(count);
    std::erase_if(networks,
                  [&](const SharedCandidate& own) { return !score(own->trained, found.search.set, {}).fit(); });
    return networks;
  };
}

struct WideNetworks {
  Stage stage;
  int count = 0;    ///< Fewer on a long table.
  double size = 0;  ///< Their most weights, over the square root of the rows.
  int steps = 0;
  int search_rows = 0;  ///< The sample on which the small network was found.
  int max_weights = 0;
  std::vector<Activation> activations;
};

/// Networks larger than the evidence would pick, of one or two layers and varied sizes. Each alone overfits a little,
/// but their errors differ, so their mean is more accurate than the best small network.
[[nodiscard]] Source wide_networks(const WideNetworks& plan);

}  // namespace evinet
