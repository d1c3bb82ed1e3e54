#include "cuda_backend.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "batch/calls.hpp"
#include "evinet/error.hpp"
#include "runtime/gpus.hpp"

namespace evinet::gpu {
namespace {

/// About 16 blocks for each multiprocessor of a large GPU. It is the same on every card, and for any number of them,
/// because it sets the default population.
constexpr int kPreferredBatch = 2048;

/// Whether tensor cores give the curvature that plain sums do, on every GPU. The network fills three patches of the
/// triangle, and fits the shared memory of any GPU. Its rows end within a batch.
bool tensor_sums_work(Fleet& fleet, std::size_t gpu_count) {
  constexpr int kInputs = 3;
  constexpr int kRows = 13;
  Matrix inputs(kRows, kInputs);
  Random random(1);
  for (double& value : inputs.values) value = random.normal();
  Network network{.topology = {3, {{kInputs}, {9, Activation::tanh, 1}, {1, Activation::identity, 2}}}};
  network.weights = random_weights(network, 1, 1);
  const DataView data{std::make_shared<Matrix>(inputs), std::make_shared<Matrix>(kRows, 1), nullptr, kRows};
  const std::vector<EvaluateJob> jobs(gpu_count, {data, &network, {.curvature = true}, {}, {}, true});

  const std::vector<Evaluation> plain = evaluate(fleet, jobs, {}, {});
  const std::vector<Evaluation> tensor = evaluate(fleet, jobs, {}, {.tensor_sums = true});
  return std::ranges::equal(plain, tensor, [](const Evaluation& a, const Evaluation& b) {
    return a.finite && std::ranges::equal(a.curvature.values, b.curvature.values,
                                          [](double x, double y) { return std::abs(x - y) < 1e-10; });
  });
}

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(const CudaSettings& settings) : fleet_(settings) {
    const bool slow_double = std::ranges::any_of(settings.devices, slow_in_double);
    variant_ = {.fused = settings.fused,
                .float_passes = settings.float_passes,
                .float_algebra = settings.float_algebra.value_or(slow_double)};
    if (settings.fused && settings.tensor_sums.value_or(!slow_double)) {
      variant_.tensor_sums = tensor_sums_work(fleet_, settings.devices.size());
      if (settings.tensor_sums && !variant_.tensor_sums) fail("its self-test", "tensor cores gave wrong sums");
    }
  }

  [[nodiscard]] std::string_view name() const override { return "cuda"; }
  [[nodiscard]] int preferred_batch() const override { return kPreferredBatch; }

  std::vector<TrainResult> train(std::span<const TrainJob> jobs, const Control& control) override {
    return gpu::train(fleet_, jobs, control, variant_);
  }
  std::vector<Evaluation> evaluate(std::span<const EvaluateJob> jobs, const Control& control) override {
    return gpu::evaluate(fleet_, jobs, control, variant_);
  }
  std::vector<UnitResult> optimise_units(std::span<const UnitJob> jobs, const Control& control) override {
    return gpu::optimise_units(fleet_, jobs, control);
  }
  std::vector<KernelResult> factorise(std::span<const KernelJob> jobs, const Control& control) override {
    return gpu::factorise(fleet_, jobs, control);
  }
  std::vector<SampleResult> sample(std::span<const SampleJob> jobs, const Control& control) override {
    return gpu::sample(fleet_, jobs, control);
  }

 private:
  Fleet fleet_;
  Variant variant_;
};

}  // namespace

std::unique_ptr<Backend> make_cuda_backend(const CudaSettings& settings) {
  try {
    return std::make_unique<CudaBackend>(settings);
  } catch (const std::runtime_error& error) {
    throw InputError(std::string("on starting, ") + error.what());
  }
}

}  // namespace evinet::gpu
