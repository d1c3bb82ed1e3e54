#include "cuda_backend.hpp"

#include <algorithm>
#include <string>

#include "batch/calls.hpp"
#include "evinet/error.hpp"
#include "runtime/gpus.hpp"

namespace evinet::gpu {
namespace {

/// A batch falls into about ten buckets, four of which run at once, and a multiprocessor holds about four blocks.
constexpr int kJobsPerMultiprocessor = 16;

/// Data-centre GPUs run double at half the speed of float, and the others at 1/32 or 1/64.
bool slow_in_double(int device) { return attribute(device, cudaDevAttrSingleToDoublePrecisionPerfRatio) > 4; }

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(const Settings& settings)
      : float_algebra_(settings.float_algebra.value_or(std::ranges::any_of(settings.devices, slow_in_double))),
        fleet_(settings.devices, settings.memory_limit) {
    for (const int device : settings.devices) multiprocessors_ += attribute(device, cudaDevAttrMultiProcessorCount);
  }

  [[nodiscard]] std::string_view name() const override { return "cuda"; }
  [[nodiscard]] int preferred_batch() const override { return kJobsPerMultiprocessor * multiprocessors_; }

  std::vector<TrainResult> train(std::span<const TrainJob> jobs, const Control& control) override {
    return gpu::train(fleet_, jobs, control, float_algebra_);
  }
  std::vector<Evaluation> evaluate(std::span<const EvaluateJob> jobs, const Control& control) override {
    return gpu::evaluate(fleet_, jobs, control, float_algebra_);
  }
  std::vector<UnitResult> optimise_units(std::span<const UnitJob> jobs, const Control& control) override {
    return gpu::optimise_units(fleet_, jobs, control);
  }

 private:
  bool float_algebra_;
  int multiprocessors_ = 0;
  Fleet fleet_;
};

}  // namespace

std::unique_ptr<Backend> make_cuda_backend(const Settings& settings) {
  try {
    return std::make_unique<CudaBackend>(settings);
  } catch (const std::runtime_error& error) {
    throw InputError(std::string("on starting, ") + error.what());
  }
}

}  // namespace evinet::gpu
