#include "batch/lanes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

namespace evinet {
namespace {

class Lanes {
 public:
  Lanes(std::size_t total, int threads, const LaneWork& work, const Monitor& monitor)
      : total_(total), threads_(threads), work_(work), monitor_(monitor) {}

  /// Does `jobs` in at most `most` lanes, lane k with `gpus[k]` if there are any. Returns the jobs left for the CPU.
  std::vector<LaneJob> fill(std::span<const LaneJob> jobs, int most, std::span<const int> gpus) {
    const int count = static_cast<int>(std::min<std::ptrdiff_t>(most, std::ssize(jobs)));
    waiting_ = jobs;
    // Not parallel_for, inside which a run's own loops would stay on one thread.
    std::vector<std::future<void>> lanes;
    for (int lane = 0; lane < count; ++lane) {
      Resources share{std::max(1, (threads_ + lane) / count)};
      if (!gpus.empty()) share.device = {gpus[lane]};
      lanes.push_back(std::async(std::launch::async, [this, share] { drive(share); }));
    }
    for (std::future<void>& lane : lanes) lane.get();
    return std::exchange(passed_over_, {});
  }

 private:
  [[nodiscard]] bool stopped() const { return broken_ || (monitor_.stop && monitor_.stop()); }

  std::optional<LaneJob> take(bool has_gpu) {
    const std::scoped_lock lock(mutex_);
    while (!waiting_.empty() && !stopped()) {
      const LaneJob job = waiting_.front();
      waiting_ = waiting_.subspan(1);
      if (!has_gpu || (job.may_use_gpu && !cpu_cells_.contains(job.cell))) return job;
      passed_over_.push_back(job);
    }
    return std::nullopt;
  }

  void drive(const Resources& share) {
    try {
      while (const std::optional<LaneJob> job = take(!share.device.empty())) {
        double fraction = 0;
        Monitor monitor{.stop = [this] { return stopped(); }};
        if (monitor_.progress) monitor.progress = [&](const Progress& own) { advance(fraction, own.fraction, 0); };
        const bool used_gpu = work_(job->run, share, monitor);
        advance(fraction, 1, 1);
        const std::scoped_lock lock(mutex_);
        if (!used_gpu) cpu_cells_.insert(job->cell);
      }
    } catch (...) {
      broken_ = true;
      throw;
    }
  }

  void advance(double& fraction, double to, int ended) {
    if (!monitor_.progress) return;
    const std::scoped_lock lock(mutex_);
    to = std::max(to, fraction);
    done_ += to - std::exchange(fraction, to);
    ended_ += ended;
    monitor_.progress(
        {fmt::format("{} of {} runs done", ended_, total_), std::min(done_ / static_cast<double>(total_), 1.0)});
  }

  std::size_t total_;
  int threads_;
  const LaneWork& work_;
  const Monitor& monitor_;
  std::atomic<bool> broken_ = false;
  std::mutex mutex_;
  std::span<const LaneJob> waiting_;
  std::vector<LaneJob> passed_over_;
  std::set<int> cpu_cells_;
  double done_ = 0;
  int ended_ = 0;
};

}  // namespace

void fill_machine(std::span<const LaneJob> jobs, int threads, std::span<const int> gpus, const LaneWork& work,
                  const Monitor& monitor) {
  Lanes lanes(jobs.size(), threads, work, monitor);
  if (gpus.empty()) {
    lanes.fill(jobs, threads, {});
  } else {
    lanes.fill(lanes.fill(jobs, static_cast<int>(gpus.size()), gpus), threads, {});
  }
}

}  // namespace evinet
