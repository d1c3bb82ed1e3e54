#include "base/crew.hpp"

#include <pthread.h>
#include <semaphore.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <mutex>
#include <span>
#include <system_error>
#include <thread>
#include <tuple>
#include <vector>

namespace evinet {
namespace {

using Clock = std::chrono::steady_clock;

/// Waking a thread takes about as long as the shortest loops, so one watches for a while before it sleeps: at most this
/// long at a time, and in all for at most one part in kWorkPerWatch of the time that it has worked. The second bound
/// holds the waste down on any number of cores. Both were chosen with bench/busy_machine.py.
constexpr Clock::duration kLongestWatch = std::chrono::microseconds(50);
constexpr int kWorkPerWatch = 8;
constexpr int kCacheLine = 64;

/// Whether this thread must do a loop alone: it is inside one already, or its crew has ended.
thread_local bool works_alone = false;

/// How long this thread may still watch for what it awaits, rather than sleep. Work earns it, and watching spends it.
thread_local Clock::duration watch_credit{};

/// One loop, from which any thread may take indices.
class SharedLoop {
 public:
  SharedLoop(int count, const std::function<void(int, int)>& body) : count_(count), body_(body) {}

  [[nodiscard]] bool has_work() const { return next_ < count_; }

  void work(int thread) {
    const Clock::time_point start = Clock::now();
    for (int index = next_++; index < count_; index = next_++) {
      try {
        body_(index, thread);
      } catch (...) {
        next_ = count_;
        const std::scoped_lock lock(mutex_);
        if (index > failed_index_) break;
        failed_index_ = index;
        failure_ = std::current_exception();
      }
    }
    watch_credit += (Clock::now() - start) / kWorkPerWatch;
  }

  void throw_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  int count_;
  const std::function<void(int, int)>& body_;
  std::atomic<int> next_ = 0;
  std::mutex mutex_;
  int failed_index_ = count_;
  std::exception_ptr failure_;
};

/// In place of std::binary_semaphore, which in libstdc++ 12 spins before it sleeps.
class Doorbell {
 public:
  Doorbell() { sem_init(&semaphore_, 0, 0); }
  Doorbell(const Doorbell&) = delete;
  Doorbell& operator=(const Doorbell&) = delete;
  ~Doorbell() { sem_destroy(&semaphore_); }

  void ring() { sem_post(&semaphore_); }
  void sleep_until_rung() {
    while (sem_wait(&semaphore_) != 0) continue;  // A signal's handler ran.
  }

 private:
  sem_t semaphore_{};
};

/// A thread that is invited to loops, and joins those that it sees before they end.
class alignas(kCacheLine) CrewThread {
 public:
  explicit CrewThread(int number) : thread_([this, number] { serve(number); }) {}
  CrewThread(const CrewThread&) = delete;
  CrewThread& operator=(const CrewThread&) = delete;
  ~CrewThread() {
    withdraw();
    invite(nullptr);
    thread_.join();
  }

  /// An invitation to no loop ends the thread.
  void invite(SharedLoop* loop) {
    loop_ = loop;
    if (state_.exchange(State::invited) == State::asleep) work_came_.ring();
  }

  /// On return the thread has left the loop, or will never join it.
  void withdraw() {
    if (change(State::invited, State::idle)) return;
    wait_while(State::working, State::awaited, work_ended_);
  }

 private:
  enum class State { idle, asleep, invited, working, awaited };

  bool change(State from, State to) { return state_.compare_exchange_strong(from, to); }

  void wait_while(State watching, State sleeping, Doorbell& bell) {
    if (watch_credit > Clock::duration::zero()) {
      const Clock::time_point start = Clock::now();
      while (state_ == watching && Clock::now() - start < kLongestWatch) {
        // A caller that gave its core to a busy program would not get it back for milliseconds.
        if (watching == State::idle) std::this_thread::yield();
      }
      watch_credit -= std::min(Clock::now() - start, kLongestWatch);
    }
    if (change(watching, sleeping)) bell.sleep_until_rung();
  }

  void serve(int number) {
    works_alone = true;
    while (true) {
      wait_while(State::idle, State::asleep, work_came_);
      if (!change(State::invited, State::working)) continue;
      if (loop_ == nullptr) return;
      loop_->work(number);
      if (state_.exchange(State::idle) == State::awaited) work_ended_.ring();
    }
  }

  std::atomic<State> state_ = State::idle;
  SharedLoop* loop_ = nullptr;
  Doorbell work_came_, work_ended_;
  std::thread thread_;
};

class Crew {
 public:
  Crew() = default;
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew() { works_alone = true; }

  /// `wanted` threads, or as many as the system allows.
  std::span<const std::unique_ptr<CrewThread>> take(std::size_t wanted) {
    try {
      while (threads_.size() < wanted && !refused_) {
        threads_.push_back(std::make_unique<CrewThread>(threads_.size() + 1));
      }
    } catch (const std::system_error&) {
      refused_ = true;
    }
    return std::span(threads_).first(std::min(wanted, threads_.size()));
  }

  /// For the child of a fork, in which the threads do not exist and so cannot be joined.
  void forget() {
    for (std::unique_ptr<CrewThread>& thread : threads_) std::ignore = thread.release();
    threads_.clear();
  }

 private:
  std::vector<std::unique_ptr<CrewThread>> threads_;
  bool refused_ = false;
};

thread_local Crew own_crew;
[[maybe_unused]] const int kForgetsOnFork = pthread_atfork(nullptr, nullptr, [] { own_crew.forget(); });

}  // namespace

void share_with_crew(int count, int threads, const std::function<void(int, int)>& body) {
  if (works_alone) {
    for (int index = 0; index < count; ++index) body(index, 0);
    return;
  }
  SharedLoop loop(count, body);
  const auto others = own_crew.take(threads - 1);
  for (const auto& other : others) {
    if (loop.has_work()) other->invite(&loop);
  }
  works_alone = true;
  loop.work(0);
  works_alone = false;
  for (const auto& other : others) other->withdraw();
  loop.throw_failure();
}

}  // namespace evinet
