#include "search/evolve/inherit.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <numeric>

#include "network/topology.hpp"
#include "rules/random.hpp"

namespace evinet {
namespace {

// Tuned on regression.
constexpr double kNewLinkScale = 0.05;

/// The layer of the parent that one of the child stands for. The first `units` of each are the same units.
struct Twin {
  int layer = 0;
  int units = 0;
};

using Twins = std::array<Twin, kMaxLayers>;

/// Whether two hidden layers have the same activation, and the child's reads the inputs if the parent's does.
bool alike(const Layer& mine, const Layer& theirs) {
  return mine.activation == theirs.activation && (theirs.sources & 1U) <= (mine.sources & 1U);
}

/// A hidden layer's twin is the first free one that is alike.
Twins twin_layers(const Topology& child, const Topology& parent) {
  Twins twins{};
  const auto pair_up = [&](int mine, int theirs) {
    twins[mine] = {theirs, std::min(child.layers[mine].units, parent.layers[theirs].units)};
  };
  pair_up(0, 0);
  pair_up(child.count - 1, parent.count - 1);
  unsigned taken = 0;
  for (int mine = 1; mine < child.count - 1; ++mine) {
    for (int theirs = 1; theirs < parent.count - 1; ++theirs) {
      if (!alike(child.layers[mine], parent.layers[theirs]) || (taken >> theirs & 1U) != 0) continue;
      pair_up(mine, theirs);
      taken |= 1U << theirs;
      break;
    }
  }
  return twins;
}

std::vector<double> inherited_weights(const Topology& child, const Network& parent, Random random) {
  const Topology& old = parent.topology;
  const Twins twins = twin_layers(child, old);
  std::vector<double> weights;
  // Of `count` weights, the first `kept` are the parent's from `first` on. The rest are uniform, with this sd.
  const auto append = [&](int count, int kept, int first, double sd) {
    for (int k = 0; k < count; ++k)
      weights.push_back(k < kept ? parent.weights[first + k] : sd * std::numbers::sqrt3 * (2 * random.uniform() - 1));
  };
  for (int layer = 1; layer < child.count; ++layer) {
    const Twin to = twins[layer];
    const double spread = 1 / std::sqrt(child.fan_in(layer));
    for (int source = 0; source < layer; ++source) {
      if (!child.connected(source, layer)) continue;
      const Twin from = twins[source];
      const int kept = old.connected(from.layer, to.layer) ? from.units : 0;
      const int matrix = old.matrix_start(from.layer, to.layer);
      const int width = child.layers[source].units;
      for (int unit = 0; unit < to.units; ++unit)
        append(width, kept, matrix + unit * old.layers[from.layer].units, kNewLinkScale * spread);
      append((child.layers[layer].units - to.units) * width, 0, 0, spread);
    }
    append(child.layers[layer].units, to.units, old.bias_start(to.layer), 1);
  }
  return weights;
}

}  // namespace

bool can_inherit(const Topology& child, const Topology& parent) {
  if (TrainingSet::wants_raw_targets(child) != TrainingSet::wants_raw_targets(parent)) return false;
  const auto hidden = [](const Topology& topology) { return std::span(topology.layers + 1, topology.count - 2); };
  return std::ranges::find_first_of(hidden(child), hidden(parent), alike) != hidden(child).end();
}

TrainJob inherited_job(const Search& search, const Topology& child, const Network& parent) {
  TrainJob job = warm_job(search, with_prior(search, child, 1));
  Network& network = job.network;
  network.weights =
      inherited_weights(child, parent, Random(derive_key(search.seed, Stream::inheritance, topology_hash(child))));
  if (!search.set.family().learns_prior) {
    network.precisions.front() = parent.precisions.front();
    return job;
  }
  const std::vector<double>& weights = network.weights;
  const double squares = std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
  network.precisions.front().alpha =
      std::min(search.training.alpha, updated_alpha(static_cast<double>(weights.size()), squares));
  network.beta = std::max(parent.beta, network.beta);
  return job;
}

}  // namespace evinet
