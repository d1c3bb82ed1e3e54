#include "study/scheduler.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <barrier>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "study/one_run.hpp"
#include "workbench.hpp"

namespace evinet::testing {
namespace {

using Gpus = std::vector<std::vector<int>>;

/// `count` jobs, in kinds of eight.
Study study_of(int count, int threads, const Gpus& gpus) {
  Study study{.noun = "fits", .threads = threads, .gpus = [gpus] { return gpus; }};
  for (int number = 0; number < count; ++number) study.jobs.push_back({number, number / 8});
  return study;
}

/// The share on which each job ended.
struct Shares {
  std::mutex mutex;
  std::map<int, Share> of;

  void add(int number, const Share& share) {
    const std::scoped_lock lock(mutex);
    EXPECT_TRUE(of.emplace(number, share).second) << number;
  }
};

TEST(Scheduler, SmallFitsRunSideBySideAndNeverLookForAGpu) {
  const Table table = parse_table(Workbench::line_table(1));
  Study study = study_of(4, 2, {});
  study.gpus = [] {
    ADD_FAILURE() << "CUDA would have been loaded";
    return Gpus{{0}};
  };
  std::barrier both(2);
  Shares shares;
  study.work = [&](int number, const Share& share) {
    both.arrive_and_wait();
    const Model model = share.fit(table, {.target = {"y"}, .method = Method::fixed, .layers = "2", .restarts = 1}, {});
    EXPECT_EQ(model.summary().backend, "cpu");
    shares.add(number, share);
  };
  run_study(study, {});
  EXPECT_EQ(shares.of.size(), 4);
}

TEST(Scheduler, ALargeFitAsksForAGpuAndThatIsNoFailure) {
  std::vector<double> x(200'000);
  Random random(1);
  for (double& value : x) value = random.normal();
  const DataSet data{.table = Table({{"x", x}, {"y", x}})};
  const RunSpec spec{{.target = {"y"},
                      .method = Method::fixed,
                      .preset = Preset::paper,
                      .layers = "40,40",
                      .restarts = 500,
                      .epochs = 1000}};
  Study study = study_of(1, 1, {{7}});
  std::vector<std::vector<int>> devices;
  study.work = [&](int, const Share& share) {
    devices.push_back(share.device);
    if (share.device.empty()) ADD_FAILURE() << "the fit ended on the cores: " << do_run(data, spec, share)->error;
  };
  run_study(study, {});
  EXPECT_EQ(devices, (Gpus{{}, {7}}));
}

TEST(Scheduler, EachGpuTakesOneLargeFitAtATimeWithItsShareOfTheThreads) {
  // Kind 0 asks for a GPU, kind 1 starts on one, and kind 2 is small.
  Study study = study_of(24, 4, {{3}, {5}});
  for (FitJob& job : study.jobs) job.starts_on_gpu = job.kind == 1;
  Shares shares;
  std::barrier both(2);
  std::atomic<int> tried = 0;
  study.work = [&](int number, const Share& share) {
    if (number < 8 && share.before_gpu) {
      ++tried;
      share.monitor.progress({"", 0.5});
      share.before_gpu();
    }
    share.monitor.progress({"", 0.1});
    if (number < 16) both.arrive_and_wait();
    shares.add(number, share);
  };
  Progress last;
  const auto follow = [&](const Progress& now) {
    EXPECT_GE(now.fraction, last.fraction);
    last = now;
  };
  run_study(study, {.progress = follow});
  EXPECT_EQ(last.stage, "24 of 24 fits done");
  EXPECT_NEAR(last.fraction, 1, 1e-12);
  EXPECT_LE(tried, 4);
  ASSERT_EQ(shares.of.size(), 24);
  std::multiset<int> devices;
  for (const auto& [number, share] : shares.of) {
    devices.insert(share.device.begin(), share.device.end());
    EXPECT_EQ(share.device.size(), number < 16 ? 1 : 0) << number;
    EXPECT_EQ(share.threads, number < 16 ? 2 : 1) << number;
  }
  EXPECT_EQ(devices.count(3), 8);
  EXPECT_EQ(devices.count(5), 8);
}

TEST(Scheduler, WithoutAGpuEveryFitRunsOnceOnTheCores) {
  Study study = study_of(6, 2, {});
  study.jobs[0].starts_on_gpu = true;
  std::atomic<int> begun = 0;
  Shares shares;
  study.work = [&](int number, const Share& share) {
    ++begun;
    if (share.before_gpu) share.before_gpu();
    shares.add(number, share);
  };
  run_study(study, {});
  EXPECT_EQ(begun, 6);
  EXPECT_EQ(shares.of.size(), 6);
}

TEST(Scheduler, FewFitsShareAllThreadsAndAnExceptionStopsTheRest) {
  Study study = study_of(3, 8, {});
  std::barrier all(3);
  std::atomic<int> threads = 0;
  study.work = [&](int number, const Share& share) {
    threads += share.threads.value_or(0);
    all.arrive_and_wait();
    if (number == 1) throw std::runtime_error("the disk is full");
    while (!share.monitor.stop()) std::this_thread::yield();
  };
  EXPECT_THROW(run_study(study, {}), std::runtime_error);
  EXPECT_EQ(threads, 8);
}

}  // namespace
}  // namespace evinet::testing
