#pragma once
#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace evinet::gpu {

/// A thread that lasts as long as the back end. A new one would have to attach to its GPU again, in every call.
class Worker {
 public:
  /// One task at a time: the last must have ended.
  std::future<void> start(std::function<void()> work) {
    std::packaged_task<void()> task(std::move(work));
    std::future<void> ended = task.get_future();
    const std::scoped_lock lock(mutex_);
    task_ = std::move(task);
    posted_.notify_one();
    return ended;
  }

 private:
  std::packaged_task<void()> next_task(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    posted_.wait(lock, stop, [&] { return task_.valid(); });
    return std::move(task_);
  }

  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::packaged_task<void()> task_;
  std::jthread thread_{[this](const std::stop_token& stop) {
    for (auto task = next_task(stop); task.valid(); task = next_task(stop)) task();
  }};
};

/// Waits for all, and then rethrows the first failure.
inline void finish_all(std::vector<std::future<void>> tasks) {
  for (const auto& task : tasks) task.wait();
  for (auto& task : tasks) task.get();
}

}  // namespace evinet::gpu
