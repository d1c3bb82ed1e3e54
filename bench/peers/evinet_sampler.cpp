// Runs a chain of sampling.py on one thread of the cpu back end.
#include "../support/core_peak.hpp"
#include "../support/simd.hpp"
#include "backend/backend.hpp"
#include "problem.hpp"

namespace evinet {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WideBlock, first, count, middle, scale, log_sd, step_scale)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Leg, key, steps, batches, worth, step_size, friction)

namespace {

nlohmann::json sample(const nlohmann::json& given) {
  DataView data{bench::matrix_of(given["places"]), bench::matrix_of(given["targets"])};
  data.rows = data.inputs->rows;
  if (data.targets->cols > 1) data.likelihood = Likelihood::softmax;
  const int inputs = data.inputs->cols;
  const SampleProblem problem{
      {static_cast<int>(given["line"].size()), data.targets->cols}, inputs, inputs, given["blocks"], given["line"]};
  const SampleJob job{data, &problem, given["leg"], {given["position"], std::vector<float>(given["position"].size())}};
  const auto backend = make_cpu_backend(1);
  SampleResult result;
  const double seconds = bench::best_seconds(given["repeats"], [&] {
    result = backend->sample({&job, 1}, {}).front();
  });
  if (result.status != ChainStatus::finished) throw std::runtime_error("the chain diverged.");
  return {{"seconds", seconds}, {"position", result.state.position}, {"peak", bench::core_peak_flops()}};
}

}  // namespace
}  // namespace evinet

int main() try {
  evinet::bench::limit_simd();
  std::cout << evinet::sample(nlohmann::json::parse(std::cin)) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
