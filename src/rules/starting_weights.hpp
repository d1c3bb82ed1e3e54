#pragma once
#include <cmath>
#include <cstdint>

#include "rules/random.hpp"
#include "rules/topology.hpp"

namespace evinet {

/// The standard deviations of a layer's starting weights and biases; see random_weights in network/network.hpp.
struct StartingSpread {
  double weights;
  double biases;
};

EVINET_HOST_DEVICE inline StartingSpread starting_spread(const Topology& topology, int layer, double input_scale) {
  double scale = topology.connected(0, layer) ? input_scale : 1.0;
  if (layer == topology.count - 1 && topology.layers[layer].activation == Activation::identity) scale = 0.1;
  return {scale / std::sqrt(static_cast<double>(larger(topology.fan_in(layer), 1))), scale};
}

/// The standard normal variable behind the weight with this index in the flat layout.
EVINET_HOST_DEVICE inline double starting_draw(std::uint64_t seed, int index) {
  Random random(seed);
  random.skip_normals(index);
  return random.normal();
}

}  // namespace evinet
