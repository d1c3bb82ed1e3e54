#include "search/sparse/one_output.hpp"

#include <algorithm>
#include <map>

#include "network/topology.hpp"

namespace evinet {
namespace {

struct FeedingUnit {
  const SparseUnit* unit;
  int output;
};

std::shared_ptr<const Matrix> lone_column(const Matrix& matrix, int col, int rows) {
  auto column = std::make_shared<Matrix>(rows, 1);
  std::copy_n(matrix.column(col).begin(), rows, column->values.begin());
  return column;
}

}  // namespace

DataView output_view(const DataView& data, int output) {
  DataView view = data;
  view.targets = lone_column(*data.targets, output, data.rows);
  if (data.noise_weights) view.noise_weights = lone_column(*data.noise_weights, output, data.rows);
  if (data.likelihood == Likelihood::softmax) view.likelihood = Likelihood::bernoulli;
  return view;
}

Network merged_network(std::span<const SparseModel> models) {
  const int outputs = static_cast<int>(models.size());
  std::map<Activation, std::vector<FeedingUnit>> layers;
  double variance = 0;
  for (int output = 0; output < outputs; ++output) {
    for (const SparseUnit& unit : models[output].parameters.units) layers[unit.activation].push_back({&unit, output});
    variance += 1 / models[output].parameters.beta;
  }

  Network network{.precisions = {{kSparseBiasAlpha, true}}, .beta = outputs / variance};
  Topology& topology = network.topology;
  topology.layers[topology.count++].units = models.front().data.inputs->cols;
  for (const auto& [activation, units] : layers) {
    topology.layers[topology.count++] = {static_cast<int>(units.size()), activation, 1};
  }
  const int last = topology.count++;
  topology.layers[last] = {outputs, Activation::identity,
                           static_cast<std::uint16_t>(layers.empty() ? 1U : (1U << last) - 2)};

  network.weights.assign(topology.weight_count(), 0.0);
  network.groups.assign(topology.weight_count(), kHeld);
  const auto units_of = [&](int layer) -> const auto& { return layers.at(topology.layers[layer].activation); };
  for_each_weight(topology, [&](const WeightPlace& place) {
    double& weight = network.weights[place.index];
    if (place.to_layer != last) {
      const std::vector<double>& theta = units_of(place.to_layer)[place.to_unit].unit->theta;
      weight = place.is_bias() ? theta.back() : theta[place.from_unit];
    } else if (place.is_bias()) {
      weight = models[place.to_unit].parameters.bias;
      network.groups[place.index] = 0;
    } else if (place.from_layer > 0 && units_of(place.from_layer)[place.from_unit].output == place.to_unit) {
      const SparseUnit& unit = *units_of(place.from_layer)[place.from_unit].unit;
      weight = unit.weight;
      network.groups[place.index] = static_cast<Group>(network.precisions.size());
      network.precisions.push_back({unit.alpha, true});
    }
  });
  return network;
}

}  // namespace evinet
