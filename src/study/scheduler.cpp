#include "study/scheduler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <set>
#include <utility>

namespace evinet {
namespace {

/// Unwinds a fit that should start again on a GPU. It is no std::exception, so that nothing takes it for a failure.
struct NeedsGpu {};

class Scheduler {
 public:
  Scheduler(const Study& study, const Monitor& monitor)
      : study_(study), monitor_(monitor), fractions_(study.jobs.size()) {}

  void run() {
    for (int job = 0; job < std::ssize(study_.jobs); ++job) {
      (study_.jobs[job].starts_on_gpu ? put_off_ : waiting_).push_back(job);
    }
    run_waiting(study_.threads, false);
    if (!waiting_.empty() && !stopped()) run_waiting(gpus().empty() ? study_.threads : std::ssize(gpus()), true);
  }

 private:
  [[nodiscard]] bool stopped() const { return broken_ || (monitor_.stop && monitor_.stop()); }

  const std::vector<std::vector<int>>& gpus() {
    std::call_once(surveyed_, [this] { gpus_ = study_.gpus(); });
    return gpus_;
  }

  /// Does the waiting jobs, `most` at a time. Those that are put off then wait in their turn.
  void run_waiting(std::ptrdiff_t most, bool with_gpus) {
    const int count = static_cast<int>(std::min(most, std::ssize(waiting_)));
    // Not parallel_for, inside which a fit's own loops would stay on one thread.
    std::vector<std::future<void>> workers;
    for (int worker = 0; worker < count; ++worker) {
      Share share{.threads = std::max(1, (study_.threads + worker) / count), .monitor = {[this] { return stopped(); }}};
      if (with_gpus && !gpus().empty()) share.device = gpus()[worker];
      if (!with_gpus)
        share.before_gpu = [this] {
          if (!gpus().empty()) throw NeedsGpu();
        };
      workers.push_back(std::async(std::launch::async, &Scheduler::work, this, share));
    }
    for (std::future<void>& worker : workers) worker.get();
    std::ranges::sort(put_off_);
    waiting_ = std::exchange(put_off_, {});
    kinds_put_off_.clear();
    next_ = 0;
  }

  std::optional<int> take() {
    const std::scoped_lock lock(mutex_);
    while (next_ < waiting_.size() && !stopped()) {
      const int job = waiting_[next_++];
      if (!kinds_put_off_.contains(study_.jobs[job].kind)) return job;
      put_off_.push_back(job);
    }
    return std::nullopt;
  }

  void work(Share share) {
    try {
      while (const std::optional<int> job = take()) {
        const FitJob& fit = study_.jobs[*job];
        if (monitor_.progress) share.monitor.progress = [&](const Progress& own) { advance(*job, own.fraction, 0); };
        try {
          study_.work(fit.number, share);
          advance(*job, 1, 1);
        } catch (const NeedsGpu&) {
          const std::scoped_lock lock(mutex_);
          kinds_put_off_.insert(fit.kind);
          put_off_.push_back(*job);
        }
      }
    } catch (...) {
      broken_ = true;
      throw;
    }
  }

  void advance(int job, double fraction, int ended) {
    if (!monitor_.progress) return;
    const std::scoped_lock lock(mutex_);
    fraction = std::max(fraction, fractions_[job]);
    done_ += fraction - std::exchange(fractions_[job], fraction);
    ended_ += ended;
    monitor_.progress({fmt::format("{} of {} {} done", ended_, fractions_.size(), study_.noun),
                       std::min(done_ / static_cast<double>(fractions_.size()), 1.0)});
  }

  const Study& study_;
  const Monitor& monitor_;
  std::once_flag surveyed_;
  std::vector<std::vector<int>> gpus_;
  std::atomic<bool> broken_ = false;
  std::mutex mutex_;  ///< For all below. Jobs are counted by their place in the study.
  std::vector<int> waiting_;
  std::size_t next_ = 0;
  std::vector<int> put_off_;
  std::set<int> kinds_put_off_;
  std::vector<double> fractions_;
  double done_ = 0;
  int ended_ = 0;
};

}  // namespace

void run_study(const Study& study, const Monitor& monitor) { Scheduler(study, monitor).run(); }

}  // namespace evinet
