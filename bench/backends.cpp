// The cpu back end against reference, against itself on two threads, and against the core's peak, in one run.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "backend/cpu/cpu_kernels.hpp"
#include "backend/cpu/curvature_plan.hpp"
#include "search/evolve/operators.hpp"
#include "support/core_peak.hpp"
#include "support/simd.hpp"
#include "support/timing.hpp"
#include "support/workload.hpp"

namespace evinet::bench {
namespace {

constexpr int kRows = 1000;
constexpr int kSteps = 30;
constexpr int kNetworks = 256;
constexpr int kSample = 16;  // Of those, for comparisons with reference.

/// For a ratio of two timings. Each round takes both, so that they see the machine in the same state.
template <class Ratio>
double median_of_rounds(Ratio ratio) {
  std::array<double, 7> ratios{};
  std::ranges::generate(ratios, ratio);
  std::ranges::sort(ratios);
  return ratios[ratios.size() / 2];
}

/// Random layer graphs of 50 to 200 weights, with any activations.
std::vector<Topology> mixed_population() {
  using enum Activation;
  const GenePool genes{kInputs, 1, {logistic, tanh, gaussian, sin, cos, softplus}, {identity}, 200, 12};
  Random random(2);
  std::vector<Topology> population;
  while (population.size() < kNetworks) {
    const Topology topology = random_topology(genes, random);
    if (topology.weight_count() >= 50) population.push_back(topology);
  }
  return population;
}

std::vector<TrainJob> jobs_for(const DataView& data, const std::vector<Topology>& population) {
  std::vector<TrainJob> jobs;
  for (const Topology& topology : population) {
    Network network{.topology = topology, .beta = 100};
    network.weights = random_weights(network, jobs.size(), 1);
    jobs.push_back({.data = data, .network = network, .schedule = {.tolerance = 0}, .budget = kSteps});
  }
  return jobs;
}

double gradient_seconds(Backend& backend, std::span<const TrainJob> jobs, int repeats) {
  std::vector<EvaluateJob> passes;
  passes.reserve(jobs.size());
  for (const TrainJob& job : jobs) passes.push_back({job.data, &job.network, {.gradient = true}, {}, {}, true});
  return best_seconds(repeats, [&] { (void)backend.evaluate(passes, {}); }) / static_cast<double>(jobs.size());
}

double training_seconds(Backend& backend, std::span<const TrainJob> jobs, int repeats) {
  return best_seconds(repeats, [&] { (void)backend.train(jobs, {}); }) / static_cast<double>(jobs.size());
}

void compare(const char* name, const std::vector<TrainJob>& jobs) {
  const auto reference = make_reference_backend(1);
  const auto one = make_cpu_backend(1);
  const auto two = make_cpu_backend(2);
  const auto sample = std::span(jobs).first(kSample);
  const double gradient = gradient_seconds(*one, sample, 10);
  const double plain_gradient = gradient_seconds(*reference, sample, 10);
  const double training = training_seconds(*one, sample, 2);
  const double plain_training = training_seconds(*reference, sample, 2);
  fmt::print("{:<12} {:>11.1f} {:>12.1f} {:>11.2f} {:>12.1f} {:>12.2f}\n", name, 1e6 * gradient,
             plain_gradient / gradient, 1e3 * training, plain_training / training,
             median_of_rounds([&] { return training_seconds(*one, jobs, 1) / training_seconds(*two, jobs, 1); }));
}

/// The time that J^T J adds to a gradient pass: its back-propagation, forming the rows, and their dot products.
double curvature_seconds(host::Kernels& kernels, const TrainJob& job, Arithmetic arithmetic) {
  const auto seconds = [&](host::Pass pass) {
    return best_seconds(100, [&] { kernels.sum(pass, arithmetic, job.network.weights, {0, job.data.rows}); });
  };
  kernels.bind(job.data, job.network.topology);
  return seconds(host::Pass::gauss_newton) - seconds(host::Pass::gradient);
}

/// Counts one multiply-add for each distinct entry and row. A plain triangle has more entries, shown apart.
void share_of_peak(int units, int rows) {
  const auto kernels = cpu::best_kernels();
  const TrainJob job = jobs_for(make_data(rows), {tanh_layer(units)}).front();
  const std::vector<std::int32_t> places = cpu::CurvaturePlan(cpu::Plan(job.network.topology)).places;
  const auto distinct = static_cast<double>(std::set(places.begin(), places.end()).size());
  fmt::print("{:<7} {:<6}", job.network.weights.size(), rows);
  for (const auto arithmetic : {Arithmetic::single, Arithmetic::precise}) {
    const double share = median_of_rounds([&] {
      const double peak = core_peak_flops() / (arithmetic == Arithmetic::single ? 1 : 2);
      return 2.0 * rows / curvature_seconds(*kernels, job, arithmetic) / peak;
    });
    fmt::print(" {:>7.0f}% {:>13.0f}%", 100 * distinct * share, 100 * static_cast<double>(places.size()) * share);
  }
  fmt::print("\n");
}

}  // namespace
}  // namespace evinet::bench

int main() try {
  using namespace evinet;
  using namespace evinet::bench;
  limit_simd();
  const DataView data = make_data(kRows);
  fmt::print("{}, {:.0f} GFLOP/s a core in float. {} rows; Levenberg-Marquardt for {} steps.\n\n", cpu_simd_target(),
             core_peak_flops() / 1e9, kRows, kSteps);
  fmt::print("{:<12} {:>11} {:>12} {:>11} {:>12} {:>12}\n", "network", "gradient us", "x reference", "training ms",
             "x reference", "2 threads x");
  compare("51 weights", jobs_for(data, std::vector(kNetworks, tanh_layer(5))));
  compare("201 weights", jobs_for(data, std::vector(kNetworks, tanh_layer(20))));
  compare("mixed", jobs_for(data, mixed_population()));

  fmt::print("\nJ^T J as a share of the core's peak. Longer tables go in chunks of {} rows.\n", host::kChunkRows);
  fmt::print("{:<7} {:<6} {:>8} {:>14} {:>8} {:>14}\n", "weights", "rows", "float", "as a triangle", "double",
             "as a triangle");
  for (const int units : {2, 5, 10, 20}) {
    for (const int rows : {300, kRows, host::kChunkRows}) share_of_peak(units, rows);
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
