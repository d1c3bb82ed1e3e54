// The shapes at which the Gram and solve kernels change their ways, in every variant.
#include "backend/backends.hpp"
#include "backend/chain_problems.hpp"
#include "batches.hpp"
#include "network/topology.hpp"

namespace evinet::testing {
namespace {

using CudaVariants = BackendTest;

TrainJob with_weights(TrainJob job) {
  job.network.weights = random_weights(job.network, job.seed, 1);
  return job;
}

/// Sizes on both sides of a strip's end, of each change in the number of crews or parts, and of the most that fits.
TEST_P(CudaVariants, EverySizeOfNetworkMatchesTheReference) {
  std::vector<TrainJob> jobs;
  for (const int links :
       {1, 7, 8, 9, 31, 32, 63, 64, 79, 80, 95, 96, 119, 120, 159, 160, 175, 176, 223, 224, 255, 256}) {
    TrainJob& job = jobs.emplace_back(with_weights(perceptron_job(37, 6, (links + 7) / 8, links)));
    job.network.groups.assign(job.network.weights.size(), kHeld);
    std::fill_n(job.network.groups.rbegin(), links, 0);
    job.network.beta = 5;
    job.network.precisions = {{1}};
    job.budget = 1;
  }
  expect_same_training(backend->train(jobs, {}), reference->train(jobs, {}), 1e-4);

  std::vector<EvaluateJob> wishes;
  wishes.reserve(jobs.size());
  for (const TrainJob& job : jobs) wishes.push_back({job.data, &job.network, kUncertainty});
  const auto actual = backend->evaluate(wishes, {});
  for (int index = 0; index < jobs.size(); ++index) {
    SCOPED_TRACE(jobs[index].seed);
    expect_same_uncertainty(wishes[index], actual[index]);
  }
}

TEST_P(CudaVariants, LongTablesAreSummedInChunks) {
  // Three outputs, so that a chunk ends among the slabs of one tile.
  TrainJob job = with_weights(perceptron_job(4200, 1, 1, 3, Likelihood::softmax));
  for (const Curvature curvature : {Curvature{}, Curvature{.exact = true, .eigenvalue_floor = 1e-6}}) {
    const EvaluateJob wishes{job.data, &job.network, kUncertainty, curvature};
    expect_same_uncertainty(wishes, backend->evaluate_one(wishes));
  }
  job.budget = 2;
  expect_same_training({train(job)}, reference->train({&job, 1}, {}), 1e-3);
}

/// The Gram kernel finds the gradient as J^T r, and such a row has no curvature left for J to carry.
TEST_P(CudaVariants, AConfidentlyWrongClassKeepsItsGradient) {
  for (const Likelihood likelihood : {Likelihood::bernoulli, Likelihood::softmax}) {
    TrainJob job = with_weights(perceptron_job(20, 2, 2, 5, likelihood));
    job.network.weights.back() = 900;
    for (const bool allow_float : {false, true}) {
      const EvaluateJob wishes{job.data, &job.network, {.gradient = true, .curvature = true}, {}, {}, allow_float};
      const Evaluation expected = reference->evaluate_one(wishes);
      ASSERT_GT(expected.gradient.back(), 1);
      EXPECT_LT(relative_error(backend->evaluate_one(wishes).gradient, expected.gradient), allow_float ? 1e-4 : 1e-10);
    }
  }
}

/// As little work as passes every barrier with something to lose; tools/gpu-race-check.sh removes each in turn.
TEST_P(CudaVariants, ATinyBatchUsesEveryKernel) {
  std::vector<TrainJob> jobs = {perceptron_job(260, 2, 4, 1), perceptron_job(260, 2, 1, 1),
                                perceptron_job(260, 1, 1, 1)};
  for (TrainJob& job : jobs) {
    job.schedule.warm_up = 0;
    job.network.beta = 5;
    job.budget = 1;
  }
  jobs[1].schedule.optimizer = Optimizer::conjugate_gradient;
  jobs[2].schedule.curvature = {.exact = true, .eigenvalue_floor = 1e-3};
  const auto expected = reference->train(jobs, {});
  expect_same_training(backend->train(jobs, {}), expected, 0.05);

  const EvaluateJob wishes{jobs[0].data, &expected[0].network, kUncertainty};
  expect_same_uncertainty(wishes, backend->evaluate_one(wishes));

  const ChainProblem chains(Likelihood::gaussian, 1, 9);
  const SampleJob leg = chains.job(1);
  EXPECT_NEAR(backend->sample({&leg, 1}, {})[0].state.position[0],
              reference->sample({&leg, 1}, {})[0].state.position[0], 1e-4);
}

EVINET_FOR_EACH_BACKEND(CudaVariants);

}  // namespace
}  // namespace evinet::testing
