#include <cmath>

#include "backend/backends.hpp"
#include "network/topology.hpp"
#include "support/problems.hpp"

namespace evinet::testing {
namespace {

using Evaluate = BackendTest;

constexpr Wanted kEverything{true, true, true, true, true, true, true, true, true};

void expect_same_evaluation(const Evaluation& actual, const Evaluation& expected) {
  constexpr double kTolerance = 1e-8;
  ASSERT_TRUE(expected.finite);
  ASSERT_TRUE(actual.finite);
  EXPECT_NEAR(actual.data_error, expected.data_error, kTolerance * expected.data_error);
  EXPECT_NEAR(actual.evidence.log_evidence, expected.evidence.log_evidence, 1e-6);
  EXPECT_LT(relative_error(actual.outputs.values, expected.outputs.values), kTolerance);
  EXPECT_LT(relative_error(actual.units.values, expected.units.values), kTolerance);
  EXPECT_LT(relative_error(actual.gradient, expected.gradient), kTolerance);
  EXPECT_LT(relative_error(actual.curvature.values, expected.curvature.values), kTolerance);
  EXPECT_LT(relative_error(actual.eigenvalues, expected.eigenvalues), kTolerance);
  EXPECT_LT(relative_error(actual.shares, expected.shares), kTolerance);
  EXPECT_LT(relative_error(actual.posterior, expected.posterior), kTolerance);
  EXPECT_LT(relative_error(actual.variance.values, expected.variance.values), kTolerance);
  ASSERT_EQ(actual.tangents.size(), expected.tangents.size());
  for (int c = 0; c < expected.tangents.size(); ++c) {
    EXPECT_LT(relative_error(actual.tangents[c].values, expected.tangents[c].values), kTolerance);
  }
}

TEST_P(Evaluate, MixedBatchMatchesReference) {
  std::vector<Problem> problems;
  problems.reserve(GetParam().random_problems);
  std::vector<EvaluateJob> jobs;
  for (int seed = 0; seed < GetParam().random_problems; ++seed) {
    const Problem& problem = problems.emplace_back(random_problem(seed));
    jobs.push_back({problem.data, &problem.network, kEverything, seed % 2 == 0 ? Curvature{} : Curvature{true, 1e-6}});
  }
  const auto actual = backend->evaluate(jobs, {});
  for (int index = 0; index < jobs.size(); ++index) {
    SCOPED_TRACE(describe(problems[index].network.topology));
    expect_same_evaluation(actual[index], reference->evaluate_one(jobs[index]));
  }
}

TEST_P(Evaluate, FloatPassesStayNearReference) {
  for (int seed = 0; seed < GetParam().random_problems; ++seed) {
    const Problem problem = random_problem(100 + seed);
    SCOPED_TRACE(describe(problem.network.topology));
    const EvaluateJob job{problem.data, &problem.network, {.gradient = true, .curvature = true}, {}, {}, true};
    const Evaluation actual = backend->evaluate_one(job);
    const Evaluation expected = reference->evaluate_one(job);
    EXPECT_NEAR(actual.data_error, expected.data_error, 1e-5 * expected.data_error);
    EXPECT_LT(relative_error(actual.gradient, expected.gradient), 1e-4);
    EXPECT_LT(relative_error(actual.curvature.values, expected.curvature.values), 1e-4);
  }
}

TEST_P(Evaluate, GradientAndHessianMatchFiniteDifferences) {
  constexpr double kStep = 1e-5;
  for (int seed = 0; seed < GetParam().random_problems; ++seed) {
    const Problem problem = random_problem(200 + seed);
    SCOPED_TRACE(describe(problem.network.topology));
    const Evaluation at =
        backend->evaluate_one({problem.data, &problem.network, {.gradient = true, .curvature = true}, {true}});

    Random random(seed);
    Network ahead = problem.network;
    Network behind = problem.network;
    double slope = 0;
    std::vector<double> product(ahead.weights.size(), 0.0);
    for (int i = 0; i < product.size(); ++i) {
      const double direction = ahead.held(i) ? 0 : random.normal();
      ahead.weights[i] += kStep * direction;
      behind.weights[i] -= kStep * direction;
      slope += direction * at.gradient[i];
      for (int j = 0; j < product.size(); ++j) product[j] += at.curvature(j, i) * direction;
    }
    Evaluation after = backend->evaluate_one({problem.data, &ahead, {.gradient = true}});
    const Evaluation before = backend->evaluate_one({problem.data, &behind, {.gradient = true}});
    EXPECT_NEAR((after.data_error - before.data_error) / (2 * kStep), slope, 1e-5 * (1 + std::abs(slope)));
    for (int i = 0; i < product.size(); ++i) after.gradient[i] = (after.gradient[i] - before.gradient[i]) / (2 * kStep);
    EXPECT_LT(relative_error(after.gradient, product), 1e-5);
  }
}

TEST_P(Evaluate, LeveragesSumToGamma) {
  TrainJob job = perceptron_job(90, 3, 4, 5);
  job.network.weights = random_weights(job.network, 1, 1);
  const Evaluation fitted = backend->evaluate_one({job.data, &job.network, {.evidence = true, .posterior = true}});
  job.data.targets = nullptr;
  const Evaluation predicted =
      backend->evaluate_one({job.data, &job.network, {.variance = true}, {}, fitted.posterior});
  double sum = 0;
  for (const double variance : predicted.variance.values) sum += job.network.beta * variance;
  ASSERT_GT(fitted.evidence.gamma, 5);
  EXPECT_NEAR(sum, fitted.evidence.gamma, 1e-8);
}

TEST_P(Evaluate, HandlesANetworkWithoutInputs) {
  const DataView data{std::make_shared<Matrix>(5, 0), std::make_shared<Matrix>(5, 1, 2.0), nullptr, 5};
  const Network network{.topology = perceptron(0, {}, 1), .weights = {0.5}};
  const Evaluation actual = backend->evaluate_one({data, &network, kEverything});
  EXPECT_DOUBLE_EQ(actual.data_error, 5 * 1.5 * 1.5 / 2);
  EXPECT_NEAR(actual.variance(4, 0), 1 / 5.1, 1e-12);
}

TEST_P(Evaluate, FlagsWeightsThatAreNotSane) {
  Problem problem = random_problem(3);
  for (const double weight : {std::nan(""), 1e9}) {
    problem.network.weights[0] = weight;
    EXPECT_FALSE(backend->evaluate_one({problem.data, &problem.network, {.outputs = true}}).finite);
  }
}

TEST_P(Evaluate, AStopEndsAPassOverALongTable) {
  Random random(1);
  const Network line{.topology = perceptron(1, {}, 1), .weights = {1, 0}};
  const DataView data = smooth_data(5000, 1, 1, Likelihood::gaussian, random);
  const std::vector<double> posterior = {1, 0, 1};
  const std::vector<EvaluateJob> jobs = {{data, &line, {.posterior = true}},
                                         {data, &line, {.variance = true}, {}, posterior}};
  for (const bool stop : {false, true}) {
    for (const Evaluation& seen : backend->evaluate(jobs, {[&] { return stop; }})) EXPECT_EQ(seen.finite, !stop);
  }
}

EVINET_FOR_EACH_BACKEND(Evaluate);

}  // namespace
}  // namespace evinet::testing
