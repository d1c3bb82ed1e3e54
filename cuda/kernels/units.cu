#include "kernels/block.cuh"

// The passes over rows for candidate units; see UnitProblem in backend/backend.hpp.
namespace evinet::gpu {
namespace {

constexpr int kMaxStripes = 1024;

/// h and its slope. The stripes of a candidate take turns with the tiles, and thread t takes row t of each.
__global__ void __launch_bounds__(kThreads, kBlocks) activate_candidates_kernel(Candidates candidates) {
  const double* theta = candidates.thetas + std::int64_t{this_column()} * (candidates.input_count + 1);
  const std::int64_t start = std::int64_t{this_column()} * candidates.rows;
  for (int row = this_stripe() * kThreads + this_thread(); row < candidates.rows; row += stripe_count() * kThreads) {
    const Strided<const double> inputs = candidates.inputs.row<double>(row);
    double sum = theta[candidates.input_count];
    for (int input = 0; input < candidates.input_count; ++input) sum += theta[input] * inputs[input];
    const Activated<double> activated = activate(candidates.activations[this_column()], sum);
    candidates.values[start + row] = activated.value;
    candidates.slopes[start + row] = activated.slope;
  }
}

/// With n = precision h - imitated, s = h . n and q = h . residual. Their derivatives replace h by its own, and double
/// that of s. The stripes of a candidate take turns with the pairs of sums; thread t takes rows t, t + kThreads, ...
__global__ void __launch_bounds__(kThreads, kBlocks) sum_candidates_kernel(Candidates candidates) {
  const auto sums = lay_out<SumSpace>();
  const std::int64_t start = std::int64_t{this_column()} * candidates.rows;
  const int bias = candidates.input_count;
  for (int pair = this_stripe(); pair <= bias + 1; pair += stripe_count()) {
    double s = 0;
    double q = 0;
    for (int row = this_thread(); row < candidates.rows; row += kThreads) {
      const double value = candidates.values[start + row];
      double novel = candidates.precision[row] * value;
      if (candidates.imitated != nullptr) novel -= candidates.imitated[start + row];
      double factor = pair > bias ? value : candidates.slopes[start + row];
      if (pair < bias) factor *= candidates.inputs.row<double>(row)[pair];
      s += factor * novel;
      q += factor * candidates.residual[row];
    }
    s = block_sum(sums, s);
    q = block_sum(sums, q);
    if (this_thread() == 0) {
      double* out = candidates.sums + 2 * (std::int64_t{this_column()} * (bias + 2) + pair);
      out[0] = pair > bias ? s : 2 * s;
      out[1] = q;
    }
  }
}

}  // namespace

void activate_candidates(cudaStream_t stream, const Candidates& candidates) {
  const dim3 grid(candidates.count, clamped(ceil_div(candidates.rows, kThreads), 1, kMaxStripes));
  launch_kernel(activate_candidates_kernel, grid, kThreads, 0, stream, candidates);
}

void sum_candidates(cudaStream_t stream, const Candidates& candidates) {
  const dim3 grid(candidates.count, smaller(candidates.input_count + 2, kMaxStripes));
  launch_kernel(sum_candidates_kernel, grid, kThreads, bytes_for<SumSpace>({}), stream, candidates);
}

}  // namespace evinet::gpu
