// Networks trained a second by each back end, in one run. docs/gpu.md says how to read the results.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <nlohmann/json.hpp>

#include "backend/costs.hpp"
#include "backend/select.hpp"
#include "base/files.hpp"
#include "evinet/error.hpp"
#include "support/core_peak.hpp"
#include "support/timing.hpp"
#include "support/workload.hpp"

namespace evinet::bench {
namespace {

/// Every sample holds the first networks, so their evidence can be compared between back ends.
constexpr int kCommonNetworks = 2;

struct Options {
  std::vector<int> populations = {20, 256, 4096, 16384};
  std::vector<int> rows = {300, 1000, 10'000, 100'000};
  std::vector<int> devices = {0};
  double effort = 1;
  std::string json;
};

struct Contender {
  std::unique_ptr<Backend> backend;
  double peak_flops;
  double row_budget;  ///< Networks times rows in a sample.
};

struct Measurement {
  double seconds = 0;
  double steps = 0;
  double operations = 0;
  double log_evidence = 0;
  double common_log_evidence = 0;
  int diverged = 0;
};

Measurement measure(Backend& backend, const DataView& data, Optimizer optimizer, int count) {
  std::vector<TrainJob> jobs = make_jobs(data, optimizer, count);
  if (backend.name() == "cuda") {  // A search uploads its data, loads kernels and allocates once, not for each batch.
    std::vector<TrainJob> warm_up = jobs;
    for (TrainJob& job : warm_up) job.budget = 1;
    static_cast<void>(backend.train(warm_up, {}));
  }
  std::vector<TrainResult> results;
  Measurement total{.seconds = seconds_of([&] { results = backend.train(jobs, {}); })};
  for (int index = 0; index < count; ++index) {
    const TrainResult& result = results[index];
    total.diverged += result.status == TrainStatus::diverged ? 1 : 0;
    const double steps = result.progress.steps;
    total.steps += steps / count;
    total.operations += steps * step_operations(optimizer, data.rows, result.network.topology);
    total.log_evidence += result.evidence.log_evidence;  // Zero if it diverged.
    if (index < kCommonNetworks) total.common_log_evidence += result.evidence.log_evidence / kCommonNetworks;
  }
  total.log_evidence /= count - total.diverged;
  return total;
}

int sample_size(int population, double affordable) {
  if (affordable >= population) return population;
  return std::max(static_cast<int>(affordable) / 2 * 2, kCommonNetworks);
}

/// The cpu back end comes first, since the others are set against it.
std::vector<Contender> make_contenders(const Options& options, nlohmann::ordered_json& machine) {
  const Hardware hardware = survey_hardware();
  const double core_peak = core_peak_flops();
  std::vector<Contender> contenders;
  contenders.push_back({make_cpu_backend(1), core_peak, 4e5});
  contenders.push_back({make_reference_backend(1), core_peak, 2e4});
  machine = {{"simd_target", hardware.simd_target}, {"core_peak_flops", core_peak}};
  try {
    Contender gpus{select_backend(BackendName::cuda, options.devices, 1), 0, 1e8};
    for (const int device : options.devices) {
      gpus.peak_flops += hardware.gpus.at(device).peak_float_flops;
      machine["gpus"].push_back(hardware.gpus.at(device).name);
    }
    machine["gpu_peak_flops"] = gpus.peak_flops;
    contenders.push_back(std::move(gpus));
  } catch (const InputError& error) {
    machine["why_no_cuda"] = error.what();
  }
  return contenders;
}

constexpr std::string_view kLine = "{:<9} {:>7} {:>10} {:<9} {:>6} {:>10} {:>8} {:>6} {:>12} {:>12} {:>7}\n";

/// Prints a line of the table, and adds a result, for each population and back end.
void run_case(const Options& options, const std::vector<Contender>& contenders, Optimizer optimizer, int rows,
              nlohmann::ordered_json& results) {
  const DataView data = make_data(rows);
  const char* optimizer_name = optimizer == Optimizer::levenberg_marquardt ? "lm" : "cg";
  std::map<std::pair<std::string_view, int>, Measurement> measured;  // Populations may come to the same sample.
  for (const int population : options.populations) {
    double core_rate = 0;
    for (const Contender& contender : contenders) {
      const std::string_view name = contender.backend->name();
      const int sample = sample_size(population, options.effort * contender.row_budget / rows);
      const auto [entry, is_new] = measured.try_emplace({name, sample});
      if (is_new) entry->second = measure(*contender.backend, data, optimizer, sample);
      const Measurement& found = entry->second;
      const double rate = sample / found.seconds;
      if (name == "cpu") core_rate = rate;
      const double share = found.operations / found.seconds / contender.peak_flops;
      fmt::print(kLine, optimizer_name, rows, population, name, sample, fmt::format("{:.4g}", rate),
                 fmt::format("{:.3g}", rate / core_rate), fmt::format("{:.1f}", found.steps),
                 fmt::format("{:.1f}", found.log_evidence), fmt::format("{:.1f}", found.common_log_evidence),
                 fmt::format("{:.1f}%", 100 * share));
      if (found.diverged > 0) fmt::print("  {} of those networks diverged\n", found.diverged);
      std::fflush(stdout);
      results.push_back({{"optimizer", optimizer_name},
                         {"rows", rows},
                         {"population", population},
                         {"backend", name},
                         {"sample", sample},
                         {"diverged", found.diverged},
                         {"seconds", found.seconds},
                         {"networks_per_second", rate},
                         {"times_one_core", rate / core_rate},
                         {"mean_steps", found.steps},
                         {"mean_log_evidence", found.log_evidence},
                         {"common_log_evidence", found.common_log_evidence},
                         {"share_of_peak", share}});
    }
  }
}

void run(const Options& options) {
  nlohmann::ordered_json report;
  const std::vector<Contender> contenders = make_contenders(options, report["machine"]);
  fmt::print("{}\n\n", report["machine"].dump());
  fmt::print(kLine, "optimizer", "rows", "population", "backend", "sample", "networks/s", "x 1 core", "steps",
             "evidence", "of first 2", "of peak");
  for (const int rows : options.rows) {
    for (const Optimizer optimizer : {Optimizer::levenberg_marquardt, Optimizer::conjugate_gradient}) {
      run_case(options, contenders, optimizer, rows, report["results"]);
      if (!options.json.empty()) write_file(options.json, report.dump(1) + "\n");  // A run cut short keeps its part.
    }
  }
}

}  // namespace
}  // namespace evinet::bench

int main(int argc, char** argv) try {
  evinet::bench::Options options;
  CLI::App app("Networks of 51 to 201 weights trained a second, by one CPU core and by the GPU");
  app.option_defaults()->always_capture_default()->delimiter(',');
  app.add_option("--populations", options.populations)->check(CLI::Range(evinet::bench::kCommonNetworks, 1 << 20));
  app.add_option("--rows", options.rows)->check(CLI::Range(1, 10'000'000));
  app.add_option("--device", options.devices, "GPU numbers");
  app.add_option("--effort", options.effort, "Scales the samples")->check(CLI::PositiveNumber);
  app.add_option("--json", options.json, "Also write the results to this file");
  CLI11_PARSE(app, argc, argv);
  evinet::bench::run(options);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "throughput: %s\n", error.what());
  return 1;
}
