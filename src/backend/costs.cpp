#include "backend/costs.hpp"

#include <algorithm>
#include <cmath>

#include "backend/host/kernels.hpp"

namespace evinet {
namespace {

constexpr int kRowsInAGpuChunk = 1024;

double forward_operations(double rows, const Topology& topology) { return 2 * rows * topology.weight_count(); }

double factor_operations(const Topology& topology) { return std::pow(topology.weight_count(), 3) / 3; }

double curvature_operations(Curvature curvature, double rows, const Topology& topology) {
  return (curvature.exact ? 12 : topology.outputs()) * rows * square<double>(topology.weight_count());
}

}  // namespace

double step_operations(Optimizer optimizer, double rows, const Topology& topology) {
  if (optimizer == Optimizer::conjugate_gradient) return (3 + 10) * forward_operations(rows, topology);
  return 3 * forward_operations(rows, topology) + curvature_operations({}, rows, topology) +
         factor_operations(topology);
}

Cost cost_of(const TrainJob& job) {
  const Topology& topology = job.network.topology;
  const Schedule& schedule = job.schedule;
  const int rows = job.data.rows;
  const int assessments = 1 + (schedule.update_every > 0 ? job.budget / schedule.update_every : 0);
  const double assessment = curvature_operations(schedule.curvature, rows, topology) + 2 * factor_operations(topology);
  const bool shares_curvature = schedule.optimizer == Optimizer::levenberg_marquardt && !schedule.curvature.exact;
  // Past one chunk, a GPU's host starts every pass: each trial of a line search, and each part of a Hessian.
  const double passes = rows <= kRowsInAGpuChunk ? 1 : schedule.optimizer == Optimizer::conjugate_gradient ? 12 : 2;
  const double hessian_parts = schedule.curvature.exact ? assessments * std::ceil(rows / 256.0) : 0;
  return {.operations = job.budget * step_operations(schedule.optimizer, rows, topology) +
                        (shares_curvature ? 1 : assessments) * assessment,
          .rows = rows,
          .in_double = schedule.curvature.exact,
          .rounds = job.budget * passes + hessian_parts + 3,
          .numbers = 2.0 * topology.weight_count()};
}

Cost cost_of(const EvaluateJob& job) {
  const Topology& topology = job.network->topology;
  const Wanted& wanted = job.wanted;
  const double rows = job.data.rows;
  const double weights = topology.weight_count();
  const bool uncertainty = wanted.variance || wanted.tangents;
  const bool laplace = wanted.evidence || wanted.posterior || (uncertainty && job.posterior.empty());

  Cost cost{.operations = (wanted.gradient ? 3 : 1) * forward_operations(rows, topology),
            .rows = job.data.rows,
            .in_double = !job.allow_float,
            .numbers = 3 * weights};
  const auto add = [&](bool needed, double operations, double numbers) {
    if (!needed) return;
    cost.operations += operations;
    cost.numbers += numbers;
    cost.rounds += 1 + std::floor(rows / 4096);
  };
  add(laplace || wanted.curvature || wanted.eigenvalues,
      curvature_operations(job.curvature, rows, topology) + 2 * factor_operations(topology), 0);
  add(wanted.curvature || wanted.posterior || !job.posterior.empty(), 0, square(weights));
  add(wanted.outputs || wanted.units, 0, rows * (wanted.units ? topology.unit_count() : topology.outputs()));
  add(uncertainty, curvature_operations({}, rows, topology),
      rows * topology.outputs() * (wanted.tangents ? weights : 1));
  return cost;
}

Cost cost_of(const UnitJob& job) {
  const UnitProblem& problem = *job.problem;
  const double rounds = job.budget + 1;
  const auto inputs = static_cast<double>(job.theta.size());
  return {.operations = rounds * problem.data.rows * (6 * inputs + 4 * problem.basis.cols),
          .rows = problem.data.rows,
          .rounds = rounds,
          .numbers = rounds * 3 * inputs};
}

Cost cost_of(const KernelJob& job) {
  constexpr double kOperationsAFactor = 40;
  constexpr double kRowsInAPanel = 64;  // A GPU factorises one panel after another.
  const double rows = job.data.rows;
  const double entry = 3.0 * job.kernel.rates.size() + kOperationsAFactor * job.kernel.shares.size();
  return {.operations = (job.with_slopes ? 1.5 : 1) * square(rows) * (2 * rows / 3 + entry),
          .rows = job.data.rows,
          .rounds = 3 + rows / kRowsInAPanel,
          .numbers = rows * (3 + job.slopes() + (job.with_factor ? rows : 0)),
          .dense = true};
}

Cost cost_of(const SampleJob& job) {
  const auto chain = job.chain<float>();
  // A chain keeps one unit busy, however many rows it has.
  return {.operations = job.leg.steps * chain.step_operations(),
          .rows = 1,
          .in_double = false,
          .rounds = 2,
          .numbers = 2.5 * chain.prior.variables()};
}

double Processor::seconds(std::span<const Cost> costs) const {
  double total = 0;
  double longest = 0;
  double rounds = 0;
  double on_host = 0;
  for (const Cost& cost : costs) {
    const double on_one_unit = cost.operations / (cost.in_double ? double_rate : float_rate);
    total += on_one_unit;
    const int busy = cost.dense && spreads_dense ? units : (cost.rows - 1) / rows_for_each + 1;
    longest = std::max(longest, on_one_unit / std::clamp(busy, 1, units));
    rounds = std::max(rounds, cost.rounds);
    on_host += seconds_a_job + cost.numbers * seconds_a_number;
  }
  return std::max(total / units, longest) + rounds * seconds_a_round + on_host;
}

// The rates are what bench_backends shows for networks of 200 weights on a core with AVX2.
Processor cpu_of(int cores) {
  return {.units = cores, .rows_for_each = host::kChunkRows, .float_rate = 6e10, .double_rate = 3e10};
}

// Not yet measured: these are about half of what the kernels' counts promise, so that a close call goes to the CPU.
// bench_gpu prints this estimate beside each time that it takes.
Processor gpu_of(int multiprocessors, bool slow_in_double) {
  return {.units = multiprocessors,
          .rows_for_each = kRowsInAGpuChunk,
          .float_rate = slow_in_double ? 2e10 : 4e10,
          .double_rate = slow_in_double ? 2e9 : 2e10,
          .seconds_a_round = 1e-4,
          .seconds_a_job = 2e-6,
          .seconds_a_number = 4e-9,
          .spreads_dense = true};
}

}  // namespace evinet
