#include <gtest/gtest.h>

#include <numeric>

#include "network/edit.hpp"
#include "network/topology.hpp"
#include "rules/line_search.hpp"
#include "rules/random.hpp"
#include "support/problems.hpp"

namespace evinet::testing {
namespace {

using enum Activation;

std::vector<double> outputs_of(const Network& network, const DataView& data) {
  return make_reference_backend(1)->evaluate_one({data, &network, {.outputs = true}}).outputs.values;
}

TEST(Topology, CountsAndOrdersItsWeights) {
  const Topology shortcut{3, {{2}, {3, tanh, 0b1}, {1, identity, 0b11}}};
  EXPECT_EQ(shortcut.weight_count(), 3 * 3 + 6);
  EXPECT_EQ(shortcut.matrix_start(1, 2), 11);
  EXPECT_EQ(shortcut.bias_start(2), 14);
  EXPECT_EQ(describe(shortcut), "2 > 3:tanh > 1:identity[0,1]");
}

TEST(Edit, DroppingCutOffUnitsOrReorderingInputsKeepsTheOutputs) {
  for (int seed = 0; seed < 100; ++seed) {
    auto problem = random_problem(seed);
    Network& network = problem.network;
    Random random(seed);
    for_each_weight(network.topology, [&](const WeightPlace& place) {
      if (!place.is_bias() && random.chance(0.7)) prune(network, place.index);
    });
    std::vector<int> order(network.topology.inputs());
    std::iota(order.rbegin(), order.rend(), 0);
    DataView reversed = problem.data;
    reversed.inputs = std::make_shared<Matrix>(transposed(select_rows(transposed(*problem.data.inputs), order)));
    const std::vector<double> before = outputs_of(network, problem.data);
    const std::vector<double> after = outputs_of(with_inputs(without_dead_units(network), order), reversed);
    for (int at = 0; at < before.size(); ++at) ASSERT_NEAR(after.at(at), before[at], 1e-12) << seed;
  }
}

TEST(Topology, RejectsLayersOffThePath) {
  EXPECT_TRUE(is_valid({3, {{2}, {3, tanh, 0b1}, {1, identity, 0b10}}}));
  EXPECT_FALSE(is_valid({3, {{2}, {3, tanh, 0b1}, {1, identity, 0b01}}}));
  EXPECT_FALSE(is_valid({3, {{2}, {3, tanh, 0b0}, {1, identity, 0b11}}}));
  EXPECT_FALSE(is_valid({3, {{2}, {3, tanh, 0b11}, {1, identity, 0b10}}}));
  EXPECT_FALSE(is_valid({3, {{2}, {0, tanh, 0b1}, {1, identity, 0b10}}}));
}

TEST(Topology, CanonicalFormSortsAndMergesParallelLayers) {
  const Topology split{5, {{2}, {1, sin, 1}, {2, tanh, 1}, {3, sin, 1}, {1, identity, 0b1110}}};
  EXPECT_EQ(describe(canonical(split)), "2 > 2:tanh > 4:sin[0] > 1:identity[1,2]");
  EXPECT_EQ(depth(split), 1);
  for (int seed = 0; seed < 200; ++seed) {
    const Topology topology = random_problem(seed).network.topology;
    const Topology form = canonical(topology);
    EXPECT_TRUE(is_valid(form));
    EXPECT_EQ(form.weight_count(), topology.weight_count());
    EXPECT_EQ(canonical(form), form);
  }
}

TEST(Edit, WrappingPhasesChangesNoOutput) {
  int wrapped = 0;
  for (int seed = 0; seed < 60; ++seed) {
    auto [data, network] = random_problem(seed);
    for (double& weight : network.weights) weight *= 4;
    const std::vector<double> before = outputs_of(network, data);
    wrapped += wrap_phases(network) ? 1 : 0;
    EXPECT_LT(relative_error(outputs_of(network, data), before), 1e-9) << describe(network.topology);
    EXPECT_FALSE(wrap_phases(network));
  }
  EXPECT_GT(wrapped, 10);
}

TEST(Edit, RemovingUnheardUnitsChangesNoOutput) {
  int shrunk = 0;
  for (int seed = 0; seed < 60; ++seed) {
    auto [data, network] = random_problem(seed);
    if (network.topology.count == 2) continue;
    for_each_weight(network.topology, [&network = network](const WeightPlace& place) {
      if (place.from_layer == 1 && place.from_unit == 0) prune(network, place.index);
    });
    const Network smaller = without_dead_units(network);
    ASSERT_TRUE(is_valid(smaller.topology));
    shrunk += smaller.topology.hidden_units() < network.topology.hidden_units() ? 1 : 0;
    if (network.topology.layers[1].units == 1) continue;  // Later units may then be constants, which go too.
    EXPECT_LT(relative_error(outputs_of(smaller, data), outputs_of(network, data)), 1e-12);
  }
  EXPECT_GT(shrunk, 20);
}

TEST(GoldenSearch, FindsAMinimumFarFromItsGuessEitherWay) {
  for (const double minimum : {1e-3, 0.7, 400.0}) {
    const auto f = [&](double x) { return x > 1000 ? std::nan("") : square(x - minimum); };
    GoldenSearch search(f(0), 1);
    while (!search.done()) search.report(f(search.trial()));
    EXPECT_NEAR(search.best(), minimum, 0.05 * minimum);
  }
}

}  // namespace
}  // namespace evinet::testing
