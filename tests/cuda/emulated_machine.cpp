// Machines and failures that only the emulation can stage.
#include "emulated_machine.hpp"

#include "batches.hpp"
#include "cuda_backend.hpp"
#include "evinet/error.hpp"
#include "platform.hpp"
#include "runtime/gpus.hpp"
#include "runtime/queue.hpp"

namespace evinet::testing {
namespace {

class EmulatedMachine : public OnAFreshMachine {
 protected:
  void expect_to_train(const CudaSettings& settings = {}) const {
    expect_same_training(gpu::make_cuda_backend(settings)->train(jobs, {}), expected, 1e-3);
  }

  std::vector<TrainJob> jobs = small_population(12);
  std::vector<TrainResult> expected = make_reference_backend(1)->train(jobs, {});
};

template <class Action>
std::string failure_of(Action action) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "";
}

TEST_F(EmulatedMachine, SharesABatchBetweenTheChosenGpus) {
  machine().gpus.resize(3);
  expect_to_train({.devices = {2, 0}, .tensor_sums = false});
  EXPECT_GT(machine().gpus[0].counts.launches, 5);
  EXPECT_EQ(machine().gpus[1].counts.launches, 0);
  EXPECT_GT(machine().gpus[2].counts.launches, 5);
}

TEST_F(EmulatedMachine, TheDefaultPopulationIsTheSameOnEveryMachine) {
  const int usual = gpu::make_cuda_backend({})->preferred_batch();
  machine().gpus.assign(2, {.capability = 86, .multiprocessors = 28});
  EXPECT_EQ(gpu::make_cuda_backend({.devices = {0, 1}})->preferred_batch(), usual);
}

TEST_F(EmulatedMachine, CutsABatchToTheFreeMemory) {
  expect_to_train({.tensor_sums = false});
  machine().gpus = {{.memory = counts().peak_allocated}};
  expect_to_train({.tensor_sums = false});
  EXPECT_EQ(counts().refused_allocations, 0);
}

TEST_F(EmulatedMachine, CutsAgainWhenAnotherProgramTakesTheMemory) {
  machine().gpus = {{.memory = 1U << 30U, .taken_unseen = (1U << 30U) - 30'000}};
  expect_to_train({.tensor_sums = false});
  EXPECT_GT(counts().refused_allocations, 0);
}

TEST_F(EmulatedMachine, SaysSoWhenOneNetworkDoesNotFit) {
  machine().gpus = {{.memory = 6'000}};
  const auto backend = gpu::make_cuda_backend({.tensor_sums = false});
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "too little free memory",
                      failure_of([&] { return backend->train(jobs, {}); }));
}

TEST_F(EmulatedMachine, EachGenerationSumsInItsOwnWayWithinItsSharedMemory) {
  jobs.clear();
  for (const int units : {2, 12, 20, 25}) {
    TrainJob& job = jobs.emplace_back(perceptron_job(20, 8, units, 1));
    job.network.beta = 2;
    job.budget = 1;
  }
  expected = make_reference_backend(1)->train(jobs, {});
  for (const int capability : {75, 80, 86, 87, 89, 90, 100, 120}) {
    SCOPED_TRACE(capability);
    machine().gpus = {{.capability = capability}};
    expect_to_train();
    const bool data_centre = capability == 80 || capability == 90 || capability == 100;
    EXPECT_EQ(counts().products.on_tensor_cores > 0, data_centre);
    EXPECT_EQ(counts().products.in_float > 0, !data_centre);
    expect_to_train({.float_passes = false});
  }
}

TEST_F(EmulatedMachine, TensorCoresThatFailTheSelfTestAreLeftAlone) {
  machine().gpus = {{}, {.shuffles_tensor_products = true}};
  const auto backend = gpu::make_cuda_backend({.devices = {0, 1}});
  counts() = {};
  expect_same_training(backend->train(jobs, {}), expected, 1e-3);
  EXPECT_EQ(counts().products.on_tensor_cores, 0);

  machine().gpus.push_back({.capability = 75});
  for (const int device : {1, 2}) {
    EXPECT_PRED_FORMAT2(::testing::IsSubstring, "self-test",
                        failure_of([&] { return gpu::make_cuda_backend({.devices = {device}, .tensor_sums = true}); }));
  }
}

TEST_F(EmulatedMachine, NoFailureOfAnyCallGoesUnnoticed) {
  TrainJob job = perceptron_job(10, 1, 1, 1);
  job.schedule.curvature = {.exact = true, .eigenvalue_floor = 1e-6};
  job.budget = 1;
  long calls = 0;
  const auto run = [&] {
    machine().calls = 0;
    const auto backend = gpu::make_cuda_backend({});
    static_cast<void>(backend->train({&job, 1}, {}));
    calls = machine().calls;
  };
  run();
  ASSERT_GT(calls, 50);
  for (long& call = machine().failing_call = 0; call < calls; ++call) {
    ASSERT_PRED_FORMAT2(::testing::IsSubstring, "the GPU failed in", failure_of(run)) << "call " << call;
  }
}

TEST_F(EmulatedMachine, SaysWhyAGpuIsNotUsable) {
  machine().gpus = {{}, {.capability = 61}, {.prohibited = true}};
  const std::vector<GpuStatus> gpus = gpu::list_gpus();
  EXPECT_EQ(gpus[0].why_unusable, "");
  EXPECT_EQ(gpus[0].capability, "9.0");
  EXPECT_EQ(gpus[0].peak_float_flops, 2 * 128 * 4 * 1e9);
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "needs 7.5", gpus[1].why_unusable);
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "Prohibited", gpus[2].why_unusable);
  EXPECT_THROW(static_cast<void>(gpu::make_cuda_backend({.devices = {0, 3}})), InputError);
  machine().failing_call = machine().calls;
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "cudaGetDeviceProperties", gpu::list_gpus().front().why_unusable);

  machine().gpus.clear();
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "shows no GPU", failure_of(gpu::list_gpus));
  machine().start_status = cudaErrorInsufficientDriver;
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "driver is too old", failure_of(gpu::list_gpus));
}

template <class Kernel>
void run_one_block(Kernel kernel, std::size_t shared_bytes = 64) {
  gpu::check(cudaSetDevice(0), "cudaSetDevice");
  const gpu::Queue queue;
  gpu::launch_kernel(+kernel, dim3(1), 64, shared_bytes, queue.stream());
}

using Emulation = OnAFreshMachine;

TEST_F(Emulation, RefusesSharedMemoryThatTheGenerationWould) {
  const auto kernel = [] {};
  const auto launches = [&](int bytes) { return failure_of([&] { run_one_block(kernel, bytes); }).empty(); };
  const auto opts_in = [&](int bytes) {
    return cudaFuncSetAttribute(reinterpret_cast<const void*>(+kernel), cudaFuncAttributeMaxDynamicSharedMemorySize,
                                bytes) == cudaSuccess;
  };
  for (const auto& [capability, kilobytes] : {std::pair{75, 64}, {80, 163}, {86, 99}, {89, 99}, {90, 227}}) {
    machine().gpus = {{.capability = capability}};
    EXPECT_TRUE(launches(48 * 1024));
    EXPECT_FALSE(launches(48 * 1024 + 1));
    EXPECT_FALSE(opts_in(kilobytes * 1024 + 1));
    EXPECT_TRUE(opts_in(kilobytes * 1024));
    EXPECT_TRUE(launches(kilobytes * 1024));
    EXPECT_FALSE(launches(kilobytes * 1024 + 1));
  }
}

TEST_F(Emulation, NoticesPinnedMemoryThatIsUsedTooSoon) {
  gpu::check(cudaSetDevice(0), "cudaSetDevice");
  gpu::Queue queue;
  int* number = nullptr;
  queue.allocate(1, [&](gpu::Carver& carver) {
    number = carver.take<int>(1);
    carver.end_mirror();
  });
  *number = 7;
  queue.fetch(number, number + 1);
  EXPECT_NE(*queue.mirror(number), 7);
  queue.wait();
  EXPECT_EQ(*queue.mirror(number), 7);
  queue.send(number, number + 1);
  *queue.mirror(number) = 8;
  EXPECT_THROW(queue.wait(), std::runtime_error);
}

TEST(EmulationDeathTest, CatchesThreadsThatDoNotMeet) {
  const auto lanes_skip = [] {
    if (threadIdx.x > 0) __syncthreads();
  };
  const auto warps_skip = [] {
    if (threadIdx.x >= 32) __syncthreads();
  };
  EXPECT_DEATH(run_one_block(lanes_skip), "Some lanes");
  EXPECT_DEATH(run_one_block(warps_skip), "Some warps");
}

TEST(EmulationDeathTest, CatchesAnArrayBeyondTheSharedMemoryOfALaunch) {
  EXPECT_DEATH(run_one_block([] { gpu::mark_used(gpu::shared_memory() + 32, 33); }), "more shared memory");
}

#ifdef __SANITIZE_ADDRESS__
TEST(EmulationDeathTest, CatchesAnOverrunOfASharedArray) {
  const auto kernel = [] {
    gpu::mark_used(gpu::shared_memory(), 31);
    gpu::shared_memory()[threadIdx.x] = 0;
  };
  EXPECT_DEATH(run_one_block(kernel), "use-after-poison");
}
#endif

}  // namespace
}  // namespace evinet::testing
