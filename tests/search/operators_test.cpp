#include "search/evolve/operators.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <set>

#include "network/topology.hpp"

namespace evinet::operators_test {
namespace {

using enum Activation;

const GenePool kGenes{3, 2, {identity, logistic, tanh, gaussian, sin, cos}, {identity, sin}, 400, 5};

/// A genotype some way into an evolution, when shortcuts and layers have piled up.
Topology evolved(Random& random) {
  Topology topology = random_topology(kGenes, random);
  for (int step = random.below(12); step > 0; --step) {
    topology = mutate(topology, random.chance(0.7) ? Mutation::add_layer : Mutation::drop_connection, kGenes, random);
  }
  return within_limit(topology, kGenes.max_weights);
}

bool well_formed(const Topology& topology) {
  return is_valid(topology) && topology.inputs() == kGenes.inputs && topology.outputs() == kGenes.outputs &&
         (topology.count == kMaxLayers || topology.layers[topology.count] == Layer{});
}

TEST(Operators, EachGivesAValidGenotype) {
  EXPECT_TRUE(rc::check([](std::uint64_t key) {
    Random random(key);
    for (int trial = 0; trial < 30; ++trial) {
      Topology first = evolved(random);
      Topology second = evolved(random);
      for (int mutation = 0; mutation < kMutationCount; ++mutation) {
        RC_ASSERT(well_formed(mutate(first, static_cast<Mutation>(mutation), kGenes, random)));
      }
      cross(first, second, random);
      RC_ASSERT(well_formed(first) && well_formed(second));
      const Topology small = within_limit(first, 20);
      RC_ASSERT(well_formed(small) && small.weight_count() <= 20);
    }
  }));
}

TEST(Operators, CrossoversJoinEveryLooseEnd) {
  const Topology shortcut{3, {{3}, {4, tanh, 0b1}, {2, identity, 0b11}}};
  const Topology chain{4, {{3}, {5, sin, 0b1}, {6, cos, 0b10}, {2, sin, 0b100}}};
  EXPECT_EQ(describe(single_point_crossover(shortcut, 2, chain, 2)), "3 > 4:tanh > 6:cos[0,1] > 2:sin");
  EXPECT_EQ(describe(single_point_crossover(chain, 2, shortcut, 2)), "3 > 5:sin > 2:identity");
  EXPECT_EQ(describe(two_point_crossover(shortcut, {1, 2}, chain, {1, 3})), "3 > 5:sin > 6:cos > 2:identity[0,2]");
  EXPECT_EQ(describe(two_point_crossover(chain, {2, 3}, shortcut, {1, 2})), "3 > 5:sin > 4:tanh > 2:sin");
}

TEST(Operators, MutationsDoWhatTheirNamesSay) {
  const Topology start{3, {{3}, {4, tanh, 0b1}, {2, identity, 0b10}}};
  const GenePool genes{3, 2, {sin}, {identity}, 400, 1};
  const auto outcomes = [&](const Topology& from, Mutation mutation) {
    std::set<std::string> shapes;
    Random random(1);
    for (int trial = 0; trial < 100; ++trial) shapes.insert(describe(mutate(from, mutation, genes, random)));
    return shapes;
  };
  using Shapes = std::set<std::string>;
  EXPECT_EQ(outcomes(start, Mutation::drop_layer), Shapes{"3 > 2:identity"});
  EXPECT_EQ(outcomes(start, Mutation::neurons), Shapes{"3 > 1:tanh > 2:identity"});
  EXPECT_EQ(outcomes(start, Mutation::add_connection), Shapes{"3 > 4:tanh > 2:identity[0,1]"});
  EXPECT_EQ(outcomes(start, Mutation::activation), (Shapes{"3 > 4:sin > 2:identity", "3 > 4:tanh > 2:identity"}));
  EXPECT_EQ(outcomes(start, Mutation::add_layer),
            (Shapes{"3 > 1:sin > 4:tanh[0,1] > 2:identity", "3 > 4:tanh > 1:sin[0] > 2:identity[1,2]",
                    "3 > 4:tanh > 1:sin > 2:identity[1,2]"}));
  const Topology shortcut{3, {{3}, {4, tanh, 0b1}, {2, identity, 0b11}}};
  EXPECT_EQ(outcomes(shortcut, Mutation::drop_connection), (Shapes{"3 > 2:identity", "3 > 4:tanh > 2:identity"}));
}

}  // namespace
}  // namespace evinet::operators_test
