#include <cmath>

#include "backend/host/engine.hpp"
#include "backend/host/rota.hpp"
#include "backend/host/sampler.hpp"
#include "backend/host/unit_climb.hpp"
#include "base/parallel.hpp"

namespace evinet::host {
namespace {

class HostBackend final : public Backend {
 public:
  HostBackend(std::string_view name, int threads, const KernelsFactory& make_kernels) : name_(name) {
    for (int thread = 0; thread < threads; ++thread) kernels_.push_back(make_kernels());
  }

  [[nodiscard]] std::string_view name() const override { return name_; }

  std::vector<TrainResult> train(std::span<const TrainJob> jobs, const Control& control) override {
    std::vector<TrainResult> results(jobs.size());
    run(jobs, [&](int index, Team team) {
      results[index] = host::train(team, jobs[index], control);
      if (control.finished) control.finished(1);
    });
    return results;
  }

  std::vector<Evaluation> evaluate(std::span<const EvaluateJob> jobs, const Control& control) override {
    std::vector<Evaluation> results(jobs.size());
    run(jobs, [&](int index, Team team) { results[index] = host::evaluate(team, jobs[index], control); });
    return results;
  }

  std::vector<UnitResult> optimise_units(std::span<const UnitJob> jobs, const Control& control) override {
    std::vector<UnitResult> results(jobs.size());
    parallel_for(static_cast<int>(jobs.size()), threads(), [&](int index, int thread) {
      const UnitJob& job = jobs[index];
      UnitClimb climb(job);
      do {
        climb.report(kernels_[thread]->unit_derivatives(*job.problem, job.activation, climb.trial()));
      } while (!climb.done() && !control.stopped());
      results[index] = climb.result();
      if (control.finished) control.finished(1);
    });
    return results;
  }

  std::vector<KernelResult> factorise(std::span<const KernelJob> jobs, const Control& control) override {
    std::vector<KernelResult> results(jobs.size());
    parallel_for(static_cast<int>(jobs.size()), threads(), [&](int index, int thread) {
      if (!control.stopped()) results[index] = kernels_[thread]->factorise_kernel(jobs[index], control);
      results[index].finite &= std::isfinite(results[index].log_det);
    });
    return results;
  }

  std::vector<SampleResult> sample(std::span<const SampleJob> jobs, const Control& control) override {
    std::vector<SampleResult> results(jobs.size());
    parallel_for(static_cast<int>(jobs.size()), threads(), [&](int index, int thread) {
      results[index] = host::sample(*kernels_[thread], jobs[index], control);
    });
    return results;
  }

 private:
  [[nodiscard]] int threads() const { return static_cast<int>(kernels_.size()); }

  template <class Job, class Body>
  void run(std::span<const Job> jobs, Body body) {
    const Rota rota(loads_of(jobs), threads());
    for (const int index : rota.in_turn()) body(index, Team(kernels_));
    const std::span<const int> rest = rota.side_by_side();
    parallel_for(static_cast<int>(rest.size()), threads(),
                 [&](int at, int thread) { body(rest[at], Team(kernels_).subspan(thread, 1)); });
  }

  std::string_view name_;
  std::vector<std::unique_ptr<Kernels>> kernels_;
};

}  // namespace

std::unique_ptr<Backend> make_host_backend(std::string_view name, int threads, const KernelsFactory& make_kernels) {
  return std::make_unique<HostBackend>(name, threads, make_kernels);
}

}  // namespace evinet::host
