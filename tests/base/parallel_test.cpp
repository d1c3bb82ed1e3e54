#include "base/parallel.hpp"

#include <gtest/gtest.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <fstream>
#include <future>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace evinet {
namespace {

/// Whether `condition` comes true. The limit only keeps a failing test from hanging.
template <class Condition>
bool comes_true(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return true;
}

/// Runs `body(thread)` on `threads` threads at once, and says whether that many came.
template <class Body>
bool all_meet(int threads, Body body) {
  std::atomic<int> present = 0;
  std::atomic<bool> met = true;
  parallel_for(threads, threads, [&](int, int thread) {
    ++present;
    if (!comes_true([&] { return present == threads; })) met = false;
    body(thread);
  });
  return met;
}

/// Runs loops of many sizes, and counts the times that an index was not done once or a thread's number was misused.
int faults_in_short_loops(int loops) {
  std::atomic<int> faults = 0;
  for (int loop = 0; loop < loops; ++loop) {
    const int count = loop % 9;
    const int threads = 1 + loop % 5;
    std::vector<int> done(count);
    std::vector<std::atomic<bool>> in_use(std::min(threads, count));
    parallel_for(count, threads, [&](int index, int thread) {
      if (in_use.at(thread).exchange(true)) ++faults;
      if (loop % 64 == 0) std::this_thread::sleep_for(std::chrono::microseconds(100));  // Long enough for sleepers.
      ++done[index];
      in_use[thread] = false;
    });
    faults += count - static_cast<int>(std::ranges::count(done, 1));
  }
  return faults;
}

bool is_asleep(pid_t thread) {
  std::string stat;
  std::getline(std::ifstream("/proc/self/task/" + std::to_string(thread) + "/stat"), stat);
  return stat.find(") S ") != std::string::npos;
}

/// The exit status of a child process that runs `work`, and then ends as a program does.
template <class Work>
int status_of_child(Work work) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    std::exit(work() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

TEST(ParallelFor, SeveralCallersEachDoEveryIndexOnce) {
  std::vector<std::future<int>> callers(3);
  for (auto& caller : callers) caller = std::async(std::launch::async, faults_in_short_loops, 3000);
  for (auto& caller : callers) EXPECT_EQ(caller.get(), 0);
}

TEST(ParallelFor, SmallBodiesAreEachDoneOnce) {
  std::vector<int> done(1000);
  parallel_for_small(1000, 3, [&](int index) { ++done[index]; });
  EXPECT_EQ(done, std::vector(1000, 1));
}

TEST(ParallelFor, ThreadsSleepBetweenLoopsAndWakeForTheNext) {
  std::vector<pid_t> first(4), second(4);
  ASSERT_TRUE(all_meet(4, [&](int thread) { first[thread] = gettid(); }));
  for (int thread = 1; thread < 4; ++thread) EXPECT_TRUE(comes_true([&] { return is_asleep(first[thread]); }));
  ASSERT_TRUE(all_meet(4, [&](int thread) { second[thread] = gettid(); }));
  EXPECT_EQ(first, second);
}

TEST(ParallelFor, TheCallerSleepsWhileAnotherThreadFinishes) {
  const pid_t caller = gettid();
  std::atomic<bool> caller_done = false;
  EXPECT_TRUE(all_meet(2, [&](int thread) {
    if (thread == 0) caller_done = true;
    EXPECT_TRUE(thread == 0 || comes_true([&] { return caller_done && is_asleep(caller); }));
  }));
}

TEST(ParallelFor, AThreadThatGetsNoCoreHoldsNothingUp) {
  static std::atomic<bool> held;
  pthread_t other{};
  pid_t number = 0;
  ASSERT_TRUE(all_meet(2, [&](int thread) {
    if (thread == 0) return;
    other = pthread_self();
    number = gettid();
  }));
  ASSERT_TRUE(comes_true([&] { return is_asleep(number); }));
  const auto previous = std::signal(SIGUSR1, [](int) {
    held = true;
    comes_true([] { return !held; });
    held = false;
  });
  pthread_kill(other, SIGUSR1);
  ASSERT_TRUE(comes_true([] { return held.load(); }));

  EXPECT_EQ(faults_in_short_loops(100), 0);
  EXPECT_TRUE(held.exchange(false));
  EXPECT_TRUE(all_meet(2, [](int) {}));
  std::signal(SIGUSR1, previous);
}

TEST(ParallelFor, ALoopInsideASharedLoopStaysOnItsThread) {
  std::atomic<int> at_home = 0;
  EXPECT_TRUE(all_meet(3, [&](int) {
    const pid_t outer = gettid();
    parallel_for(50, 3, [&](int, int thread) { at_home += thread == 0 && gettid() == outer ? 1 : 0; });
  }));
  EXPECT_EQ(at_home, 150);
  parallel_for(1, 3, [](int, int) { EXPECT_TRUE(all_meet(3, [](int) {})); });
}

TEST(ParallelFor, ThrowsTheExceptionOfTheLowestIndex) {
  std::atomic<int> begun = 0;
  try {
    parallel_for(1000, 3, [&](int index, int) {
      ++begun;
      if (index == 0) comes_true([&] { return begun >= 2; });
      throw std::runtime_error(std::to_string(index));
    });
    ADD_FAILURE() << "nothing was thrown";
  } catch (const std::runtime_error& error) {
    EXPECT_STREQ(error.what(), "0");
  }
  EXPECT_LE(begun, 3);
  EXPECT_TRUE(all_meet(3, [](int) {}));
}

TEST(ParallelFor, AForkedChildHasThreadsOfItsOwnAndCanExit) {
  ASSERT_TRUE(all_meet(3, [](int) {}));
  EXPECT_EQ(status_of_child([] { return all_meet(3, [](int) {}); }), 0);
  EXPECT_EQ(status_of_child([] { return true; }), 0);
  EXPECT_TRUE(all_meet(3, [](int) {}));
}

TEST(ParallelFor, WorksAloneIfTheSystemRefusesThreads) {
  const auto without_threads = [] {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, std::size_t{1} << 60);
    pthread_setattr_default_np(&attributes);
    EXPECT_THROW(std::jthread([] {}), std::system_error);
    return faults_in_short_loops(100) == 0 && !HasFailure();
  };
  EXPECT_EQ(status_of_child(without_threads), 0);
}

}  // namespace
}  // namespace evinet
