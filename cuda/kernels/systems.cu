#include "kernels/laplace.cuh"

// What lies between the library calls: jobs to padded matrices, and back. The padding of a matrix that is to be
// factorised is an identity block, which changes neither its determinant nor the rest of a solution.
namespace evinet::gpu {
namespace {

template <class T>
__global__ void __launch_bounds__(kThreads, kBlocks) keep_curvature_kernel(Chosen chosen, const T* products) {
  const Job& job = this_job(chosen);
  const T* product = products + this_slot(chosen) * chosen.area();
  for_own_entries(job.shape.links, [&](int row, int column, int) {
    job.curvature[column * job.shape.order() + row] = product[column * chosen.size + row];
  });
}

/// The lower triangle of C + diag(ridge + mu), and -grad F.
template <class T>
__global__ void __launch_bounds__(kThreads, kBlocks) damped_system_kernel(Chosen chosen, T* matrices, T* vectors) {
  const Job& job = this_job(chosen);
  T* matrix = matrices + this_slot(chosen) * chosen.area();
  T* vector = vectors + std::int64_t{this_slot(chosen)} * chosen.size;
  for_own_entries(chosen.size, [&](int row, int column, int offset) {
    double entry = row >= column ? job.curvature_at(row, column) : 0.0;
    if (row == column) {
      const bool padding = row >= job.shape.links;
      entry += padding ? 1.0 : job.ridge(row) + job.course.progress.damping;
      vector[row] = padding ? T(0) : T(-job.objective_gradient(row));
    }
    matrix[offset] = T(entry);
  });
}

template <class T>
__global__ void __launch_bounds__(kThreads, kBlocks) keep_steps_kernel(Chosen chosen, const T* steps, const int* info) {
  Job& job = this_job(chosen);
  const T* step = steps + std::int64_t{this_slot(chosen)} * chosen.size;
  for (int link = this_thread(); link < job.shape.links; link += kThreads) job.direction[link] = step[link];
  if (this_thread() == 0) job.solved = info[this_slot(chosen)] == 0;
}

/// One block for each job. One NaN could fail the eigensolver's call for the whole batch.
__global__ void __launch_bounds__(kThreads, kBlocks) scaled_curvature_kernel(Chosen chosen, double* matrices) {
  Job& job = this_job(chosen);
  double* matrix = matrices + this_slot(chosen) * chosen.area();
  double squares = 0;
  for_own_entries(chosen.size, [&](int row, int column, int offset) {
    squares += square(matrix[offset] = job.beta * job.curvature_at(row, column));
  });
  if (std::isfinite(block_sum(lay_out<SumSpace>(), squares))) return;
  for_own_entries(chosen.size, [&](int, int, int offset) { matrix[offset] = 0; });
  if (this_thread() == 0) job.data_error = kInfinity;
}

/// The padding's zero eigenvalues are raised too. However they mix with others, R R^T is the same outside the padding.
__global__ void __launch_bounds__(kThreads, kBlocks)
    floored_roots_kernel(Chosen chosen, const double* vectors, const double* values, const int* info, double* roots) {
  Job& job = this_job(chosen);
  const std::int64_t start = this_slot(chosen) * chosen.area();
  const double* own_values = values + std::int64_t{this_slot(chosen)} * chosen.size;
  const double floor = job.schedule.curvature.eigenvalue_floor;
  for_own_entries(chosen.size, [&](int, int column, int offset) {
    roots[start + offset] = vectors[start + offset] * std::sqrt(larger(own_values[column], floor));
  });
  if (info[this_slot(chosen)] != 0 && this_stripe() == 0 && this_thread() == 0) job.data_error = kInfinity;
}

__global__ void __launch_bounds__(kThreads, kBlocks)
    precision_matrix_kernel(Chosen chosen, bool floored, double* matrices, double* identities) {
  const Job& job = this_job(chosen);
  double* matrix = matrices + this_slot(chosen) * chosen.area();
  double* identity = identities + this_slot(chosen) * chosen.area();
  for_own_entries(chosen.size, [&](int row, int column, int offset) {
    identity[offset] = row == column ? 1.0 : 0.0;
    if (row < column || row >= job.shape.links) {
      matrix[offset] = identity[offset];
    } else {
      const double scaled = floored ? matrix[offset] : job.beta * job.curvature_at(row, column);
      matrix[offset] = scaled + (row == column ? job.alpha(row) : 0.0);
    }
  });
}

/// One block for each job.
__global__ void __launch_bounds__(kThreads, kBlocks)
    keep_evidence_kernel(Chosen chosen, const double* factors, const double* inverses, const int* info) {
  Job& job = this_job(chosen);
  const double* factor = factors + this_slot(chosen) * chosen.area();
  const double* inverse = inverses + this_slot(chosen) * chosen.area();
  double own_log_det = 0;
  for (int link = this_thread(); link < job.shape.links; link += kThreads) {
    own_log_det += 2 * std::log(factor[link * (chosen.size + 1)]);
  }
  conclude_evidence(job, info[this_slot(chosen)] == 0, own_log_det, [&](int link) {
    double variance = 0;
    for (int row = link; row < job.shape.links; ++row) variance += square(inverse[link * chosen.size + row]);
    return variance;
  });
}

/// One block for each job and slab; thread t takes row t of the slab.
__global__ void __launch_bounds__(kThreads, kBlocks)
    row_norms_kernel(Chosen chosen, const double* matrices, std::int64_t rows, double* norms) {
  const int row = this_stripe() * kThreads + this_thread();
  const double* entry = matrices + this_slot(chosen) * rows * chosen.size + row;
  double sum = 0;
  for (int column = 0; column < chosen.size; ++column, entry += rows) sum += square(*entry);
  norms[this_slot(chosen) * rows + row] = sum;
}

Blocks one_summing_block() { return {.shared_bytes = bytes_for<SumSpace>({})}; }

}  // namespace

template <class T>
void keep_curvature(const Launch& launch, const T* products) {
  start(keep_curvature_kernel<T>, launch, matrix_blocks(launch), products);
}

template <class T>
void write_damped_system(const Launch& launch, T* matrices, T* vectors) {
  start(damped_system_kernel<T>, launch, matrix_blocks(launch), matrices, vectors);
}

template <class T>
void keep_steps(const Launch& launch, const T* steps, const int* info) {
  start(keep_steps_kernel<T>, launch, {}, steps, info);
}

void write_scaled_curvature(const Launch& launch, double* matrices) {
  start(scaled_curvature_kernel, launch, one_summing_block(), matrices);
}

void write_floored_roots(const Launch& launch, const double* vectors, const double* values, const int* info,
                         double* roots) {
  start(floored_roots_kernel, launch, matrix_blocks(launch), vectors, values, info, roots);
}

void write_precision_matrix(const Launch& launch, bool floored, double* matrices, double* identities) {
  start(precision_matrix_kernel, launch, matrix_blocks(launch), floored, matrices, identities);
}

void keep_evidence(const Launch& launch, const double* factors, const double* inverses, const int* info) {
  start(keep_evidence_kernel, launch, one_summing_block(), factors, inverses, info);
}

void write_row_norms(const Launch& launch, const double* matrices, int rows, double* norms) {
  start(row_norms_kernel, launch, {rows / kThreads}, matrices, std::int64_t{rows}, norms);
}

template void keep_curvature(const Launch&, const float*);
template void keep_curvature(const Launch&, const double*);
template void write_damped_system(const Launch&, float*, float*);
template void write_damped_system(const Launch&, double*, double*);
template void keep_steps(const Launch&, const float*, const int*);
template void keep_steps(const Launch&, const double*, const int*);

}  // namespace evinet::gpu
