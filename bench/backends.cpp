// The cpu back end against reference and against the core's peak, in one run.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "backend/backend.hpp"
#include "backend/cpu/curvature_plan.hpp"
#include "network/topology.hpp"
#include "rules/random.hpp"
#include "search/evolve/operators.hpp"
#include "support/core_peak.hpp"

namespace evinet::bench {
namespace {

constexpr int kRows = 1000;
constexpr int kInputs = 8;
constexpr int kSteps = 30;

/// The least of a few timings, which is the one that other programs disturbed least.
template <class Work>
double best_seconds(int repeats, Work work) {
  double best = HUGE_VAL;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    work();
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

DataView noisy_waves(int rows) {
  Random random(1);
  Matrix x(rows, kInputs);
  Matrix t(rows, 1);
  for (double& value : x.values) value = random.normal();
  for (int row = 0; row < rows; ++row) {
    t(row, 0) = std::sin(x(row, 0) + x(row, 1)) + 0.5 * x(row, 2) * x(row, 3) + 0.1 * random.normal();
  }
  return {std::make_shared<Matrix>(x), std::make_shared<Matrix>(t), nullptr, rows};
}

Topology tanh_layer(int units) { return perceptron(kInputs, std::array{Layer{units, Activation::tanh}}, 1); }

/// Random layer graphs of 50 to 200 weights, with any activations.
std::vector<Topology> mixed_population(int count) {
  using enum Activation;
  const GenePool genes{kInputs, 1, {logistic, tanh, gaussian, sin, cos, softplus}, {identity}, 200, 12};
  Random random(2);
  std::vector<Topology> population;
  while (population.size() < count) {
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

double pass_seconds(Backend& backend, const std::vector<TrainJob>& jobs, Wanted wanted, bool allow_float, int repeats) {
  std::vector<EvaluateJob> passes;
  passes.reserve(jobs.size());
  for (const TrainJob& job : jobs) passes.push_back({job.data, &job.network, wanted, {}, {}, allow_float});
  return best_seconds(repeats, [&] { (void)backend.evaluate(passes, {}); }) / static_cast<double>(jobs.size());
}

double training_seconds(Backend& backend, std::span<const TrainJob> jobs, int repeats) {
  return best_seconds(repeats, [&] { (void)backend.train(jobs, {}); }) / static_cast<double>(jobs.size());
}

void compare(const char* name, const std::vector<TrainJob>& jobs) {
  const auto reference = make_reference_backend(1);
  const auto one = make_cpu_backend(1);
  const auto two = make_cpu_backend(2);
  const double gradient = pass_seconds(*one, jobs, {.gradient = true}, true, 50);
  const double training = training_seconds(*one, jobs, 4);
  fmt::print("{:<12} {:>11.1f} {:>12.1f} {:>11.2f} {:>12.1f} {:>12.2f}\n", name, 1e6 * gradient,
             pass_seconds(*reference, jobs, {.gradient = true}, true, 10) / gradient, 1e3 * training,
             training_seconds(*reference, jobs, 1) / training, training / training_seconds(*two, jobs, 4));
}

/// The time that J^T J adds to a gradient pass, against the multiply-adds of its triangle and those really done.
void share_of_peak(const DataView& data, int units, double peak) {
  const auto backend = make_cpu_backend(1);
  const std::vector<TrainJob> jobs = jobs_for(data, {tanh_layer(units)});
  const cpu::Plan plan(tanh_layer(units));
  const double triangle = plan.weights * (plan.weights + 1.0) / 2;
  const double done = cpu::CurvaturePlan(plan).multiplications(plan);
  fmt::print("{:<5} {:<6}", plan.weights, data.rows);
  for (const bool single : {true, false}) {
    const double seconds = pass_seconds(*backend, jobs, {.curvature = true}, single, 40) -
                           pass_seconds(*backend, jobs, {.gradient = true}, single, 40);
    const double share = 2 * data.rows / seconds / (single ? peak : peak / 2);
    fmt::print(" {:>9.0f} {:>9.0f}% {:>7.0f}%", 1e6 * seconds, 100 * triangle * share, 100 * done * share);
  }
  fmt::print("\n");
}

}  // namespace
}  // namespace evinet::bench

int main() {
  using namespace evinet;
  using namespace evinet::bench;
  const DataView data = noisy_waves(kRows);
  const double peak = core_peak_flops();
  fmt::print("{}, {:.0f} GFLOP/s a core in float. {} rows; Levenberg-Marquardt for {} steps.\n\n", cpu_simd_target(),
             peak / 1e9, kRows, kSteps);
  fmt::print("{:<12} {:>11} {:>12} {:>11} {:>12} {:>12}\n", "16 networks", "gradient us", "x reference", "training ms",
             "x reference", "2 threads x");
  compare("51 weights", jobs_for(data, std::vector(16, tanh_layer(5))));
  compare("201 weights", jobs_for(data, std::vector(16, tanh_layer(20))));
  compare("mixed", jobs_for(data, mixed_population(16)));

  fmt::print("\nJ^T J, with forming J and copying out the result, as a share of peak\n");
  fmt::print("{:<12} {:>9} {:>10} {:>8} {:>9} {:>10} {:>8}\n", "W     rows", "float us", "triangle", "done",
             "double us", "triangle", "done");
  for (const int units : {5, 10, 20}) {
    for (const int rows : {kRows, 10 * kRows}) share_of_peak(noisy_waves(rows), units, peak);
  }
}
