// What the back end asks of a GPU, counted. Its speed rests on these.
#include <atomic>
#include <iostream>

#include "batches.hpp"
#include "cuda_backend.hpp"
#include "emulated_machine.hpp"
#include "network/topology.hpp"

namespace evinet::testing {
namespace {

using CudaCounts = OnAFreshMachine;

constexpr int kRows = 1000;

/// Those of the benchmarks: 51, 61, ..., 201 weights.
std::vector<TrainJob> sixteen_networks(int rows, int budget) {
  const DataView data = perceptron_job(rows, 8, 1, 1).data;
  std::vector<TrainJob> jobs;
  for (int units = 5; units <= 20; ++units) {
    TrainJob& job = jobs.emplace_back(perceptron_job(1, 8, units, units));
    job.data = data;
    job.network.weights = random_weights(job.network, units, 1);
    job.schedule.warm_up = 1;
    job.budget = budget;
  }
  return jobs;
}

TEST_F(CudaCounts, TheGramKernelMakesFewNeedlessProducts) {
  for (const CudaVariant& variant : cuda_variants()) {
    if (!variant.settings.fused || !variant.settings.float_passes) continue;
    const auto backend = gpu::make_cuda_backend(variant.settings);
    double all_made = 0;
    double all_needed = 0;
    std::cout << variant.name << ", products made over the least:";
    for (const TrainJob& job : sixteen_networks(kRows, 0)) {
      counts() = {};
      ASSERT_TRUE(backend->evaluate_one({job.data, &job.network, {.curvature = true}, {}, {}, true}).finite);
      const double weights = job.network.topology.weight_count();
      const double needed = kRows * (weights * (weights + 1) / 2 + weights);  // The triangle, and the gradient.
      const auto made = static_cast<double>(counts().products.total());
      std::cout << ' ' << made / needed;
      EXPECT_GE(made, needed);
      EXPECT_LE(made, 1.5 * needed) << variant.name << ", " << weights << " weights";
      all_made += made;
      all_needed += needed;
    }
    std::cout << "; in all " << all_made / all_needed << '\n';
    EXPECT_LE(all_made, 1.3 * all_needed) << variant.name;
  }
}

TEST_F(CudaCounts, WorkingMemoryHasNoRoomForAJacobian) {
  const auto working_bytes = [](bool fused, int rows, int index) {
    const TrainJob job = sixteen_networks(rows, 1).at(index);
    const auto backend = gpu::make_cuda_backend({.fused = fused, .tensor_sums = false});
    counts() = {};
    EXPECT_EQ(backend->train({&job, 1}, {}).front().status, TrainStatus::unfinished);
    constexpr std::size_t kBytesInARow = 9 * (sizeof(float) + sizeof(double));
    return counts().peak_allocated - rows * kBytesInARow;
  };
  for (const int index : {0, 7, 15}) EXPECT_EQ(working_bytes(true, kRows, index), working_bytes(true, 10, index));
  EXPECT_GT(working_bytes(false, kRows, 0), 2 * working_bytes(false, 10, 0));
}

TEST_F(CudaCounts, TheHostWaitsOnceARoundAndCallsNoLibrary) {
  constexpr int kSteps = 3;
  std::vector<TrainJob> jobs = sixteen_networks(kRows, kSteps);
  const auto backend = gpu::make_cuda_backend({.tensor_sums = false});
  static_cast<void>(backend->train(jobs, {.stop = [] { return true; }}));  // Uploads the data.
  counts() = {};
  std::atomic<long> buckets = 0;
  std::atomic<long> rounds = 0;
  const auto results =
      backend->train(jobs, {.stop = [&] { return ++rounds < 0; }, .finished = [&](int) { ++buckets; }});
  for (const TrainResult& result : results) EXPECT_EQ(result.progress.steps, kSteps);

  // Besides the steps, a round sends the first requests, and one finds the last evidence, perhaps again in double.
  EXPECT_LE(rounds, buckets * (kSteps + 3));
  // Each bucket also fetches its results, and may wait to enlarge its queue's memory.
  EXPECT_LE(counts().synchronisations, rounds + 2 * buckets);
  EXPECT_EQ(counts().library_calls, 0);
  EXPECT_EQ(counts().pageable_copies, 0);
  std::cout << rounds << " rounds in " << buckets << " buckets took " << counts().synchronisations
            << " synchronisations and " << counts().launches << " launches\n";
}

TEST_F(CudaCounts, ARepeatedGradientCostsOneWaitAndNoSettingUp) {
  const TrainJob job = sixteen_networks(100, 0).front();
  const std::vector<EvaluateJob> wishes(4, {job.data, &job.network, {.gradient = true}, {}, {}, true});
  const auto backend = gpu::make_cuda_backend({});
  static_cast<void>(backend->evaluate(wishes, {}));
  counts() = {};
  EXPECT_TRUE(backend->evaluate(wishes, {}).back().finite);
  EXPECT_EQ(counts().synchronisations, 1);
  EXPECT_EQ(counts().threads + counts().allocations + counts().memory_queries + counts().pageable_copies, 0);
}

TEST_F(CudaCounts, OneNetworkOnAMillionRowsFillsALargeGpuInShortLaunches) {
  machine().gpus.front().multiprocessors = 132;
  const TrainJob job = sixteen_networks(1, 0).back();
  const auto backend = gpu::make_cuda_backend({.tensor_sums = false});
  machine().idle = true;
  constexpr int kLong = 1'000'000;
  const DataView data{std::make_shared<Matrix>(kLong, 8), std::make_shared<Matrix>(kLong, 1), nullptr, kLong};
  static_cast<void>(backend->evaluate_one({data, &job.network, {.gradient = true}}));
  EXPECT_GE(counts().most_blocks, 132);

  counts() = {};
  static_cast<void>(backend->evaluate(std::vector<EvaluateJob>(512, {data, &job.network, {.gradient = true}}), {}));
  EXPECT_GT(counts().launches, 20);
}

}  // namespace
}  // namespace evinet::testing
