#include "backend/routed_backend.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace evinet {
namespace {

/// Loading the CUDA libraries and starting a GPU.
constexpr double kSecondsToStartAGpu = 1.5;
constexpr int kMultiprocessorsOfALargeGpu = 132;

/// The GPU's kernels take rows to be independent.
bool needs_host(const auto& job) {
  if constexpr (requires { job.data.shares_errors(); }) return job.data.shares_errors();
  return false;
}

class RoutedBackend final : public Backend {
 public:
  RoutedBackend(Destination cpu, std::function<Destination()> start_gpu)
      : cpu_(std::move(cpu)), start_gpu_(std::move(start_gpu)) {}
  RoutedBackend(std::unique_ptr<Backend> cpu, std::unique_ptr<Backend> gpu)
      : cpu_{std::move(cpu)}, gpu_{std::move(gpu)}, name_(gpu_.backend->name()), insists_(true) {}

  [[nodiscard]] std::string_view name() const override { return name_; }
  [[nodiscard]] int preferred_batch() const override { return (insists_ ? gpu_ : cpu_).backend->preferred_batch(); }

  std::vector<TrainResult> train(std::span<const TrainJob> jobs, const Control& control) override {
    return route(&Backend::train, jobs, control);
  }
  std::vector<Evaluation> evaluate(std::span<const EvaluateJob> jobs, const Control& control) override {
    return route(&Backend::evaluate, jobs, control);
  }
  std::vector<UnitResult> optimise_units(std::span<const UnitJob> jobs, const Control& control) override {
    return route(&Backend::optimise_units, jobs, control);
  }
  std::vector<KernelResult> factorise(std::span<const KernelJob> jobs, const Control& control) override {
    return route(&Backend::factorise, jobs, control);
  }
  std::vector<SampleResult> sample(std::span<const SampleJob> jobs, const Control& control) override {
    return route(&Backend::sample, jobs, control);
  }

 private:
  template <class Job, class Result>
  std::vector<Result> route(std::vector<Result> (Backend::*call)(std::span<const Job>, const Control&),
                            std::span<const Job> jobs, const Control& control) {
    if (std::ranges::any_of(jobs, [](const Job& job) { return needs_host(job); }))
      return (*cpu_.backend.*call)(jobs, control);
    if (insists_) return (*gpu_.backend.*call)(jobs, control);
    if (!suits_gpu(jobs)) return (*cpu_.backend.*call)(jobs, control);
    try {
      std::vector<Result> results = (*gpu_.backend.*call)(jobs, control);
      name_ = gpu_.backend->name();
      return results;
    } catch (const std::runtime_error&) {
      gpu_.backend.reset();
      return (*cpu_.backend.*call)(jobs, {.stop = control.stop});  // Some jobs may have been counted already.
    }
  }

  template <class Job>
  bool suits_gpu(std::span<const Job> jobs) {
    if (!start_gpu_ && !gpu_.backend) return false;
    const std::vector<Cost> costs = costs_of(jobs);
    const auto saving = [&] { return cpu_.processor.seconds(costs) - gpu_.processor.seconds(costs); };
    if (start_gpu_) {
      forgone_ += std::max(saving(), 0.0);
      if (forgone_ > 2 * kSecondsToStartAGpu) gpu_ = std::exchange(start_gpu_, nullptr)();
    }
    return gpu_.backend && saving() > 0;
  }

  Destination cpu_;
  Destination gpu_{nullptr, gpu_of(kMultiprocessorsOfALargeGpu, false)};
  std::function<Destination()> start_gpu_;
  double forgone_ = 0;
  std::string_view name_ = cpu_.backend->name();
  bool insists_ = false;
};

}  // namespace

std::unique_ptr<Backend> make_routed_backend(Destination cpu, std::function<Destination()> start_gpu) {
  return std::make_unique<RoutedBackend>(std::move(cpu), std::move(start_gpu));
}

std::unique_ptr<Backend> make_gpu_first_backend(std::unique_ptr<Backend> cpu, std::unique_ptr<Backend> gpu) {
  return std::make_unique<RoutedBackend>(std::move(cpu), std::move(gpu));
}

}  // namespace evinet
