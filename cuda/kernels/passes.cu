#include "kernels/network.cuh"

namespace evinet::gpu {
namespace {

/// E_D, and perhaps its gradient.
///
/// Mapping: one block for each job and chunk; thread t takes row t of each tile.
/// Global:  reads the data by column, so a warp's loads coalesce.
template <class T, class Place>
__global__ void __launch_bounds__(kThreads, kBlocks) rows_kernel(Chosen chosen, Place place, Need need, Chunks chunks) {
  const Run tiles{(chunks.run.first + this_stripe()) * chunks.tiles_each, chunks.tiles_each};
  serve_pass<T>(this_job(chosen), need, tiles, sums_of_chunk(chosen, chunks, this_stripe(), need), place);
}

/// Mapping: the last stripe of a job takes its error and gradient, and the others a column of the curvature each.
/// Order:   an entry belongs to one thread, which adds the chunks in order.
__global__ void __launch_bounds__(kThreads, kBlocks) add_chunks_kernel(Chosen chosen, Need need, Chunks chunks) {
  Job& job = this_job(chosen);
  const Sums totals = job.sums_for(need);
  const Sums partials = partial_sums(chosen, chunks, 0);
  const auto add = [&](double* total, const double* partial) {
    double sum = chunks.run.first == 0 ? 0.0 : *total;
    for (int place = 0; place < chunks.run.count; ++place) sum += partial[place * chunks.record];
    *total = sum;
  };
  const int links = need == Need::trial_error ? 0 : job.shape.links;
  if (this_stripe() == stripe_count() - 1) {
    if (this_thread() == kThreads - 1) add(totals.error, partials.error);
    for (int link = this_thread(); link < links; link += kThreads)
      add(totals.gradient + link, partials.gradient + link);
    return;
  }
  const int start = this_stripe() * job.shape.order();
  for (int row = this_stripe() + this_thread(); row < links; row += kThreads) {
    add(totals.curvature + start + row, partials.curvature + start + row);
  }
}

/// Slabs of the Jacobian, for the libraries.
///
/// Mapping: one block for each job and slab; thread t takes row t of the slab.
/// Global:  writes by column, so a warp's stores coalesce.
template <class T, class Place>
__global__ void __launch_bounds__(kThreads, kBlocks)
    jacobian_kernel(Chosen chosen, Place place, JacobianOf kind, Run slabs, T* jacobians) {
  const Job& job = this_job(chosen);
  const NetworkPass<T> pass(job, job.weights, lay_out<PassSpace<T>>(job.shape, place));
  const int outputs = pass.topology().outputs();
  const int tile = (slabs.first + this_stripe()) / outputs;
  const int output = (slabs.first + this_stripe()) % outputs;

  const int links = pass.has_row(tile) ? job.shape.links : 0;
  if (pass.has_row(tile)) {
    pass.forward_with_slopes(tile);
    if (kind == JacobianOf::contrasts) {
      pass.backward([&](int k) { return T(contrast(job.data.likelihood, outputs, output, k)); });
    } else {
      const auto row = pass.likelihood(tile);
      pass.backward([&](int k) { return row.curvature_root(output, k); });
    }
  }

  const std::int64_t rows = std::int64_t{slabs.count} * kThreads;
  T* entry = jacobians + this_slot(chosen) * rows * chosen.size + this_stripe() * kThreads + this_thread();
  for (int column = 0; column < links; ++column, entry += rows) {
    const Link link = job.links[column];
    *entry = pass.deltas()[link.to] * pass.values()[link.from];
  }
  for (int column = links; column < chosen.size; ++column, entry += rows) *entry = 0;
}

/// The values of units. One block for each job and tile.
template <class Place>
__global__ void __launch_bounds__(kThreads, kBlocks)
    units_kernel(Chosen chosen, Place place, Run tiles, int columns, double* values) {
  const Job& job = this_job(chosen);
  const Shape shape = shape_of_pass(job.shape, Need::trial_error);
  const NetworkPass<double> pass(job, job.weights, lay_out<PassSpace<double>>(shape, place));
  if (!pass.has_row(tiles.first + this_stripe())) return;
  pass.forward(tiles.first + this_stripe());

  const std::int64_t rows = std::int64_t{tiles.count} * kThreads;
  double* entry = values + this_slot(chosen) * rows * columns + this_stripe() * kThreads + this_thread();
  for (int unit = larger(shape.units - columns, 0); unit < shape.units; ++unit, entry += rows) {
    *entry = pass.values()[unit];
  }
}

template <class T>
Blocks pass_blocks(const Launch& launch, Need need, int stripes, int tiles) {
  return {stripes, pass_work(launch, tiles), bytes_for<PassSpace<T>>(shape_of_pass(launch.largest, need))};
}

template <class T>
void sum_rows_in(const Launch& launch, Need need, const Chunks& chunks) {
  start_where_it_fits([](auto place) { return rows_kernel<T, decltype(place)>; }, launch,
                      pass_blocks<T>(launch, need, chunks.run.count, chunks.tiles_each), need, chunks);
}

}  // namespace

void sum_rows(const Launch& launch, Request request, const Chunks& chunks) {
  (request.arithmetic == Arithmetic::single ? sum_rows_in<float> : sum_rows_in<double>)(launch, request.need, chunks);
}

void add_chunks(const Launch& launch, Need need, const Chunks& chunks) {
  start(add_chunks_kernel, launch, {1 + (need == Need::gauss_newton ? launch.largest.links : 0)}, need, chunks);
}

template <class T>
void write_jacobian(const Launch& launch, JacobianOf kind, Run slabs, T* jacobians) {
  start_where_it_fits([](auto place) { return jacobian_kernel<T, decltype(place)>; }, launch,
                      pass_blocks<T>(launch, Need::gradient, slabs.count, 1), kind, slabs, jacobians);
}

void write_units(const Launch& launch, Run tiles, int columns, double* values) {
  start_where_it_fits([](auto place) { return units_kernel<decltype(place)>; }, launch,
                      pass_blocks<double>(launch, Need::trial_error, tiles.count, 1), tiles, columns, values);
}

template void write_jacobian(const Launch&, JacobianOf, Run, float*);
template void write_jacobian(const Launch&, JacobianOf, Run, double*);

}  // namespace evinet::gpu
