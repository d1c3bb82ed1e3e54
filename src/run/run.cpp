#include "run/run.hpp"

#include <algorithm>
#include <mutex>

namespace evinet {

void Run::begin(const Stage& stage) {
  stage_ = stage.name;
  stage_begin_ = stage_end_;
  stage_end_ = std::max(stage.end, stage_begin_);
  part_done_ = 0;
  advance(0, 1);
}

void Run::advance(double from, double to) {
  part_done_ = std::max(part_done_, from);
  part_end_ = std::max(to, part_done_);
  report(part_done_);
}

void Run::report(double stage_fraction) {
  if (limits_.progress) limits_.progress(stage_, stage_begin_ + (stage_end_ - stage_begin_) * stage_fraction);
}

double Run::seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

bool Run::interrupted() const {
  if (!interrupted_ && limits_.interrupted && limits_.interrupted()) interrupted_ = true;
  return interrupted_;
}

bool Run::stopped() const {
  if (interrupted()) return true;
  if (!limits_.seconds || seconds() < *limits_.seconds * stage_end_) return false;
  ran_out_of_time_ = true;
  return true;
}

template <class Call>
auto Run::timed(Call call) {
  const double before = seconds();
  auto result = call();
  backend_seconds_ += seconds() - before;
  return result;
}

std::vector<TrainResult> Run::train(std::span<const TrainJob> jobs, BatchRules rules) {
  if (jobs.empty()) return {};
  // How many batches a part will need is not known, so each takes progress a share of the way that is left.
  const double start = part_done_;
  const double step = 0.25 * (part_end_ - start) / static_cast<double>(jobs.size());
  std::mutex mutex;
  Control control;
  if (!rules.essential) control.stop = [this] { return stopped(); };
  if (limits_.progress) {
    control.finished = [&](int count) {
      const std::lock_guard lock(mutex);
      report(part_done_ += step * count);
    };
  }
  auto results = timed([&] { return backend_.train(jobs, control); });
  if (!rules.retraining) {
    networks_trained_ += std::ssize(results) - std::ranges::count(results, TrainStatus::stopped, &TrainResult::status);
  }
  return results;
}

std::vector<Evaluation> Run::evaluate(std::span<const EvaluateJob> jobs, bool essential) {
  if (jobs.empty()) return {};
  Control control;
  if (!essential) control.stop = [this] { return stopped(); };
  return timed([&] { return backend_.evaluate(jobs, control); });
}

std::vector<UnitResult> Run::optimise_units(std::span<const UnitJob> jobs) {
  if (jobs.empty()) return {};
  return timed([&] { return backend_.optimise_units(jobs, {.stop = [this] { return stopped(); }}); });
}

std::vector<KernelResult> Run::factorise(std::span<const KernelJob> jobs, bool essential) {
  if (jobs.empty()) return {};
  Control control;
  if (!essential) control.stop = [this] { return stopped(); };
  return timed([&] { return backend_.factorise(jobs, control); });
}

std::vector<SampleResult> Run::sample(std::span<const SampleJob> jobs) {
  return timed([&] { return backend_.sample(jobs, {.stop = [this] { return stopped(); }}); });
}

}  // namespace evinet
