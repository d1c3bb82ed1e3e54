#pragma once
#include <span>
#include <vector>

#include "backend/backend.hpp"

// How long a call of the seam should take on a processor, from the shapes of its jobs alone.
namespace evinet {

/// The floating-point operations that a step needs at the least: a gradient, and then half of J^T J and a Cholesky
/// factor, or ten forward passes.
[[nodiscard]] double step_operations(Optimizer optimizer, double rows, const Topology& topology);

struct Cost {
  double operations = 0;
  int rows = 0;
  bool in_double = true;
  double rounds = 1;   ///< How often the host must wait for the processor.
  double numbers = 0;  ///< That travel between the two.
  bool dense = false;  ///< Algebra on one matrix, which a GPU's libraries spread over all its units.
};

[[nodiscard]] Cost cost_of(const TrainJob& job);
[[nodiscard]] Cost cost_of(const EvaluateJob& job);
[[nodiscard]] Cost cost_of(const UnitJob& job);
[[nodiscard]] Cost cost_of(const KernelJob& job);
[[nodiscard]] Cost cost_of(const SampleJob& job);

/// A CPU, or the GPUs of a back end.
struct Processor {
  int units = 1;           ///< Cores, or multiprocessors.
  int rows_for_each = 1;   ///< A job keeps one unit busy for every so many rows.
  double float_rate = 1;   ///< Operations a second, of one unit.
  double double_rate = 1;  ///< Likewise.
  double seconds_a_round = 0;
  double seconds_a_job = 0;
  double seconds_a_number = 0;
  bool spreads_dense = false;

  [[nodiscard]] double seconds(std::span<const Cost> costs) const;
};

[[nodiscard]] Processor cpu_of(int cores);
[[nodiscard]] Processor gpu_of(int multiprocessors, bool slow_in_double);

template <class Job>
[[nodiscard]] std::vector<Cost> costs_of(std::span<const Job> jobs) {
  std::vector<Cost> costs;
  costs.reserve(jobs.size());
  for (const Job& job : jobs) costs.push_back(cost_of(job));
  return costs;
}

}  // namespace evinet
