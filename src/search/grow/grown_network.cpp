#include "search/grow/grown_network.hpp"

#include <algorithm>
#include <numeric>

#include "network/edit.hpp"
#include "network/topology.hpp"
#include "run/starts.hpp"

namespace evinet {
namespace {

// Tuned on regression.
constexpr double kRegressionOutputAlpha = 1;
/// The least that a unit must add to beta E_D if it were replaced by its mean.
constexpr double kIdleUnitNats = 0.1;

/// The hidden layer with this activation, or 0.
int layer_with(const Topology& topology, Activation activation) {
  for (int layer = 1; layer < topology.count - 1; ++layer) {
    if (topology.layers[layer].activation == activation) return layer;
  }
  return 0;
}

/// Group 0 is the output layer's; the others belong to the activations.
Network with_layer_priors(const Topology& topology, const Network& old) {
  Network network{.topology = topology, .precisions = old.precisions, .beta = old.beta};
  network.precisions.resize(1 + kActivationCount, {kMaxAlpha, false});
  network.precisions.front() = {kRegressionOutputAlpha, true};
  for_each_weight(topology, [&](const WeightPlace& place) {
    const int activation = static_cast<int>(topology.layers[place.to_layer].activation);
    network.groups.push_back(static_cast<Group>(place.to_layer == topology.count - 1 ? 0 : 1 + activation));
  });
  return network;
}

}  // namespace

double grown_input_alpha(const Network& network, Activation activation, double otherwise) {
  const int layer = layer_with(network.topology, activation);
  return layer == 0 ? otherwise : network.precisions[network.group(network.topology.first_weight(layer))].alpha;
}

double grown_output_alpha(const Search& search) {
  return search.set.family().learns_prior ? kRegressionOutputAlpha : kClassOutputAlpha;
}

Network with_unit(const Search& search, const Network& network, Activation activation, std::span<const double> theta,
                  double input_scale) {
  Topology topology = network.topology;
  int layer = layer_with(topology, activation);
  if (layer == 0) {
    layer = topology.count++ - 1;
    topology.layers[layer + 1] = topology.layers[layer];
    topology.layers[layer + 1].sources = static_cast<std::uint16_t>((2U << layer) - 2);
    topology.layers[layer] = {0, activation, 1};
  }
  const int unit = topology.layers[layer].units++;
  std::vector<int> origins(network.topology.unit_count());
  std::iota(origins.begin(), origins.end(), 0);
  origins.insert(origins.begin() + topology.first_unit(layer) + unit, -1);

  Network grown = search.set.family().learns_prior ? with_layer_priors(topology, network)
                                                   : with_prior(search, topology, input_scale);
  for (const int origin : weight_origins(network.topology, topology, origins)) {
    grown.weights.push_back(origin < 0 ? 0 : network.weights[origin]);
  }
  const int first = topology.first_weight(layer) + unit * topology.inputs();
  std::copy(theta.begin(), theta.end() - 1, grown.weights.begin() + first);
  grown.weights[topology.bias_start(layer) + unit] = theta.back();
  if (search.set.family().learns_prior) {
    double& alpha = grown.precisions[grown.group(first)].alpha;
    const double squares = std::inner_product(theta.begin(), theta.end(), theta.begin(), 0.0);
    alpha = std::min(alpha, updated_alpha(static_cast<double>(theta.size()), squares));
  }
  return grown;
}

OutputLayer output_layer(const DataView& data, const Network& network, const Matrix& units) {
  const Topology& whole = network.topology;
  Matrix hidden(units.rows, whole.hidden_units());
  std::copy_n(units.column(whole.inputs()).data(), hidden.values.size(), hidden.values.begin());
  OutputLayer layer{data, {perceptron(hidden.cols, {}, whole.outputs()), {}, {}, network.precisions, network.beta}};
  layer.data.inputs = std::make_shared<Matrix>(std::move(hidden));

  std::vector<int> unit_origins(layer.linear.topology.unit_count());
  std::iota(unit_origins.begin(), unit_origins.end(), whole.inputs());
  layer.origins = weight_origins(whole, layer.linear.topology, unit_origins);
  for (const int origin : layer.origins) {
    layer.linear.weights.push_back(network.weights[origin]);
    layer.linear.groups.push_back(network.group(origin));
  }
  return layer;
}

Network without_idle_units(Network network, const Matrix& units) {
  const Topology topology = network.topology;
  std::vector<double> means(units.cols, 0.0);
  std::vector<double> effects(units.cols, 0.0);
  for_each_weight(topology, [&](const WeightPlace& place) {
    if (place.from_layer > 0)
      effects[topology.first_unit(place.from_layer) + place.from_unit] += square(network.weights[place.index]);
  });
  for (int unit = topology.inputs(); unit < units.cols; ++unit) {
    const auto values = units.column(unit);
    means[unit] = std::accumulate(values.begin(), values.end(), 0.0) / units.rows;
    double spread = 0;
    for (const double value : values) spread += square(value - means[unit]);
    effects[unit] *= network.beta * spread / 2;
  }
  bool any = false;
  for_each_weight(topology, [&](const WeightPlace& place) {
    if (place.from_layer < 1) return;
    const int unit = topology.first_unit(place.from_layer) + place.from_unit;
    if (effects[unit] >= kIdleUnitNats) return;
    network.weights[topology.bias_start(place.to_layer) + place.to_unit] += network.weights[place.index] * means[unit];
    prune(network, place.index);
    any = true;
  });
  return any ? without_dead_units(network) : network;
}

}  // namespace evinet
