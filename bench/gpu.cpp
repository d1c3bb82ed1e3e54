// The GPU's targets, variants and stages, with its answers checked. docs/gpu.md says how to read the results.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>

#include "backend/costs.hpp"
#include "backend/cuda_loader.hpp"
#include "evinet/error.hpp"
#include "support/timing.hpp"
#include "support/workload.hpp"

namespace evinet::bench {
namespace {

struct Options {
  std::vector<std::string> parts = {"population", "variants", "long", "packing"};
  int networks = 4096;
  int rows = 1000;
  int checked = 64;
  int long_rows = 1'000'000;
  int steps = 20;
  int repeats = 3;
  int device = 0;
};

double operations_of(std::span<const TrainJob> jobs, std::span<const TrainResult> results) {
  double operations = 0;
  for (int index = 0; index < jobs.size(); ++index) {
    const TrainJob& job = jobs[index];
    operations +=
        results[index].progress.steps * step_operations(job.schedule.optimizer, job.data.rows, job.network.topology);
  }
  return operations;
}

/// A batch, and what one core made of some scattered jobs of it.
class Trial {
 public:
  Trial(std::vector<TrainJob> all, int checked) : jobs_(std::move(all)) {
    std::vector<TrainJob> sample;
    sample.reserve(checked);
    // Sizes repeat every 16 jobs, so this takes as many of each.
    const int stride = static_cast<int>(jobs_.size()) / checked;
    for (int index = 0; index < checked; ++index) {
      sample.push_back(jobs_[scattered_.emplace_back(index * stride + index % stride)]);
    }
    const double seconds = seconds_of([&] { expected_ = cpu_->train(sample, {}); });
    core_rate_ = operations_of(sample, expected_) / seconds;
  }

  [[nodiscard]] std::span<const TrainJob> jobs() const { return jobs_; }

  /// How long one core would take over the same steps.
  [[nodiscard]] double core_seconds(std::span<const TrainResult> results) const {
    return operations_of(jobs_, results) / core_rate_;
  }

  /// Rounding can send one training down another path, so a few may end elsewhere. But each must report the evidence
  /// that the CPU finds at its own weights.
  [[nodiscard]] bool agrees(std::span<const TrainResult> results) const {
    int misreported = 0;
    std::vector<double> gaps;
    for (int index = 0; index < scattered_.size(); ++index) {
      const TrainResult& result = results[scattered_[index]];
      const Evaluation there = cpu_->evaluate_one({jobs_[scattered_[index]].data, &result.network, {.evidence = true}});
      const double allowed = 0.25 + 1e-5 * std::abs(there.evidence.log_evidence);
      misreported += std::abs(result.evidence.log_evidence - there.evidence.log_evidence) < allowed ? 0 : 1;
      gaps.push_back(std::abs(std::log(result.evidence.data_error / expected_[index].evidence.data_error)));
    }
    std::ranges::sort(gaps);
    const double gap = gaps[gaps.size() / 2];
    const auto diverged = std::ranges::count(results, TrainStatus::diverged, &TrainResult::status);
    const bool right = misreported == 0 && diverged == 0 && gap < 0.02;
    fmt::print(
        "    {}: of {} checked, {} misreport their evidence, and the median error is {:.2g} off the CPU's; {} "
        "diverged\n",
        right ? "right" : "WRONG", gaps.size(), misreported, gap, diverged);
    return right;
  }

 private:
  std::unique_ptr<Backend> cpu_ = make_cpu_backend(1);
  std::vector<TrainJob> jobs_;
  std::vector<int> scattered_;
  std::vector<TrainResult> expected_;
  double core_rate_ = 0;
};

class Bench {
 public:
  explicit Bench(Options options) : options_(std::move(options)) {
    const std::vector<GpuStatus> gpus = plugin_.gpus();
    check_devices({options_.device}, gpus);
    gpu_ = gpus[options_.device];
    fmt::print("{}, compute capability {}, {} multiprocessors; a core with {}\n", gpu_.name, gpu_.capability,
               gpu_.multiprocessors, cpu_simd_target());
  }

  /// Returns whether every answer was right.
  bool run() {
    for (const std::string& part : options_.parts) {
      if (part == "packing") time_packing();
      if (part == "population") time({"default", {}}, population(), 200);
      if (part == "long") time({"default", {}}, Trial(make(4, options_.long_rows), 4), 30);
      if (part != "variants") continue;
      for (const CudaVariant& variant : cuda_variants()) {
        if (gpu_.capability != "7.5" || !variant.settings.tensor_sums.value_or(false)) time(variant, population());
      }
    }
    return all_right_;
  }

 private:
  [[nodiscard]] std::vector<TrainJob> make(int count, int rows) const {
    std::vector<TrainJob> jobs = make_jobs(make_data(rows), Optimizer::levenberg_marquardt, count);
    for (TrainJob& job : jobs) job.budget = options_.steps;
    return jobs;
  }

  const Trial& population() {
    if (!population_) {
      population_.emplace(make(options_.networks, options_.rows), std::min(options_.checked, options_.networks));
    }
    return *population_;
  }

  /// A search uploads its data, loads kernels and allocates once, not for each batch.
  [[nodiscard]] std::unique_ptr<Backend> warmed_up(CudaSettings settings, std::span<const TrainJob> jobs,
                                                   const Control& control = {}) const {
    settings.devices = {options_.device};
    std::unique_ptr<Backend> backend = plugin_.make_backend(settings);
    std::vector<TrainJob> brief(jobs.begin(), jobs.end());
    for (TrainJob& job : brief) job.budget = 1;
    static_cast<void>(backend->train(brief, control));
    return backend;
  }

  /// The seconds of each stage, and of the host between them, in the quickest of several runs.
  [[nodiscard]] std::map<std::string, double> stages_of(CudaSettings settings, std::span<const TrainJob> jobs,
                                                        const Control& control, int repeats) const {
    std::map<std::string, double> stages;
    settings.time_stage = [&](std::string_view stage, double seconds) { stages[std::string(stage)] += seconds; };
    const auto backend = warmed_up(settings, jobs, control);
    std::map<std::string, double> best = {{"host", HUGE_VAL}};
    for (int repeat = 0; repeat < repeats; ++repeat) {
      stages.clear();
      std::vector<TrainResult> results;
      double host = seconds_of([&] { results = backend->train(jobs, control); });
      for (const auto& [name, seconds] : stages) host -= seconds;
      stages["host"] = host;
      if (host < best["host"]) best = stages;
    }
    return best;
  }

  void time(const CudaVariant& variant, const Trial& trial, std::optional<int> goal = {}) try {
    const std::span<const TrainJob> jobs = trial.jobs();
    std::vector<TrainResult> results;
    auto backend = warmed_up(variant.settings, jobs);
    const double seconds = best_seconds(options_.repeats, [&] { results = backend->train(jobs, {}); });
    backend.reset();
    const double ratio = trial.core_seconds(results) / seconds;
    fmt::print("\n{}: {} networks on {} rows in {:.1f} ms, {:.3g} times one core", variant.name, jobs.size(),
               jobs.front().data.rows, 1e3 * seconds, ratio);
    if (goal) {
      const double expected = gpu_of(gpu_.multiprocessors, gpu_.slow_in_double).seconds(costs_of(jobs));
      fmt::print(" (the goal of {} is {}; `auto` expects {:.1f} ms)", *goal, ratio >= *goal ? "MET" : "MISSED",
                 1e3 * expected);
    }
    fmt::print("\n");
    all_right_ = trial.agrees(results) && all_right_;
    fmt::print("    one stage at a time, in ms:");
    for (const auto& [name, own] : stages_of(variant.settings, jobs, {}, 1)) fmt::print("  {} {:.1f}", name, 1e3 * own);
    fmt::print("\n");
    std::fflush(stdout);
  } catch (const std::runtime_error& error) {
    fmt::print("\n{}: WRONG: {}\n", variant.name, error.what());
    all_right_ = false;
  }

  /// A call that is stopped at once sorts, packs and unpacks its jobs, and trains none.
  void time_packing() const {
    const auto stages = stages_of({}, make(options_.networks, options_.rows), {.stop = [] { return true; }}, 20);
    fmt::print("\npacking and unpacking {} jobs takes one thread of the host {:.2f} ms\n", options_.networks,
               1e3 * stages.at("host"));
  }

  Options options_;
  CudaPlugin plugin_ = load_cuda_plugin(default_cuda_search());
  GpuStatus gpu_;
  std::optional<Trial> population_;
  bool all_right_ = true;
};

}  // namespace
}  // namespace evinet::bench

int main(int argc, char** argv) try {
  evinet::bench::Options options;
  CLI::App app("Times the GPU against one core on networks of 51 to 201 weights, and fails if their answers differ");
  app.option_defaults()->always_capture_default()->delimiter(',');
  app.add_option("parts", options.parts)->check(CLI::IsMember(std::vector(options.parts)));
  app.add_option("--device", options.device, "The GPU's number");
  for (const auto& [flag, value] : {std::pair{"--networks", &options.networks},
                                    {"--rows", &options.rows},
                                    {"--checked", &options.checked},
                                    {"--long-rows", &options.long_rows},
                                    {"--steps", &options.steps},
                                    {"--repeats", &options.repeats}}) {
    app.add_option(flag, *value)->check(CLI::PositiveNumber);
  }
  CLI11_PARSE(app, argc, argv);
  return evinet::bench::Bench(options).run() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "gpu: %s\n", error.what());
  return 1;
}
