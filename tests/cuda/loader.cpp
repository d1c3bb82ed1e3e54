#include <dlfcn.h>
#include <gtest/gtest.h>

#include "backend/cuda_loader.hpp"
#include "support/problems.hpp"
#include "support/scratch.hpp"

namespace evinet {
namespace {

/// Any library that loads will do where only the driver's presence is looked for.
constexpr const char* kStandInDriver = "libm.so.6";

bool plugin_is_loaded() {
  const auto path = default_cuda_search().folders.front() / kCudaPluginFile;
  return dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr;
}

TEST(CudaLoader, SmallWorkStaysOnTheCpuAndLoadsNothing) {
  const auto automatic = select_backend(BackendName::automatic, {}, 1);
  const TrainJob job = testing::perceptron_job(100, 2, 2, 1);
  EXPECT_NE(automatic->train({&job, 1}, {}).front().status, TrainStatus::diverged);
  EXPECT_EQ(automatic->name(), "cpu");
  EXPECT_FALSE(plugin_is_loaded());
  EXPECT_EQ(select_backend(BackendName::cpu, {}, 1)->name(), "cpu");
  EXPECT_EQ(select_backend(BackendName::reference, {}, 1)->name(), "reference");
}

TEST(CudaLoader, SaysWhichPartIsMissing) {
  EXPECT_REFUSED(load_cuda_plugin({"libevinet-no-such-driver.so", default_cuda_search().folders}), "no NVIDIA driver");
  EXPECT_REFUSED(load_cuda_plugin({kStandInDriver, {"/no/such/folder"}}), "libevinet_cuda.so is not beside");
  EXPECT_REFUSED(load_cuda_plugin({kStandInDriver, {"/no/such/folder", FOREIGN_PLUGIN_FOLDER}}),
                 "does not belong to this build");

  testing::Scratch scratch;
  scratch.write(kCudaPluginFile, "not a library");
  EXPECT_REFUSED(load_cuda_plugin({kStandInDriver, {scratch.path()}}), "did not load");
}

TEST(CudaLoader, FindsThePluginOfThisBuild) {
  if (!PLUGIN_BUILT) GTEST_SKIP() << "this build has no plug-in";
  const CudaSearch search{kStandInDriver, default_cuda_search().folders};
  const CudaPlugin plugin = load_cuda_plugin(search);
  EXPECT_TRUE(plugin_is_loaded());
  if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) {
    EXPECT_REFUSED(plugin.gpus(), "driver");
    EXPECT_REFUSED(plugin.make_backend({}), "on starting");
  }
}

TEST(CudaLoader, TheSurveyForetellsTheChoice) {
  const Hardware hardware = survey_hardware();
  ASSERT_EQ(hardware.backends.size(), 3);
  const BackendStatus& cuda = hardware.backends[1];
  ASSERT_EQ(cuda.name, "cuda");
  const auto large = select_backend(BackendName::automatic, {}, 1);
  TrainJob job = testing::perceptron_job(1000, 8, 20, 1);
  job.budget = 100'000;
  EXPECT_EQ(large->train(std::vector(1000, job), {.stop = [] { return true; }}).size(), 1000);
  if (cuda.why_unusable.empty()) {
    EXPECT_EQ(select_backend(BackendName::cuda, {}, 1)->name(), "cuda");
  } else {
    EXPECT_EQ(large->name(), "cpu");
    EXPECT_REFUSED(select_backend(BackendName::cuda, {}, 1), cuda.why_unusable);
  }
}

TEST(CudaLoader, ChecksTheChosenDevices) {
  const std::vector<GpuStatus> gpus = {{.number = 0}, {.number = 1}, {.number = 2, .why_unusable = "too old"}};
  check_devices({1, 0}, gpus);
  EXPECT_REFUSED(check_devices({0, 3}, gpus), "no GPU 3");
  EXPECT_REFUSED(check_devices({-1}, gpus), "no GPU -1");
  EXPECT_REFUSED(check_devices({2}, gpus), "too old");
}

}  // namespace
}  // namespace evinet
