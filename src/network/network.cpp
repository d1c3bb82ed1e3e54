#include "network/network.hpp"

#include "network/topology.hpp"
#include "rules/starting_weights.hpp"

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
  int index = 0;
  for (int layer = 1; layer < topology.count; ++layer) {
    const StartingSpread spread = starting_spread(topology, layer, input_scale);
    const int biases = topology.bias_start(layer);
    for (; index < biases + topology.layers[layer].units; ++index) {
      const double draw = starting_draw(seed, index) * (index < biases ? spread.weights : spread.biases);
      weights[index] = network.held(index) ? 0.0 : draw;
    }
  }
  return weights;
}

}  // namespace evinet
