#include "search/evolve/inherit.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "network/edit.hpp"
#include "network/topology.hpp"
#include "rules/random.hpp"
#include "search/starts.hpp"

namespace evinet {
namespace {

constexpr double kNewLinkScale = 0.05;

/// For each unit of the child, its twin in the parent or -1. A hidden layer's twin is the first free one with the same
/// activation that also does, or does not, read the inputs. Empty if no hidden layer has one.
std::vector<int> twin_units(const Topology& child, const Topology& parent) {
  std::vector<int> twins(child.unit_count(), -1);
  const auto pair_up = [&](int mine, int theirs) {
    const auto first = twins.begin() + child.first_unit(mine);
    std::iota(first, first + std::min(child.layers[mine].units, parent.layers[theirs].units),
              parent.first_unit(theirs));
  };
  pair_up(0, 0);
  pair_up(child.count - 1, parent.count - 1);
  unsigned taken = 0;
  for (int mine = 1; mine < child.count - 1; ++mine) {
    for (int theirs = 1; theirs < parent.count - 1; ++theirs) {
      if ((taken >> theirs & 1U) != 0 || child.layers[mine].activation != parent.layers[theirs].activation ||
          (parent.connected(0, theirs) && !child.connected(0, mine))) {
        continue;
      }
      pair_up(mine, theirs);
      taken |= 1U << theirs;
      break;
    }
  }
  return taken != 0 ? twins : std::vector<int>{};
}

}  // namespace

std::optional<TrainJob> inherited_job(const Search& search, const Topology& child, const Network& parent) {
  if (TrainingSet::wants_raw_targets(child) != TrainingSet::wants_raw_targets(parent.topology)) return std::nullopt;
  const std::vector<int> twins = twin_units(child, parent.topology);
  if (twins.empty()) return std::nullopt;

  Network network = with_prior(search, child, 1);
  if (search.set.regression()) {
    network.beta = std::max(parent.beta, network.beta);
  } else {
    network.precisions.front() = parent.precisions.front();
  }
  Random random(derive_key(search.seed, Stream::inheritance, topology_hash(child)));
  const std::vector<int> origins = weight_origins(parent.topology, child, twins);
  network.weights.resize(origins.size());
  for (int layer = 1, index = 0; layer < child.count; ++layer) {
    const int first_unit = child.first_unit(layer);
    const int units = child.layers[layer].units;
    const double spread = 1 / std::sqrt(child.fan_in(layer));
    const auto set_next = [&](double scale) {
      network.weights[index] = origins[index] >= 0 ? parent.weights[origins[index]]
                                                   : scale * std::numbers::sqrt3 * (2 * random.uniform() - 1);
      ++index;
    };
    for (int source = 0; source < layer; ++source) {
      for (int unit = 0; child.connected(source, layer) && unit < units; ++unit) {
        const double scale = twins[first_unit + unit] >= 0 ? kNewLinkScale * spread : spread;
        for (int k = 0; k < child.layers[source].units; ++k) set_next(scale);
      }
    }
    for (int unit = 0; unit < units; ++unit) set_next(1);
  }
  if (search.set.regression()) {
    const double squares =
        std::inner_product(network.weights.begin(), network.weights.end(), network.weights.begin(), 0.0);
    network.precisions.front().alpha =
        std::min(search.training.alpha, updated_alpha(static_cast<double>(origins.size()), squares));
  }
  return warm_job(search, std::move(network));
}

}  // namespace evinet
