#include <atomic>
#include <cmath>

#include "backend/backends.hpp"
#include "network/topology.hpp"
#include "support/problems.hpp"

namespace evinet::testing {
namespace {

using Train = BackendTest;

TEST_P(Train, FindsTheNoiseWithEachOptimiserAndCurvature) {
  for (const Optimizer optimizer : {Optimizer::levenberg_marquardt, Optimizer::conjugate_gradient}) {
    for (const bool exact : {false, true}) {
      TrainJob job = perceptron_job(131, 2, 3, 5);
      job.schedule = {.optimizer = optimizer, .curvature = {exact, exact ? 1e-6 : 0}};
      if (optimizer == Optimizer::conjugate_gradient) job.schedule.warm_up = job.schedule.update_every = 30;
      job.budget = 120;
      const TrainResult result = train(job);
      ASSERT_NE(result.status, TrainStatus::diverged);
      EXPECT_NEAR(1 / std::sqrt(result.network.beta), 0.1, 0.02);
      const Evaluation check =
          reference->evaluate_one({job.data, &result.network, {.evidence = true}, job.schedule.curvature});
      EXPECT_NEAR(result.evidence.log_evidence, check.evidence.log_evidence, 0.05);
      EXPECT_NEAR(result.evidence.gamma, check.evidence.gamma, 0.02);
    }
  }
}

TEST_P(Train, FirstStepsMatchReferenceOnAMixedBatch) {
  std::vector<TrainJob> jobs;
  for (int seed = 0; seed < GetParam().random_problems; ++seed) {
    const Problem problem = random_problem(300 + seed);
    jobs.push_back({.data = problem.data, .network = problem.network, .schedule = {.warm_up = 2}, .budget = 3});
  }
  const auto actual = backend->train(jobs, {});
  const auto expected = reference->train(jobs, {});
  for (int index = 0; index < jobs.size(); ++index) {
    const Network& start = jobs[index].network;
    SCOPED_TRACE(describe(start.topology));
    EXPECT_EQ(actual[index].status, TrainStatus::unfinished);
    EXPECT_GT(relative_error(expected[index].network.weights, start.weights), 0.01);
    EXPECT_LT(relative_error(actual[index].network.weights, expected[index].network.weights), 2e-3);
    EXPECT_NEAR(actual[index].evidence.log_evidence, expected[index].evidence.log_evidence, 0.05);
    for (int i = 0; i < start.weights.size(); ++i) {
      if (start.held(i)) {
        EXPECT_EQ(actual[index].network.weights[i], start.weights[i]);
      }
    }
  }
}

TEST_P(Train, ClassesConvergeToTheReferenceEvidence) {
  for (const Likelihood likelihood : {Likelihood::bernoulli, Likelihood::softmax}) {
    TrainJob job = perceptron_job(70, 2, 1, 11, likelihood);
    job.schedule.tolerance = 1e-3;
    const TrainResult result = train(job);
    EXPECT_EQ(result.status, TrainStatus::converged);
    EXPECT_EQ(result.network.beta, 1);
    EXPECT_NEAR(result.evidence.log_evidence, reference->train({&job, 1}, {}).front().evidence.log_evidence, 0.05);
  }
}

TEST_P(Train, ADivergingNetworkIsAStatusAndLeavesTheOthersAlone) {
  std::vector<TrainJob> jobs = {perceptron_job(40, 2, 2, 1), perceptron_job(40, 2, 2, 2), perceptron_job(57, 3, 5, 3)};
  for (TrainJob& job : jobs) job.budget = 15;
  jobs[1].network.weights.assign(jobs[1].network.topology.weight_count(), std::nan(""));
  std::atomic<int> finished = 0;
  const auto results = backend->train(jobs, {.finished = [&](int count) { finished += count; }});
  EXPECT_EQ(finished, 3);
  EXPECT_EQ(results[1].status, TrainStatus::diverged);
  EXPECT_NE(results[0].status, TrainStatus::diverged);
  EXPECT_EQ(results[0].network, train(jobs[0]).network);
}

TEST_P(Train, ResumingContinuesTheSameRun) {
  TrainJob job = perceptron_job(60, 2, 2, 4);
  job.budget = 18;
  const TrainResult unbroken = train(job);
  job.budget = 9;
  const TrainResult half = train(job);
  job.network = half.network;
  job.progress = half.progress;
  const TrainResult resumed = train(job);
  EXPECT_EQ(resumed.progress.steps, unbroken.progress.steps);
  EXPECT_GT(relative_error(half.network.weights, unbroken.network.weights), 1e-2);
  EXPECT_LT(relative_error(resumed.network.weights, unbroken.network.weights), 1e-3);
}

TEST_P(Train, StopsWhenAsked) {
  const TrainJob job = perceptron_job(60, 2, 2, 4);
  EXPECT_EQ(backend->train({&job, 1}, {.stop = [] { return true; }}).front().status, TrainStatus::stopped);
}

TEST_P(Train, EvidenceStaysRightWhenTheNoiseIsTiny) {
  TrainJob job = perceptron_job(150, 1, 3, 9);
  Matrix targets(150, 1);
  for (int row = 0; row < 150; ++row) targets(row, 0) = std::tanh(1.5 * (*job.data.inputs)(row, 0) + 0.3);
  job.data.targets = std::make_shared<Matrix>(targets);
  job.budget = 60;
  const TrainResult result = train(job);
  ASSERT_GT(result.network.beta, 1e6);
  EXPECT_NEAR(result.evidence.log_evidence,
              reference->evaluate_one({job.data, &result.network, {.evidence = true}}).evidence.log_evidence, 0.05);
}

/// A residual that one unit would explain, seen from a network that can only shift its output.
UnitProblem planted_unit_problem(Activation activation) {
  constexpr int kRows = 75;
  Random random(5);
  UnitProblem problem{.data = smooth_data(kRows, 3, 1, Likelihood::gaussian, random), .basis = Matrix(kRows, 1, 1.0)};
  double mean = 0;
  for (int row = 0; row < kRows; ++row) {
    const Matrix& x = *problem.data.inputs;
    problem.residual.push_back(100 * activate(activation, 0.8 * x(row, 0) - 0.5 * x(row, 2) + 0.3).value);
    mean += problem.residual.back() / kRows;
  }
  for (double& residual : problem.residual) residual -= mean;
  problem.precision.assign(kRows, 100);
  problem.basis = Matrix(kRows, 1, std::sqrt(100.0 / kRows));
  return problem;
}

TEST_P(Train, CandidateUnitsMatchReferenceAndClimbToAPlantedUnit) {
  for (const Activation activation : {Activation::tanh, Activation::gaussian}) {
    const UnitProblem problem = planted_unit_problem(activation);
    const std::vector<double> start = {0.4, 0.2, -0.1, 0.1};
    const std::vector<UnitJob> jobs = {{&problem, activation, start, {1, 0.5, 0.1, 0.1}, 0},
                                       {&problem, activation, start, {1, 0, 0.1, 0.1}, 40},
                                       {&problem, activation, start, {}, 40}};
    const auto actual = backend->optimise_units(jobs, {});
    const UnitResult expected = reference->optimise_units(jobs, {}).front();
    EXPECT_EQ(actual[0].theta, start);
    EXPECT_NEAR(actual[0].value, expected.value, 1e-8 * std::abs(expected.value));
    EXPECT_LT(relative_error(actual[0].gradient, expected.gradient), 1e-8);
    for (const int climbed : {1, 2})
      EXPECT_LT(relative_error(actual[climbed].theta, std::vector{0.8, 0.0, -0.5, 0.3}), 0.2);
  }
}

EVINET_FOR_EACH_BACKEND(Train);

}  // namespace
}  // namespace evinet::testing
