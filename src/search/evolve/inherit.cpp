#include "search/evolve/inherit.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numbers>
#include <numeric>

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

/// Topology::first_weight of every layer, and of the end.
std::array<int, kMaxLayers + 1> first_weights(const Topology& topology) {
  std::array<int, kMaxLayers + 1> first{};
  for (int layer = 1; layer < topology.count; ++layer) {
    first[layer + 1] = first[layer] + topology.layers[layer].units * (topology.fan_in(layer) + 1);
  }
  return first;
}

/// Writes a network's weights from the first to the last.
struct WeightWriter {
  double* next;
  Random random;

  void copy(const double* from, int count) { next = std::copy_n(from, count, next); }
  /// Uniform, with a standard deviation of `scale`.
  void draw(int count, double scale) {
    next = std::generate_n(next, count, [&] { return scale * std::numbers::sqrt3 * (2 * random.uniform() - 1); });
  }
  /// Rows that start as those of a matrix of another width do, and end in draws.
  void refit_rows(const double* from, int rows, int old_width, int width, double scale) {
    if (width == old_width) {
      copy(from, rows * width);
      return;
    }
    for (int row = 0; row < rows; ++row, from += old_width) {
      copy(from, std::min(width, old_width));
      draw(std::max(0, width - old_width), scale);
    }
  }
};

void fill_weights(Network& network, const Network& parent, Random random) {
  const Topology& child = network.topology;
  const Topology& old = parent.topology;
  const Twins twins = twin_layers(child, old);
  const auto old_first = first_weights(old);
  const unsigned count = child.weight_count();
  network.weights.reserve(std::bit_ceil(count));  // So that the next child is likely to fit too.
  network.weights.resize(count);
  WeightWriter writer{network.weights.data(), random};
  for (int layer = 1; layer < child.count; ++layer) {
    const Twin to = twins[layer];
    const int units = child.layers[layer].units;
    const int old_units = old.layers[to.layer].units;
    const double spread = 1 / std::sqrt(child.fan_in(layer));
    for (unsigned sources = child.layers[layer].sources; sources != 0; sources &= sources - 1) {
      const int source = std::countr_zero(sources);
      const Twin from = twins[source];
      const int width = child.layers[source].units;
      if (from.units > 0 && old.connected(from.layer, to.layer)) {
        const int matrix = old_first[to.layer] + old_units * old.fan_in_before(to.layer, from.layer);
        writer.refit_rows(&parent.weights[matrix], to.units, old.layers[from.layer].units, width,
                          kNewLinkScale * spread);
      } else {
        writer.draw(to.units * width, kNewLinkScale * spread);
      }
      writer.draw((units - to.units) * width, spread);
    }
    if (to.units > 0) writer.copy(&parent.weights[old_first[to.layer + 1] - old_units], to.units);
    writer.draw(units - to.units, 1);
  }
}

}  // namespace

bool can_inherit(const Topology& child, const Topology& parent) {
  if (TrainingSet::wants_raw_targets(child) != TrainingSet::wants_raw_targets(parent)) return false;
  const auto hidden = [](const Topology& topology) { return std::span(topology.layers + 1, topology.count - 2); };
  return std::ranges::find_first_of(hidden(child), hidden(parent), alike) != hidden(child).end();
}

void set_inherited(TrainJob& job, const Search& search, const HashedTopology& child, const Network& parent) {
  set_warm(job, search, child.topology);
  Network& network = job.network;
  fill_weights(network, parent, Random(derive_key(search.seed, Stream::inheritance, child.hash)));
  if (!search.set.family().learns_prior) {
    network.precisions.front() = parent.precisions.front();
    return;
  }
  const std::vector<double>& weights = network.weights;
  const double squares = std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
  network.precisions.front().alpha =
      std::min(search.training.alpha, updated_alpha(static_cast<double>(weights.size()), squares));
  network.beta = std::max(parent.beta, network.beta);
}

}  // namespace evinet
