#include "base/cores.hpp"

#include <gtest/gtest.h>
#include <sched.h>

#include <cstdlib>
#include <map>
#include <thread>

#include "evinet/option_table.hpp"
#include "support/scratch.hpp"

namespace evinet {
namespace {

const std::string kOtherMounts =
    "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
    "31 25 0:28 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n";
const std::string kMountV2 = "30 25 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";

/// The quota on a made-up machine, whose `files` lie under /sys/fs/cgroup.
std::optional<int> quota_of(const std::string& groups, const std::string& mounts,
                            const std::map<std::string, std::string>& files) {
  testing::Scratch root;
  const auto write = [&](const std::string& name, const std::string& text) {
    std::filesystem::create_directories(std::filesystem::path(root.path(name)).parent_path());
    root.write(name, text);
  };
  write("proc/self/cgroup", groups);
  write("proc/self/mountinfo", kOtherMounts + mounts);
  for (const auto& [name, text] : files) write("sys/fs/cgroup/" + name, text + "\n");
  return cpu_quota(root.path());
}

TEST(CpuQuota, IsRoundedUpInAContainerOfV2) {
  const auto with = [](const std::string& limit) { return quota_of("0::/\n", kMountV2, {{"cpu.max", limit}}); };
  EXPECT_EQ(with("200000 100000"), 2);
  EXPECT_EQ(with("250000 100000"), 3);
  EXPECT_EQ(with("10000 100000"), 1);
  for (const char* none : {"max 100000", "", "100000", "100000 0"}) EXPECT_EQ(with(none), std::nullopt) << none;
}

TEST(CpuQuota, IsTheTightestOfAGroupAndThoseAboveIt) {
  EXPECT_EQ(quota_of("0::/pods/job:1/step\n", kMountV2,
                     {{"pods/cpu.max", "800000 100000"},
                      {"pods/job:1/cpu.max", "150000 50000"},
                      {"pods/job:1/step/cpu.max", "max 100000"},
                      {"pods/other/cpu.max", "100000 100000"}}),
            3);
}

TEST(CpuQuota, IsFoundInV1WhereOnlyTheContainersGroupIsMounted) {
  const auto with = [](const std::string& quota) {
    return quota_of("5:cpuset:/\n4:cpu,cpuacct:/machine/a\\x2db\n0::/\n",
                    "33 25 0:29 /machine/a\\134x2db /sys/fs/cgroup/cpu\\040time ro - cgroup cgroup rw,cpu,cpuacct\n"
                    "34 25 0:30 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n",
                    {{"cpu time/cpu.cfs_quota_us", quota}, {"cpu time/cpu.cfs_period_us", "100000"}});
  };
  EXPECT_EQ(with("400000"), 4);
  EXPECT_EQ(with("-1"), std::nullopt);
}

TEST(CpuQuota, IsUnknownWhereTheGroupCannotBeSeen) {
  EXPECT_EQ(quota_of("0::/../elsewhere\n", kMountV2, {{"cpu.max", "100000 100000"}}), std::nullopt);
  EXPECT_EQ(quota_of("0::/\n", "", {{"cpu.max", "100000 100000"}}), std::nullopt);
  EXPECT_EQ(cpu_quota(testing::Scratch().path()), std::nullopt);
}

TEST(DefaultThreads, FollowTheVariableOrElseTheAffinity) {
  std::jthread([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    const std::map<std::string, int> cases = {{"3", 3}, {" 5,2", 5}, {"99999", kMaxThreads},
                                              {"", 1},  {"0", 1},    {"many", 1}};
    for (const auto& [variable, threads] : cases) {
      setenv("OMP_NUM_THREADS", variable.c_str(), 1);
      EXPECT_EQ(thread_count({}), threads) << variable;
      EXPECT_EQ(thread_count(7), 7);
    }
    unsetenv("OMP_NUM_THREADS");
    EXPECT_EQ(thread_count({}), 1);
  });
}

}  // namespace
}  // namespace evinet
