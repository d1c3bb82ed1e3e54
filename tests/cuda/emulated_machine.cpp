// Machines and failures that only the emulation can stage.
#include "batches.hpp"
#include "cuda_backend.hpp"
#include "evinet/error.hpp"
#include "machine.hpp"
#include "platform.hpp"
#include "runtime/gpus.hpp"
#include "runtime/lane.hpp"

namespace evinet::testing {
namespace {

using emulation::machine;

class EmulatedMachine : public ::testing::Test {
 protected:
  void SetUp() override { machine() = {}; }
  void TearDown() override {
    for (const emulation::Gpu& gpu : machine().gpus) EXPECT_EQ(gpu.allocated, 0) << "device memory leaked";
    machine() = {};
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
  const auto backend = gpu::make_cuda_backend({.devices = {2, 0}});
  EXPECT_EQ(backend->preferred_batch(), 2 * gpu::make_cuda_backend({})->preferred_batch());
  expect_same_training(backend->train(jobs, {}), expected);
  EXPECT_GT(machine().gpus[0].launches, 20);
  EXPECT_EQ(machine().gpus[1].launches, 0);
  EXPECT_GT(machine().gpus[2].launches, 20);
}

TEST_F(EmulatedMachine, CutsABatchToTheFreeMemory) {
  expect_same_training(gpu::make_cuda_backend({})->train(jobs, {}), expected);
  const std::size_t memory = machine().gpus[0].peak_allocated / 2;
  machine().gpus = {{.memory = memory}};
  expect_same_training(gpu::make_cuda_backend({})->train(jobs, {}), expected);
  EXPECT_EQ(machine().gpus[0].refused_allocations, 0);
}

TEST_F(EmulatedMachine, CutsAgainWhenAnotherProgramTakesTheMemory) {
  machine().gpus = {{.memory = 1U << 30U, .taken_unseen = (1U << 30U) - 150'000}};
  expect_same_training(gpu::make_cuda_backend({})->train(jobs, {}), expected);
  EXPECT_GT(machine().gpus[0].refused_allocations, 0);
}

TEST_F(EmulatedMachine, SaysSoWhenOneNetworkDoesNotFit) {
  machine().gpus = {{.memory = 40'000}};
  const auto backend = gpu::make_cuda_backend({});
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "too little free memory",
                      failure_of([&] { return backend->train(jobs, {}); }));
}

TEST_F(EmulatedMachine, UsesFloatWhereDoubleIsSlow) {
  static_cast<void>(gpu::make_cuda_backend({})->train(jobs, {}));
  EXPECT_EQ(machine().gpus[0].float_products, 0);
  machine().gpus[0].float_to_double_ratio = 64;
  expect_same_training(gpu::make_cuda_backend({})->train(jobs, {}), expected, 1e-3);
  EXPECT_GT(machine().gpus[0].float_products, 0);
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
  machine().gpus = {{}, {.major = 6}, {.prohibited = true}};
  const std::vector<GpuStatus> gpus = gpu::list_gpus();
  EXPECT_EQ(gpus[0].why_unusable, "");
  EXPECT_EQ(gpus[0].capability, "9.0");
  EXPECT_EQ(gpus[0].peak_float_flops, 2 * 128 * 1e9);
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
void run_one_block(Kernel kernel) {
  gpu::check(cudaSetDevice(0), "cudaSetDevice");
  const gpu::Lane lane;
  gpu::launch_kernel(+kernel, dim3(1), 32, 64, lane.stream());
}

TEST(EmulationDeathTest, CatchesABarrierThatSomeThreadsSkip) {
  const auto kernel = [] {
    if (threadIdx.x > 0) __syncthreads();
  };
  EXPECT_DEATH(run_one_block(kernel), "while others waited at a barrier");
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
