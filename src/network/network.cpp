#include "network/network.hpp"

#include <cmath>

#include "network/topology.hpp"
#include "rules/random.hpp"

namespace evinet {

int live_weight_count(const Network& network) {
  const int count =
      network.weights.empty() ? network.topology.weight_count() : static_cast<int>(network.weights.size());
  if (network.groups.empty()) return count;
  int live = 0;
  for (int weight = 0; weight < count; ++weight) live += network.pruned(weight) ? 0 : 1;
  return live;
}

std::vector<bool> used_inputs(const Network& network) {
  std::vector<bool> used(network.topology.inputs(), false);
  for_each_weight(network.topology, [&](const WeightPlace& place) {
    if (place.from_layer == 0 && !network.pruned(place.index)) used[place.from_unit] = true;
  });
  return used;
}

std::vector<double> random_weights(const Network& network, std::uint64_t seed, double input_scale) {
  const Topology& topology = network.topology;
  std::vector<double> weights(topology.weight_count());
  Random random(seed);
  int index = 0;
  for (int layer = 1; layer < topology.count; ++layer) {
    double scale = topology.connected(0, layer) ? input_scale : 1.0;
    if (layer == topology.count - 1 && topology.layers[layer].activation == Activation::identity) scale = 0.1;
    const double weight_scale = scale / std::sqrt(larger(topology.fan_in(layer), 1));
    const int biases = topology.bias_start(layer);
    for (; index < biases + topology.layers[layer].units; ++index) {
      const double draw = random.normal() * (index < biases ? weight_scale : scale);
      weights[index] = network.held(index) ? 0.0 : draw;
    }
  }
  return weights;
}

}  // namespace evinet
