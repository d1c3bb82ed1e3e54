#include "support/problems.hpp"

#include <array>
#include <cmath>
#include <limits>

#include "network/topology.hpp"

namespace evinet::testing {
namespace {

Topology random_layer_graph(Likelihood likelihood, Random& random) {
  Topology topology;
  do {
    topology = Topology{.count = random.between(2, 5)};
    topology.layers[0].units = random.between(1, 7);
    for (int layer = 1; layer < topology.count; ++layer) {
      topology.layers[layer] = {random.between(1, 7), static_cast<Activation>(random.below(kActivationCount)),
                                static_cast<std::uint16_t>(random.between(1, (1 << layer) - 1))};
    }
  } while (!is_valid(topology));
  Layer& output = topology.layers[topology.count - 1];
  output.units = likelihood == Likelihood::gaussian ? random.between(1, 2) : likelihood == Likelihood::softmax ? 3 : 1;
  if (likelihood != Likelihood::gaussian) output.activation = Activation::identity;
  return topology;
}

}  // namespace

Matrix random_matrix(int rows, int cols, Random& random) {
  Matrix matrix(rows, cols);
  for (double& value : matrix.values) value = random.normal();
  return matrix;
}

DataView smooth_data(int rows, int inputs, int outputs, Likelihood likelihood, Random& random) {
  const Matrix x = random_matrix(rows, inputs, random);
  Matrix t(rows, outputs);
  for (int row = 0; row < rows; ++row) {
    int top = 0;
    for (int k = 0; k < outputs; ++k) {
      t(row, k) = std::tanh(x(row, k % inputs) + k) - 0.5 * std::tanh(2 * x(row, inputs - 1)) + 0.1 * random.normal();
      if (t(row, k) > t(row, top)) top = k;
    }
    for (int k = 0; likelihood != Likelihood::gaussian && k < outputs; ++k) {
      t(row, k) = (likelihood == Likelihood::softmax ? k == top : t(row, k) > 0) ? 1 : 0;
    }
  }
  return {std::make_shared<Matrix>(x), std::make_shared<Matrix>(t), nullptr, rows, likelihood};
}

Problem random_problem(std::uint64_t seed) {
  Random random(seed);
  const auto likelihood = static_cast<Likelihood>(seed % 3);
  Network network{.topology = random_layer_graph(likelihood, random)};
  network.weights = random_weights(network, seed, 1);
  for (double& weight : network.weights) weight += 0.2 * random.normal();
  network.beta = likelihood == Likelihood::gaussian ? 3 : 1;
  if (random.chance(0.5)) {
    network.precisions = {{0.3, false}, {2, true}, {1, false}};
    for (int i = 0; i < network.weights.size(); ++i)
      network.groups.push_back(static_cast<Group>(random.between(-1, 2)));
  }

  const int rows = random.chance(0.25) ? random.between(390, 450) : random.between(2, 70);
  DataView data = smooth_data(rows + 3, network.topology.inputs(), network.topology.outputs(), likelihood, random);
  data.rows = rows;
  if (random.chance(0.5)) {
    Matrix weights(rows + 3, network.topology.outputs());
    for (int k = 0; k < weights.cols; ++k) {
      for (int row = 0; row < weights.rows; ++row) {
        weights(row, k) = k > 0 && likelihood == Likelihood::softmax ? weights(row, 0) : 0.2 + 2 * random.uniform();
      }
    }
    data.noise_weights = std::make_shared<Matrix>(weights);
  }
  return {data, network};
}

TrainJob perceptron_job(int rows, int inputs, int hidden, std::uint64_t seed, Likelihood likelihood) {
  Random random(seed);
  const int outputs = likelihood == Likelihood::softmax ? 3 : 1;
  const bool regression = likelihood == Likelihood::gaussian;
  return {.data = smooth_data(rows, inputs, outputs, likelihood, random),
          .network = {.topology = perceptron(inputs, std::array{Layer{hidden, Activation::tanh}}, outputs),
                      .precisions = {{0.1, !regression}},
                      .beta = regression ? 100.0 : 1.0},
          .seed = seed,
          .budget = 200};
}

double relative_error(std::span<const double> actual, std::span<const double> expected) {
  if (actual.size() != expected.size()) return std::numeric_limits<double>::infinity();
  double difference = 0;
  double size = 1e-200;
  for (int i = 0; i < actual.size(); ++i) {
    difference += square(actual[i] - expected[i]);
    size += square(expected[i]);
  }
  return std::sqrt(difference / size);
}

}  // namespace evinet::testing
