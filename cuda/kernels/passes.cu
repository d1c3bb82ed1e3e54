#include "kernels/network.cuh"

namespace evinet::gpu {
namespace {

/// E_D and its gradient.
///
/// Mapping: one block for each job; thread t takes rows t, t + kThreads, ...
/// Global:  reads the data by column, so a warp's loads coalesce.
/// Order:   a tile is summed in T, and tiles in double, in order and without atomics.
template <class T>
__global__ void __launch_bounds__(kThreads, kBlocks) gradient_kernel(Chosen chosen, Room room) {
  Job& job = chosen.job(this_slot());
  const NetworkPass<T> pass(job, lay_out<PassSpace<T>>(room, job.shape));
  const double error = block_sum(pass.sums(), pass.sum_gradient());
  if (this_thread() == 0) job.data_error = error;
}

/// Slabs of the Jacobian.
///
/// Mapping: one block for each job and slab; thread t takes row t of the slab.
/// Global:  writes by column, so a warp's stores coalesce.
template <class T>
__global__ void __launch_bounds__(kThreads, kBlocks)
    jacobian_kernel(Chosen chosen, Room room, JacobianOf kind, Run slabs, T* jacobians) {
  const Job& job = chosen.job(this_slot());
  const NetworkPass<T> pass(job, lay_out<PassSpace<T>>(room, job.shape));
  const int outputs = pass.topology().outputs();
  const int tile = (slabs.first + this_stripe()) / outputs;
  const int output = (slabs.first + this_stripe()) % outputs;

  pass.forward_with_slopes(tile);
  if (!pass.has_row(tile)) {
    pass.clear_deltas();
  } else if (kind == JacobianOf::contrasts) {
    pass.backward([&](int k) { return T(contrast(job.data.likelihood, outputs, output, k)); });
  } else {
    const auto row = pass.likelihood(tile);
    pass.backward([&](int k) { return row.curvature_root(output, k); });
  }

  const std::int64_t rows = std::int64_t{slabs.count} * kThreads;
  T* entry = jacobians + this_slot() * rows * chosen.size + this_stripe() * kThreads + this_thread();
  const Link* links = job.links;
  const int link_count = job.link_count;
  for (int column = 0; column < link_count; ++column, entry += rows) {
    const Link link = links[column];
    *entry = pass.deltas()[link.to] * pass.values()[link.from];
  }
  for (int column = link_count; column < chosen.size; ++column, entry += rows) *entry = 0;
}

/// The values of units. One block for each job and tile.
__global__ void __launch_bounds__(kThreads, kBlocks)
    units_kernel(Chosen chosen, Room room, Run tiles, int columns, double* values) {
  const Job& job = chosen.job(this_slot());
  const NetworkPass<double> pass(job, lay_out<PassSpace<double>>(room, job.shape));
  pass.forward(tiles.first + this_stripe());

  const std::int64_t rows = std::int64_t{tiles.count} * kThreads;
  double* entry = values + this_slot() * rows * columns + this_stripe() * kThreads + this_thread();
  const int first = larger(job.shape.units - columns, 0);
  for (int unit = first; unit < first + columns; ++unit, entry += rows) {
    *entry = unit < job.shape.units ? pass.values()[unit] : 0.0;
  }
}

}  // namespace

template <class T>
void sum_gradient(const Launch& launch) {
  start_with<PassSpace<T>>(gradient_kernel<T>, launch, 1);
}

template <class T>
void write_jacobian(const Launch& launch, JacobianOf kind, Run slabs, T* jacobians) {
  start_with<PassSpace<T>>(jacobian_kernel<T>, launch, slabs.count, kind, slabs, jacobians);
}

void write_units(const Launch& launch, Run tiles, int columns, double* values) {
  start_with<PassSpace<double>>(units_kernel, launch, tiles.count, tiles, columns, values);
}

template void sum_gradient<float>(const Launch&);
template void sum_gradient<double>(const Launch&);
template void write_jacobian(const Launch&, JacobianOf, Run, float*);
template void write_jacobian(const Launch&, JacobianOf, Run, double*);

}  // namespace evinet::gpu
