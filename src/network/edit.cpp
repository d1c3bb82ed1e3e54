#include "network/edit.hpp"

#include <algorithm>
#include <cmath>

#include "network/topology.hpp"

namespace evinet {
namespace {

struct UnitPlace {
  int layer = -1;
  int unit = 0;
};

std::vector<UnitPlace> unit_places(const Topology& topology) {
  std::vector<UnitPlace> places;
  places.reserve(topology.unit_count());
  for (int layer = 0; layer < topology.count; ++layer) {
    for (int unit = 0; unit < topology.layers[layer].units; ++unit) places.push_back({layer, unit});
  }
  return places;
}

/// Units that depend on an input and that an output depends on. Inputs and outputs always count.
std::vector<bool> live_units(const Network& network) {
  const Topology& topology = network.topology;
  std::vector<std::pair<int, int>> links;  // In order of their destinations.
  for_each_weight(topology, [&](const WeightPlace& place) {
    if (place.is_bias() || network.pruned(place.index)) return;
    links.emplace_back(topology.first_unit(place.from_layer) + place.from_unit,
                       topology.first_unit(place.to_layer) + place.to_unit);
  });
  const int count = topology.unit_count();
  std::vector<bool> fed(count, false);
  std::vector<bool> heard(count, false);
  std::fill_n(fed.begin(), topology.inputs(), true);
  std::fill_n(heard.rbegin(), topology.outputs(), true);
  for (const auto& [from, to] : links) fed[to] = fed[to] || fed[from];
  for (auto link = links.rbegin(); link != links.rend(); ++link) {
    heard[link->first] = heard[link->first] || heard[link->second];
  }
  for (int unit = 0; unit < count; ++unit) {
    fed[unit] = unit < topology.inputs() || unit >= count - topology.outputs() || (fed[unit] && heard[unit]);
  }
  return fed;
}

/// Moves into the biases what comes from units that no input reaches, which are constants.
Network with_constants_folded(Network network) {
  const Topology& topology = network.topology;
  std::vector<bool> fed(topology.unit_count(), false);
  std::fill_n(fed.begin(), topology.inputs(), true);
  for_each_weight(topology, [&](const WeightPlace& place) {
    if (place.is_bias() || network.pruned(place.index)) return;
    if (fed[topology.first_unit(place.from_layer) + place.from_unit]) {
      fed[topology.first_unit(place.to_layer) + place.to_unit] = true;
      return;
    }
    const double sum = network.weights[topology.bias_start(place.from_layer) + place.from_unit];
    network.weights[topology.bias_start(place.to_layer) + place.to_unit] +=
        network.weights[place.index] * activate(topology.layers[place.from_layer].activation, sum).value;
  });
  return network;
}

/// `origins` is as in weight_origins. New weights are pruned.
Network moved_to(const Network& network, const Topology& topology, std::span<const int> origins) {
  Network result{topology, {}, {}, network.precisions, network.beta};
  for (const int origin : weight_origins(network.topology, topology, origins)) {
    result.weights.push_back(origin < 0 ? 0 : network.weights[origin]);
    result.groups.push_back(origin < 0 ? kHeld : network.group(origin));
  }
  return result;
}

}  // namespace

std::vector<int> weight_origins(const Topology& from, const Topology& to, std::span<const int> origins) {
  const std::vector<UnitPlace> places = unit_places(from);
  const auto origin = [&](int unit) { return origins[unit] < 0 ? UnitPlace{} : places[origins[unit]]; };
  std::vector<int> result(to.weight_count(), -1);
  for (int layer = 1; layer < to.count; ++layer) {
    const int first = to.first_unit(layer);
    const int biases = to.bias_start(layer);
    for (int unit = 0; unit < to.layers[layer].units; ++unit) {
      const UnitPlace old = origin(first + unit);
      if (old.layer < 1) continue;
      result[biases + unit] = from.bias_start(old.layer) + old.unit;
      for (int source = 0; source < layer; ++source) {
        if (!to.connected(source, layer)) continue;
        const int width = to.layers[source].units;
        const int first_source = to.first_unit(source);
        const int row = to.matrix_start(source, layer) + unit * width;
        int old_layer = -1;
        int old_row = 0;
        for (int k = 0; k < width; ++k) {
          const UnitPlace old_source = origin(first_source + k);
          if (old_source.layer < 0 || !from.connected(old_source.layer, old.layer)) continue;
          if (old_source.layer != old_layer) {
            old_layer = old_source.layer;
            old_row = from.matrix_start(old_layer, old.layer) + old.unit * from.layers[old_layer].units;
          }
          result[row + k] = old_row + old_source.unit;
        }
      }
    }
  }
  return result;
}

void prune(Network& network, int weight) {
  network.groups.resize(network.weights.size(), 0);
  network.groups[weight] = kHeld;
  network.weights[weight] = 0;
}

Network without_dead_units(const Network& network) {
  const std::vector<bool> live = live_units(network);
  std::vector<int> origins;
  Topology topology = network.topology;
  const std::vector<UnitPlace> places = unit_places(topology);
  for (int unit = 0; unit < live.size(); ++unit) {
    if (live[unit]) {
      origins.push_back(unit);
    } else {
      --topology.layers[places[unit].layer].units;
    }
  }
  if (origins.size() == live.size()) return network;
  for (int layer = topology.count - 2; layer > 0; --layer) {
    if (topology.layers[layer].units == 0) topology = without_layer(topology, layer);
  }
  // What is left of a network that no longer depends on its inputs is a constant: a linear model, all pruned.
  if (!topology.has_hidden_layer()) topology.layers[1].sources = 1;

  return moved_to(with_constants_folded(network), topology, origins);
}

Network with_inputs(const Network& network, std::span<const int> inputs) {
  Topology topology = network.topology;
  std::vector<int> origins(inputs.begin(), inputs.end());
  for (int unit = topology.inputs(); unit < topology.unit_count(); ++unit) origins.push_back(unit);
  topology.layers[0].units = static_cast<int>(inputs.size());
  return moved_to(network, topology, origins);
}

bool wrap_phases(Network& network) {
  const Topology& topology = network.topology;
  bool changed = false;
  for (int layer = 1; layer < topology.count; ++layer) {
    const Activation activation = topology.layers[layer].activation;
    if (activation != Activation::sin && activation != Activation::cos) continue;
    const bool hidden = layer < topology.count - 1;
    // Half a turn negates the unit. A sine undoes that by negating its sum, a hidden unit by negating what leaves it.
    const double period = hidden || activation == Activation::sin ? kPi : 2 * kPi;
    const int biases = topology.bias_start(layer);
    for (int unit = 0; unit < topology.layers[layer].units; ++unit) {
      double& bias = network.weights[biases + unit];
      if (std::abs(bias / period) < 0.5) continue;
      const double turns = std::round(bias / period);
      changed = true;
      bias -= turns * period;
      if (period != kPi || std::fmod(turns, 2) == 0) continue;
      for_each_weight(topology, [&](const WeightPlace& place) {
        const bool negated = hidden ? place.from_layer == layer && place.from_unit == unit
                                    : place.to_layer == layer && place.to_unit == unit;
        if (negated) network.weights[place.index] *= -1;
      });
    }
  }
  return changed;
}

}  // namespace evinet
