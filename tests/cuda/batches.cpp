// What the CUDA back end adds to the contract of tests/backend. These run under emulation and on a GPU.
#include "batches.hpp"

#include <atomic>
#include <cmath>

#include "backend/backends.hpp"
#include "cuda_backend.hpp"
#include "network/topology.hpp"
#include "runtime/gpus.hpp"

namespace evinet::testing {

std::vector<BackendCase> backends_under_test() {
  std::vector<BackendCase> cases;
  for (const CudaVariant& variant : cuda_variants()) {
    const auto make = [settings = variant.settings] {
      const bool possible = !settings.tensor_sums.value_or(false) || gpu::list_gpus().front().capability != "7.5";
      return possible ? gpu::make_cuda_backend(settings) : nullptr;
    };
    cases.push_back({"cuda_" + std::string(variant.name), make, 12});
  }
  return cases;
}

namespace {

std::unique_ptr<Backend> in_double(CudaSettings settings = {}) {
  settings.float_passes = false;
  settings.float_algebra = false;
  return gpu::make_cuda_backend(settings);
}

TEST(CudaBatches, DampedStepsInDoubleFollowTheReferenceToTheEnd) {
  std::vector<TrainJob> jobs = small_population(6);
  for (TrainJob& job : jobs) job.budget = 30;
  jobs[1].schedule.update_every = 0;
  jobs[2].schedule.curvature = {.exact = true, .eigenvalue_floor = 1e-6};
  jobs[3].schedule.warm_up = 0;
  jobs[4].budget = 0;
  jobs[5].schedule.tolerance = 2;
  const auto expected = make_reference_backend(1)->train(jobs, {});
  ASSERT_EQ(expected[5].status, TrainStatus::converged);
  expect_same_training(in_double()->train(jobs, {}), expected, 1e-6);
}

TEST(CudaBatches, ConjugateGradientFollowsTheReference) {
  std::vector<TrainJob> jobs;
  for (int seed = 0; seed < 6; ++seed) {
    const Problem problem = random_problem(400 + seed);
    jobs.push_back({.data = problem.data, .network = problem.network, .budget = 1});
    jobs.back().schedule = {.optimizer = Optimizer::conjugate_gradient, .warm_up = 3};
  }
  // Now and then float rounding decides a comparison of a line search the other way, which moves its end by a few
  // percent. Later steps can amplify that without bound, and a GPU rounds otherwise than the emulation.
  const auto backend = gpu::make_cuda_backend({});
  expect_same_training(backend->train(jobs, {}), make_reference_backend(1)->train(jobs, {}), 0.05);

  for (TrainJob& job : jobs) job.budget = 4;
  const auto actual = backend->train(jobs, {});
  const auto expected = make_reference_backend(1)->train(jobs, {});
  int close = 0;
  for (int index = 0; index < jobs.size(); ++index) {
    if (relative_error(actual[index].network.weights, expected[index].network.weights) > 1e-4) continue;
    ++close;
    expect_same_training({actual[index]}, {expected[index]}, 1e-3);
  }
  EXPECT_GE(close, 4);
}

TEST(CudaBatches, LittleMemoryAndTwoDevicesChangeNoResult) {
  const std::vector<TrainJob> jobs = small_population(9);
  const auto whole = in_double()->train(jobs, {});
  std::atomic<int> pieces = 0;
  const Control counting{.finished = [&](int /*count*/) { ++pieces; }};
  expect_same_training(in_double({.memory_limit = 50'000})->train(jobs, counting), whole);
  EXPECT_GE(pieces.exchange(0), 5);
  const int last = static_cast<int>(gpu::list_gpus().size()) - 1;
  expect_same_training(in_double({.devices = {0, last}})->train(jobs, counting), whole);
  EXPECT_EQ(pieces, 2);
}

TEST(CudaBatches, AnErrorThatOverflowsOnTheDeviceSparesItsBucket) {
  for (const Optimizer optimizer : {Optimizer::levenberg_marquardt, Optimizer::conjugate_gradient}) {
    for (const int budget : {0, 3}) {
      std::vector<TrainJob> jobs(2, small_population(1).front());
      for (TrainJob& job : jobs) {
        job.schedule = {.optimizer = optimizer, .curvature = {.exact = true, .eigenvalue_floor = 1e-6}};
        job.budget = budget;
      }
      jobs[0].data.targets = std::make_shared<Matrix>(50, 1, 1e300);
      const auto results = in_double()->train(jobs, {});
      EXPECT_EQ(results[0].status, TrainStatus::diverged);
      EXPECT_EQ(results[1].status, TrainStatus::unfinished);
      expect_same_training({results[1]}, in_double()->train({&jobs[1], 1}, {}));
    }
  }
}

TEST(CudaBatches, AnIndefiniteMatrixIsNotFinite) {
  TrainJob job = perceptron_job(50, 2, 3, 2);
  job.network.weights = random_weights(job.network, 2, 1);
  const EvaluateJob unfloored{job.data, &job.network, {.evidence = true}, {.exact = true}};
  ASSERT_FALSE(make_reference_backend(1)->evaluate_one(unfloored).finite);
  EXPECT_FALSE(in_double()->evaluate_one(unfloored).finite);
}

TEST(CudaBatches, FloatCurvatureSurvivesThousandsOfRepeatedRows) {
  TrainJob job = perceptron_job(4096, 1, 3, 6);
  Matrix categories = *job.data.inputs;
  for (double& value : categories.values) value = std::copysign(1.0, value);
  job.data.inputs = std::make_shared<Matrix>(categories);
  job.network.beta = 2;  // Just soft enough for float.
  job.budget = 0;
  std::vector<TrainJob> jobs(4, job);
  for (int index = 0; index < jobs.size(); ++index) jobs[index].seed = index;
  const auto expected = make_reference_backend(1)->train(jobs, {});
  for (const bool fused : {true, false}) {
    const auto actual = gpu::make_cuda_backend({.fused = fused, .float_algebra = true})->train(jobs, {});
    for (int index = 0; index < jobs.size(); ++index) {
      EXPECT_EQ(actual[index].status, TrainStatus::unfinished);
      EXPECT_NEAR(actual[index].evidence.log_evidence, expected[index].evidence.log_evidence, 0.25);
    }
  }
}

TEST(CudaBatches, ANetworkTooLargeForSharedMemoryTakesTheGeneralPath) {
  TrainJob job = perceptron_job(40, 1, 90, 4);
  job.network.weights = random_weights(job.network, 4, 1);
  const std::vector<EvaluateJob> wishes = {{job.data, &job.network, kUncertainty},
                                           {job.data, &job.network, kUncertainty, {true, 1e-3}}};
  const auto actual = in_double()->evaluate(wishes, {});
  for (const int index : {0, 1}) expect_same_uncertainty(wishes[index], actual[index]);

  std::vector<TrainJob> jobs(2, job);
  jobs[0].budget = jobs[1].budget = 1;
  jobs[1].schedule.optimizer = Optimizer::conjugate_gradient;
  expect_same_training(in_double()->train(jobs, {}), make_reference_backend(1)->train(jobs, {}), 1e-3);
}

TEST(CudaBatches, TakesNoJobsNoRowsAndNoFreeWeights) {
  const auto backend = in_double();
  EXPECT_TRUE(backend->train({}, {}).empty());
  std::vector<TrainJob> jobs = small_population(2);
  jobs[0].network.weights = random_weights(jobs[0].network, 1, 1);
  jobs[0].network.groups.assign(jobs[0].network.weights.size(), kHeld);
  expect_same_training(backend->train(jobs, {}), make_reference_backend(1)->train(jobs, {}));
  jobs[0].data.rows = 0;
  EXPECT_EQ(backend->evaluate_one({jobs[0].data, &jobs[0].network, {.outputs = true}}).outputs, Matrix(0, 1));
}

TEST(CudaBatches, AStoppedRunCanBeResumed) {
  TrainJob job = small_population(1).front();
  job.budget = 8;
  const auto backend = in_double();
  int polls = 0;
  const TrainResult stopped = backend->train({&job, 1}, {.stop = [&] { return ++polls > 4; }}).front();
  EXPECT_EQ(stopped.status, TrainStatus::stopped);
  ASSERT_GT(stopped.progress.steps, 0);
  job.network = stopped.network;
  job.progress = stopped.progress;
  job.budget = 8 - stopped.progress.steps;
  expect_same_training(backend->train({&job, 1}, {}), make_reference_backend(1)->train({&job, 1}, {}));
}

TEST(CudaBatches, ANewMatrixAtAnOldAddressIsUploaded) {
  TrainJob job = perceptron_job(20, 1, 1, 5);
  job.network.weights = random_weights(job.network, 5, 1);
  const auto backend = in_double();
  Matrix storage;
  for (const double value : {1.0, 2.0}) {
    storage = Matrix(20, 1, value);
    const DataView data{.inputs = {&storage, [](const Matrix*) {}}, .rows = 20};
    EXPECT_EQ(backend->evaluate_one({data, &job.network, {.units = true}}).units(19, 0), value);
  }
}

}  // namespace
}  // namespace evinet::testing
