#include "kernels/block.cuh"

// The steps of a KernelJob that the libraries cannot take; see backend/backend.hpp.
namespace evinet::gpu {
namespace {

/// Writes C and an identity for each job. Stripes take columns and threads take rows.
__global__ void __launch_bounds__(kThreads, kBlocks) write_covariances_kernel(Covariances batch) {
  const KernelSystem& system = batch.systems[this_column()];
  const std::int64_t start = this_column() * batch.area();
  for_own_entries(batch.rows, [&](int row, int column, int offset) {
    batch.matrices[start + offset] = row >= column ? system.at(row, column) : 0;
    batch.inverses[start + offset] = row == column ? 1 : 0;
  });
}

/// Writes column `by` of V, and each row's part of its trace. A thread takes a row, and sums along it in order.
__global__ void __launch_bounds__(kThreads, kBlocks) write_slopes_kernel(Covariances batch, int first_slope) {
  const KernelSystem& system = batch.systems[this_column()];
  const int tiles = ceil_div(batch.rows, kThreads);
  const int by = first_slope + this_stripe() / tiles;
  const int row = this_stripe() % tiles * kThreads + this_thread();
  if (row >= batch.rows) return;
  const double* weights = batch.weights + std::int64_t{this_column()} * batch.rows;
  const double* inverted = batch.matrices + this_column() * batch.area() + row;
  double product = 0;
  double trace = 0;
  EVINET_NO_UNROLL
  for (int column = 0; column < batch.rows; ++column) {
    const double slope = system.at(row, column, by);
    product += slope * weights[column];
    trace += slope * inverted[std::int64_t{column} * batch.rows];
  }
  const std::int64_t entry = this_column() * batch.column_area() + std::int64_t{by} * batch.rows + row;
  batch.columns[entry] = product;
  batch.traces[entry] = trace;
}

/// Writes the diagonals of M and of M^T M. Thread t takes columns t, t + kThreads, ...
__global__ void __launch_bounds__(kThreads, kBlocks) write_diagonals_kernel(Covariances batch) {
  for (int column = this_thread(); column < batch.rows; column += kThreads) {
    const double* entries = batch.inverses + this_column() * batch.area() + std::int64_t{column} * batch.rows;
    double squares = 0;
    for (int row = column; row < batch.rows; ++row) squares += square(entries[row]);
    const std::int64_t entry = std::int64_t{this_column()} * batch.rows + column;
    batch.pivots[entry] = entries[column];
    batch.diagonals[entry] = squares;
  }
}

}  // namespace

void write_covariances(cudaStream_t stream, const Covariances& batch) {
  launch_kernel(write_covariances_kernel, dim3(batch.count, ceil_div(batch.rows, 16)), kThreads, 0, stream, batch);
}

void write_slopes(cudaStream_t stream, const Covariances& batch) {
  constexpr int kSlopesALaunch = 32;  // Keeps a launch short.
  for (int first = 0; first < batch.slopes; first += kSlopesALaunch) {
    const dim3 grid(batch.count, smaller(kSlopesALaunch, batch.slopes - first) * ceil_div(batch.rows, kThreads));
    launch_kernel(write_slopes_kernel, grid, kThreads, 0, stream, batch, first);
  }
}

void write_diagonals(cudaStream_t stream, const Covariances& batch) {
  launch_kernel(write_diagonals_kernel, dim3(batch.count), kThreads, 0, stream, batch);
}

}  // namespace evinet::gpu
