#include "backend/cpu/plan.hpp"

namespace evinet::cpu {
namespace {

LayerPlan plan_layer(const Topology& topology, int index) {
  LayerPlan layer{topology.layers[index].activation, topology.first_unit(index), topology.layers[index].units,
                  topology.first_weight(index)};
  for (int other = 0; other < topology.count; ++other) {
    const bool source = topology.connected(other, index);
    if (!source && !topology.connected(index, other)) continue;
    const int width = topology.layers[other].units;
    const int start = source ? topology.matrix_start(other, index) : topology.matrix_start(index, other);
    const int first = topology.first_unit(other);
    for (int k = 0; k < width; ++k) {
      (source ? layer.sources : layer.destinations).push_back(first + k);
      for (int unit = 0; unit < layer.units; ++unit) {
        if (source) {
          layer.incoming.push_back(start + unit * width + k);
        } else {
          layer.outgoing.push_back(start + k * layer.units + unit);
        }
      }
    }
  }
  layer.sources.push_back(topology.unit_count());
  const int biases = topology.bias_start(index);
  for (int unit = 0; unit < layer.units; ++unit) layer.incoming.push_back(biases + unit);
  return layer;
}

}  // namespace

Plan::Plan(const Topology& source) : topology(source), units(source.unit_count()), weights(source.weight_count()) {
  for (int index = 1; index < topology.count; ++index) {
    const LayerPlan& layer = layers.emplace_back(plan_layer(topology, index));
    for (int unit = 0; unit < layer.units; ++unit) {
      for (int f = 0; f < layer.fan(); ++f) flat.push_back(layer.incoming[f * layer.units + unit]);
    }
  }
}

}  // namespace evinet::cpu
