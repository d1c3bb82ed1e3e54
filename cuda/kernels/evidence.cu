#include "kernels/block.cuh"

// The parts of the Laplace approximation that lie between the library calls. A = beta C + diag(alpha) = L L^T.
namespace evinet::gpu {
namespace {

/// One block for each job. One NaN could fail the eigensolver's call for the whole batch.
__global__ void __launch_bounds__(kThreads, kBlocks)
    scaled_curvature_kernel(Chosen chosen, Room room, double* matrices) {
  Job& job = chosen.job(this_slot());
  double* matrix = matrices + this_slot() * chosen.area();
  const double* curvature = job.curvature;
  const double beta = job.beta;
  double squares = 0;
  for_own_entries(chosen.size, [&](int, int, int offset) { squares += square(beta * curvature[offset]); });
  const bool finite = std::isfinite(block_sum(lay_out<SumSpace>(room), squares));
  for_own_entries(chosen.size, [&](int, int, int offset) { matrix[offset] = finite ? beta * curvature[offset] : 0.0; });
  if (!finite && this_thread() == 0) job.data_error = kInfinity;
}

/// The padding's zero eigenvalues are raised too. However they mix with others, R R^T is the same outside the padding.
__global__ void __launch_bounds__(kThreads, kBlocks)
    floored_roots_kernel(Chosen chosen, const double* vectors, const double* values, const int* info, double* roots) {
  Job& job = chosen.job(this_slot());
  const std::int64_t start = this_slot() * chosen.area();
  const double* own_values = values + std::int64_t{this_slot()} * chosen.size;
  const double floor = job.schedule.curvature.eigenvalue_floor;
  for_own_entries(chosen.size, [&](int, int column, int offset) {
    roots[start + offset] = vectors[start + offset] * std::sqrt(larger(own_values[column], floor));
  });
  if (info[this_slot()] != 0 && this_stripe() == 0 && this_thread() == 0) job.data_error = kInfinity;
}

/// The padding is an identity block, which changes neither ln |A| nor the rest of the inverse.
__global__ void __launch_bounds__(kThreads, kBlocks)
    precision_matrix_kernel(Chosen chosen, bool floored, double* matrices, double* identities) {
  const Job& job = chosen.job(this_slot());
  double* matrix = matrices + this_slot() * chosen.area();
  double* identity = identities + this_slot() * chosen.area();
  const double* source = floored ? matrix : job.curvature;
  const double scale = floored ? 1.0 : job.beta;
  const int link_count = job.link_count;
  for_own_entries(chosen.size, [&](int row, int column, int offset) {
    const double unit = row == column ? 1.0 : 0.0;
    const bool padding = row >= link_count || column >= link_count;
    matrix[offset] = padding ? unit : scale * source[offset] + (row == column ? job.alpha(row) : 0.0);
    identity[offset] = unit;
  });
}

/// Sets the job's shares and returns its evidence. Thread t takes links t, t + kThreads, ...
__device__ Evidence sum_evidence(const Job& job, const SumSpace& sums, const double* factor, const double* inverse,
                                 int size) {
  Evidence evidence;
  double log_prior_det = 0;
  for (int link = this_thread(); link < job.link_count; link += kThreads) {
    double variance = 0;
    for (int row = link; row < job.link_count; ++row) variance += square(inverse[link * size + row]);
    job.shares[link] = determined_share(job.alpha(link), variance);
    evidence.gamma += job.shares[link];
    evidence.log_det += 2 * std::log(factor[link * (size + 1)]);
    evidence.penalty += job.alpha(link) * square(job.weight(link)) / 2;
    log_prior_det += std::log(job.alpha(link));
  }
  evidence.data_error = job.data_error;
  evidence.gamma = block_sum(sums, evidence.gamma);
  evidence.log_det = block_sum(sums, evidence.log_det);
  evidence.penalty = block_sum(sums, evidence.penalty);
  log_prior_det = block_sum(sums, log_prior_det);
  evidence.log_evidence = log_evidence(evidence, job.data.likelihood, log_prior_det, job.beta, job.target_values);
  return evidence;
}

/// Eq. (30). Thread t takes groups t, t + kThreads, ...
__device__ void update_alphas(const Job& job) {
  for (int group = this_thread(); group < job.group_count; group += kThreads) {
    if (job.precisions[group].fixed) continue;
    double gamma = 0;
    double squares = 0;
    for (int link = 0; link < job.link_count; ++link) {
      if (job.links[link].group != group) continue;
      gamma += job.shares[link];
      squares += square(job.weight(link));
    }
    job.precisions[group].alpha = updated_alpha(gamma, squares);
  }
}

/// One block for each job.
__global__ void __launch_bounds__(kThreads, kBlocks)
    conclude_kernel(Chosen chosen, Room room, const double* factors, const double* inverses, const int* info) {
  Job& job = chosen.job(this_slot());
  Course course = job.course;
  const std::int64_t start = this_slot() * chosen.area();
  const Evidence evidence = sum_evidence(job, lay_out<SumSpace>(room), factors + start, inverses + start, chosen.size);
  __syncthreads();  // Every thread has read beta.

  double beta = 0;
  if (info[this_slot()] != 0 || !std::isfinite(evidence.log_evidence) || !std::isfinite(evidence.gamma)) {
    end_course(course, TrainStatus::diverged);
  } else if (course.phase == Phase::finish) {
    end_course(course, course.status);
  } else if (settled(job.schedule, course.progress, evidence.log_evidence)) {
    end_course(course, TrainStatus::converged);
  } else {
    update_alphas(job);
    if (job.schedule.update_beta && job.data.likelihood == Likelihood::gaussian) {
      beta = updated_beta(evidence.gamma, evidence.data_error, job.target_values);
    }
    course.phase = Phase::step;
    course.conjugate = false;
  }
  if (this_thread() != 0) return;
  if (job.schedule.curvature.exact) course.linearised = Arithmetic::none;  // The Hessian has taken its place.
  if (beta > 0) job.beta = beta;
  job.evidence = evidence;
  job.course = course;
}

/// One block for each job and slab; thread t takes row t of the slab.
__global__ void __launch_bounds__(kThreads, kBlocks)
    row_norms_kernel(Chosen chosen, const double* matrices, std::int64_t rows, double* norms) {
  const int row = this_stripe() * kThreads + this_thread();
  const double* entry = matrices + this_slot() * rows * chosen.size + row;
  double sum = 0;
  for (int column = 0; column < chosen.size; ++column, entry += rows) sum += square(*entry);
  norms[this_slot() * rows + row] = sum;
}

}  // namespace

void write_scaled_curvature(const Launch& launch, double* matrices) {
  start_with<SumSpace>(scaled_curvature_kernel, launch, 1, matrices);
}

void write_floored_roots(const Launch& launch, const double* vectors, const double* values, const int* info,
                         double* roots) {
  start(floored_roots_kernel, launch, matrix_stripes(launch), vectors, values, info, roots);
}

void write_precision_matrix(const Launch& launch, bool floored, double* matrices, double* identities) {
  start(precision_matrix_kernel, launch, matrix_stripes(launch), floored, matrices, identities);
}

void conclude_evidence(const Launch& launch, const double* factors, const double* inverses, const int* info) {
  start_with<SumSpace>(conclude_kernel, launch, 1, factors, inverses, info);
}

void write_row_norms(const Launch& launch, const double* matrices, int rows, double* norms) {
  start(row_norms_kernel, launch, rows / kThreads, matrices, std::int64_t{rows}, norms);
}

}  // namespace evinet::gpu
