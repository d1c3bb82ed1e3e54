// What only the host back ends' kernels could get wrong: series, tile and strip edges, and what they keep between jobs.
#include <array>
#include <cmath>

#include "backend/backends.hpp"
#include "network/topology.hpp"
#include "support/problems.hpp"

namespace evinet::testing {
namespace {

using Kernels = BackendTest;

/// One unit on one row, with target -2: the gradient by its bias is (value + 2) times its slope.
TEST_P(Kernels, ActivationsHoldOverTheirRange) {
  for (int kind = 0; kind < kActivationCount; ++kind) {
    const auto activation = static_cast<Activation>(kind);
    const Network unit{.topology = perceptron(1, {}, 1, activation), .weights = {1, 0}};
    for (int step = -150; step <= 150; ++step) {
      const double z = static_cast<float>(std::sinh(step / 20.0));
      SCOPED_TRACE(describe(unit.topology) + " at " + std::to_string(z));
      const auto [value, slope, bend] = activate(activation, z);
      const DataView data{std::make_shared<Matrix>(1, 1, z), std::make_shared<Matrix>(1, 1, -2.0), nullptr, 1};
      for (const bool single : {false, true}) {
        const Evaluation seen = backend->evaluate_one({data, &unit, {.gradient = true}, {}, {}, single});
        // An angle or a large value is itself only known to a rounding.
        const bool flattens = activation >= Activation::logistic && activation <= Activation::gaussian;
        const double tolerance = (single ? 6e-7 : 2e-15) * (flattens ? 1 : 1 + std::abs(z));
        ASSERT_NEAR(std::sqrt(2 * seen.data_error), std::abs(value + 2), tolerance);
        ASSERT_NEAR(seen.gradient[1], (value + 2) * slope, 4 * tolerance);
      }
    }
  }
}

TEST_P(Kernels, CurvatureMatchesReferenceInEachFormOfBlock) {
  using enum Activation;
  struct Case {
    Topology topology;
    int rows;
    Likelihood likelihood;
  };
  const std::array cases{
      Case{{3, {{3}, {9, tanh, 1}, {1, identity, 2}}}, 3900, Likelihood::gaussian},  // Many tiles, two chunks.
      Case{{3, {{14}, {4, sin, 1}, {1, identity, 3}}}, 70, Likelihood::bernoulli},   // More sources than units.
      Case{{4, {{2}, {3, tanh, 1}, {2, gaussian, 1}, {19, identity, 6}}}, 45, Likelihood::softmax},
      Case{{5, {{2}, {2, cos, 1}, {3, tanh, 2}, {2, softplus, 1}, {18, logistic, 12}}}, 33, Likelihood::gaussian}};
  for (const auto& [topology, rows, likelihood] : cases) {
    SCOPED_TRACE(describe(topology));
    Random random(rows);
    const DataView data = smooth_data(rows, topology.inputs(), topology.outputs(), likelihood, random);
    Network network{.topology = topology};
    for (int i = 0; i < topology.weight_count(); ++i) network.weights.push_back(0.5 * random.normal());
    EvaluateJob job{data, &network, {.gradient = true, .curvature = true}};
    const Evaluation expected = reference->evaluate_one(job);
    for (const bool single : {false, true}) {
      job.allow_float = single;
      const Evaluation actual = backend->evaluate_one(job);
      EXPECT_LT(relative_error(actual.gradient, expected.gradient), single ? 1e-5 : 1e-12);
      EXPECT_LT(relative_error(actual.curvature.values, expected.curvature.values), single ? 1e-5 : 1e-12);
    }
  }
}

/// Downwards, so that each size finds a larger one's leavings in the scratch memory.
TEST_P(Kernels, SolvesAndInvertsEachSize) {
  for (int inputs = 51; inputs > 0; --inputs) {
    SCOPED_TRACE(inputs);
    Random random(inputs);
    const TrainJob job{.data = smooth_data(80, inputs, 1, Likelihood::gaussian, random),
                       .network = {.topology = perceptron(inputs, {}, 1)},
                       .budget = 1};
    const TrainResult expected = reference->train({&job, 1}, {}).front();
    const TrainResult actual = train(job);
    EXPECT_LT(relative_error(actual.network.weights, expected.network.weights), 1e-4);
    EXPECT_NEAR(actual.evidence.log_evidence, expected.evidence.log_evidence, 1e-3);
    const EvaluateJob posterior{job.data, &expected.network, {.posterior = true}};
    EXPECT_LT(relative_error(backend->evaluate_one(posterior).posterior, reference->evaluate_one(posterior).posterior),
              1e-11);
  }
}

TEST_P(Kernels, AnEarlierJobLeavesNoTrace) {
  TrainJob job = perceptron_job(900, 3, 2, 1);
  Network network = job.network;
  network.weights = random_weights(network, 1, 1);
  DataView data = std::exchange(job.data, {});
  Random random(2);
  // A new matrix may well get the address of the one that was just freed.
  const auto renew = [&](std::shared_ptr<const Matrix>& matrix, int cols) {
    matrix.reset();
    Matrix fresh(900, cols);
    for (double& value : fresh.values) value = random.uniform();
    matrix = std::make_shared<Matrix>(std::move(fresh));
  };
  const std::array<std::function<void()>, 8> changes{[] {},
                                                     [&] { renew(data.inputs, 3); },
                                                     [&] { renew(data.targets, 1); },
                                                     [&] { renew(data.noise_weights, 1); },
                                                     [&] { data.noise_weights.reset(); },
                                                     [&] { data.rows = 890; },
                                                     [&] { network.weights[2] += 1; },
                                                     [&] { network.topology.layers[1].activation = Activation::sin; }};
  for (const auto& change : changes) {
    change();
    for (const bool single : {false, true}) {
      const EvaluateJob pass{data, &network, {.curvature = true}, {}, {}, single};
      const Evaluation expected = GetParam().make()->evaluate_one(pass);
      const Evaluation actual = backend->evaluate_one(pass);
      EXPECT_EQ(actual.data_error, expected.data_error);
      EXPECT_EQ(actual.curvature, expected.curvature);
    }
  }
}

/// A well-conditioned fit would stay in float, where noise this small is lost in the rounding of the outputs.
TEST_P(Kernels, EvidenceStaysRightAtEveryNoiseLevel) {
  constexpr int kRows = 4000;
  Random random(1);
  const auto inputs = std::make_shared<const Matrix>(random_matrix(kRows, 2, random));
  for (const double sd : {1e-1, 1e-3, 3e-4, 1e-5, 1e-6}) {
    Matrix targets(kRows, 1);
    for (int row = 0; row < kRows; ++row) {
      targets(row, 0) = 0.8 * (*inputs)(row, 0) - 0.6 * (*inputs)(row, 1) + sd * random.normal();
    }
    const DataView data{inputs, std::make_shared<Matrix>(targets), std::make_shared<Matrix>(kRows, 1, 1 / (sd * sd)),
                        kRows};
    const TrainResult result = train({.data = data, .network = {.topology = perceptron(2, {}, 1)}, .budget = 30});
    const Evaluation exact = reference->evaluate_one({data, &result.network, {.evidence = true}});
    EXPECT_NEAR(result.evidence.log_evidence, exact.evidence.log_evidence, 0.05) << sd;
    EXPECT_NEAR(result.network.beta, 1, 0.1) << sd;
  }
}

EVINET_FOR_EACH_BACKEND(Kernels);

}  // namespace
}  // namespace evinet::testing
