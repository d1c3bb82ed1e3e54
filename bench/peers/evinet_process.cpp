// Fits the kernel of processes.py on one thread of the cpu back end.
#include <numeric>

#include "../support/simd.hpp"
#include "committee/sources/kernel_climb.hpp"
#include "problem.hpp"

namespace evinet::bench {
namespace {

nlohmann::json fit_process(const nlohmann::json& given) {
  constexpr int kMostSteps = 100;
  DataView data{matrix_of(given["inputs"]), matrix_of(given["targets"])};
  data.rows = data.inputs->rows;
  std::vector<int> columns(data.inputs->cols);
  std::iota(columns.begin(), columns.end(), 0);
  const auto backend = make_cpu_backend(1);
  Run run(*backend, {});
  KernelJob job;
  KernelResult fitted;
  const double seconds = best_seconds(given["repeats"], [&] {
    const KernelSpace space({Profile::matern}, *data.inputs, columns, false);
    KernelClimb climb{space, {.data = data, .with_slopes = true}, space.mean};
    climb_kernels(run, std::array{&climb}, kMostSteps);
    job = space.place({.data = data, .with_factor = true}, climb.parameters);
    fitted = run.factorise({&job, 1}, true).front();
  });
  const auto rows = matrix_of(given["test_inputs"]);
  return {{"seconds", seconds},
          {"means", cpu_kernel_sums({job.kernel.view(), *data.inputs, fitted.weights, {}, *rows}).weighted}};
}

}  // namespace
}  // namespace evinet::bench

int main() try {
  evinet::bench::limit_simd();
  std::cout << evinet::bench::fit_process(nlohmann::json::parse(std::cin)) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
