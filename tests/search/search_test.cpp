#include <gtest/gtest.h>

#include <algorithm>

#include "network/edit.hpp"
#include "network/topology.hpp"
#include "run/pool.hpp"
#include "run/race.hpp"
#include "run/starts.hpp"
#include "search/evolve/evolve.hpp"
#include "search/evolve/inherit.hpp"
#include "search/grow/periodogram.hpp"
#include "search/grow/unit_problem.hpp"
#include "support/problems.hpp"

namespace evinet::testing {
namespace {

class Searching : public ::testing::Test {
 protected:
  Topology tanh_layer(int units) const { return perceptron(2, std::array{Layer{units, Activation::tanh}}, 1); }

  Candidate scored(int units, double gamma, const Scoring& scoring, TrainStatus status = TrainStatus::converged) const {
    return score({{tanh_layer(units)}, {}, {.gamma = gamma, .log_evidence = -50}, status}, search.set, scoring);
  }

  std::unique_ptr<Backend> backend = make_cpu_backend(1);
  evinet::Run run{*backend, {}};
  Search search{run, {perceptron_job(100, 2, 1, 1).data}, {.epochs = 100, .alpha = 0.1, .beta = 100}, {}, 0, 100};
};

TEST_F(Searching, GuardsCloseTheExploitsOfThePrintedFitness) {
  EXPECT_GT(scored(1, 1e-9, kAsPrinted).fitness, scored(1, 2, kAsPrinted).fitness + 10);
  EXPECT_EQ(scored(1, 1e-9, {}).fitness, scored(1, 2, {}).fitness);
  EXPECT_TRUE(scored(30, 95, kAsPrinted).fit());
  EXPECT_FALSE(scored(30, 95, {}).fit());
  EXPECT_NEAR(scored(2, 5, {}).fitness - scored(12, 5, {}).fitness, 4, 1e-9);
  EXPECT_NEAR(scored(2, 5, {}).fitness - scored(2, 5, {}, TrainStatus::unfinished).fitness, 5, 1e-9);
  EXPECT_FALSE(scored(2, 5, {}, TrainStatus::diverged).fit());
}

TEST_F(Searching, TheBestIsTheSmallestNearTheTop) {
  Pool pool;
  for (const auto& [units, fitness] : {std::pair{5, 10.0}, {3, 9.2}, {1, 8.5}}) {
    pool.add(Candidate{{{tanh_layer(units)}}, 0, fitness});
  }
  EXPECT_EQ(pool.best(1)->topology().hidden_units(), 3);
  EXPECT_EQ(pool.best(0)->topology().hidden_units(), 5);
}

TEST_F(Searching, ThePoolKeepsTheChampionOfASizeHoweverUnfit) {
  EXPECT_EQ((std::vector{rung_of(1), rung_of(7), rung_of(10), rung_of(11), rung_of(101), rung_of(4096)}),
            (std::vector{1, 8, 10, 12, 120, 5000}));
  EXPECT_EQ((std::vector{rung_below(1), rung_below(8), rung_below(200), rung_below(201)}),
            (std::vector{0, 6, 150, 200}));
  Pool pool;
  for (const double fitness : {-3, -1, -2}) pool.add(Candidate{{{tanh_layer(1)}}, 0, fitness});
  for (int fitness = 0; fitness < 300; ++fitness) pool.add(Candidate{{{tanh_layer(5)}}, 0, 1.0 * fitness});
  EXPECT_GT(pool.ranked().back()->fitness, 0);
  EXPECT_EQ(pool.champions().at(5)->fitness, -1);
}

TEST_F(Searching, AStartIsCountedOnceHoweverOftenItIsTrained) {
  const SharedCandidate trained = train_each(search, {fresh_job(search, tanh_layer(3), 0)}).front();
  ASSERT_GT(trained->trained.progress.steps, 17) << "it should need more than one budget";
  EXPECT_EQ(run.networks_trained(), 1);
  EXPECT_TRUE(train_each(search, {warm_job(search, trained->network())}, {.retraining = true}).front());
  EXPECT_EQ(run.networks_trained(), 1);
}

TEST_F(Searching, AChildStartsNearItsParentsFit) {
  const SharedCandidate parent = train_each(search, {fresh_job(search, tanh_layer(3), 0)}).front();
  Topology child = tanh_layer(5);
  child.layers[2].sources |= 1U;
  ASSERT_TRUE(can_inherit(child, parent->topology()));
  const TrainJob job = inherited_job(search, child, parent->network());
  const double error = run.evaluate_one({job.data, &job.network, {.gradient = true}}).data_error;
  EXPECT_LT(error, 2 * parent->trained.evidence.data_error);
}

TEST_F(Searching, AnHeirHasEachWeightThatItSharesWithItsParent) {
  int heirs = 0;
  for (int seed = 0; seed < 100; ++seed) {
    const Network parent = random_problem(seed).network;
    Topology child = parent.topology;
    Random random(seed);
    std::vector<int> twins;
    for (int layer = 0; layer < child.count; ++layer) {
      const int old_units = child.layers[layer].units;
      if (layer > 0 && layer < child.count - 1) child.layers[layer].units = random.between(1, old_units + 2);
      if (layer > 1 && random.chance(0.5)) child.layers[layer].sources |= 1U << random.between(1, layer - 1);
      for (int unit = 0; unit < child.layers[layer].units; ++unit) {
        twins.push_back(unit < old_units ? parent.topology.first_unit(layer) + unit : -1);
      }
    }
    ASSERT_EQ(can_inherit(child, parent.topology), child.count > 2);
    if (child.count == 2) continue;
    ++heirs;
    const TrainJob job = inherited_job(search, child, parent);
    const std::vector<int> origins = weight_origins(parent.topology, child, twins);
    ASSERT_EQ(job.network.weights.size(), origins.size());
    for (int index = 0; index < origins.size(); ++index) {
      const double weight = job.network.weights[index];
      if (origins[index] >= 0) {
        EXPECT_EQ(weight, parent.weights[origins[index]]);
      } else {
        EXPECT_EQ(std::ranges::count(parent.weights, weight), 0);
      }
    }
  }
  EXPECT_GT(heirs, 30);
}

TEST_F(Searching, ALargePopulationEvolvesAlikeOnAnyNumberOfThreads) {
  const auto evolved = [&](int threads) {
    evinet::Run own(*backend, {.threads = threads});
    Pool pool;
    History history;
    const Search small{own, search.set.first(20), {.epochs = 2, .alpha = 0.1, .beta = 100}, {}, 0, 20};
    evolve(small, {600, 3, 2, 0.5, 0.7, 1, {Activation::tanh, Activation::sin}}, pool, history);
    std::vector<Network> networks;
    for (const SharedCandidate& candidate : pool.ranked()) networks.push_back(candidate->network());
    EXPECT_EQ(networks.size(), 256);
    return std::tuple{networks, history.last_population, own.networks_trained()};
  };
  EXPECT_TRUE(evolved(1) == evolved(3));
}

TEST_F(Searching, AUnitsGainIsTheRiseInEvidenceFromAddingIt) {
  // With the other weights linear, the prediction is exact.
  const Network linear{perceptron(2, {}, 1), {0, 0, 0}, {}, {{0.5, true}}, 30};
  TrainJob job{search.set.data, linear, 0, 1, {.update_every = 0, .tolerance = 1e-9}, {}, 50};
  const TrainResult before = run.train({&job, 1}).front();
  const Evaluation seen = run.evaluate_one({job.data, &before.network, {.outputs = true, .tangents = true}});
  const UnitProblem problem = unit_problem(job.data, before.network, seen, 0);
  const UnitJob unit{&problem, Activation::tanh, {0.3, 2, 0.1}, {.output_alpha = 0.5}};

  job.network = {{3, {{2}, {1, Activation::tanh, 1}, {1, Activation::identity, 3}}},
                 {0.3, 2, 0.1, 0, 0, 0, 0},
                 {kHeld, kHeld, kHeld, 0, 0, 0, 0},
                 {{0.5, true}},
                 30};
  const double rise = run.train({&job, 1}).front().evidence.log_evidence - before.evidence.log_evidence;
  ASSERT_GT(rise, 5);
  EXPECT_NEAR(run.optimise_units({&unit, 1}).front().value, rise, 0.01);
}

TEST_F(Searching, ThePeriodogramFindsAWaveAndNotNoise) {
  Random random(3);
  std::vector<double> residuals = random_matrix(100, 1, random).values;
  EXPECT_FALSE(strongest_wave(search.set.data, residuals));
  for (int row = 0; row < 100; ++row) residuals[row] += 2 * std::sin(11 * (*search.set.data.inputs)(row, 1) + 1);
  const Wave wave = strongest_wave(search.set.data, residuals).value_or(Wave{});
  EXPECT_EQ(wave.input, 1);
  EXPECT_NEAR(wave.frequency, 11, 0.3);
  EXPECT_NEAR(wave.phase, 1, 0.3);
}

}  // namespace
}  // namespace evinet::testing
