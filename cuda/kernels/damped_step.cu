#include "kernels/network.cuh"
#include "rules/damping.hpp"

// The parts of a Levenberg-Marquardt trial that lie between the library calls.
namespace evinet::gpu {
namespace {

template <class T>
__global__ void __launch_bounds__(kThreads, kBlocks) keep_curvature_kernel(Chosen chosen, const T* products) {
  Job& job = chosen.job(this_slot());
  const T* product = products + this_slot() * chosen.area();
  double* curvature = job.curvature;
  for_own_entries(chosen.size, [&](int, int, int offset) { curvature[offset] = product[offset]; });
  if (this_stripe() == 0 && this_thread() == 0) {
    job.course.linearised = std::is_same_v<T, float> ? Arithmetic::single : Arithmetic::precise;
  }
}

/// One block for each job. If the weights have moved on, the last curvature foretells the stiffness of the next.
__global__ void __launch_bounds__(kThreads, kBlocks) review_kernel(Chosen chosen, Room room, bool float_allowed) {
  Job& job = chosen.job(this_slot());
  const auto sums = lay_out<SumSpace>(room);
  const bool stepping = job.course.phase == Phase::step;
  double damping = job.course.progress.damping;
  const auto diagonal = [&](int link) { return job.curvature[link * (chosen.size + 1)]; };

  if (damping == 0 && job.course.phase != Phase::finish && job.schedule.optimizer == Optimizer::levenberg_marquardt) {
    double largest = 0;
    for (int link = this_thread(); link < job.link_count; link += kThreads) largest = larger(largest, diagonal(link));
    damping = initial_damping(block_max(sums, largest));
  }
  double stiffness = 0;
  for (int link = this_thread(); link < job.link_count; link += kThreads) {
    stiffness = larger(stiffness, diagonal(link) / (job.ridge(link) + (stepping ? damping : 0.0)));
  }
  stiffness = block_max(sums, stiffness);
  if (this_thread() != 0) return;
  job.course.progress.damping = damping;
  const bool serves = float_allowed && (stepping ? float_serves_step(stiffness) : float_serves_evidence(stiffness));
  job.course.required = serves ? Arithmetic::single : Arithmetic::precise;
}

/// C + diag(ridge + mu) and -grad F. The padding is an identity block and zeros, which leaves the solution as it is.
template <class T>
__global__ void __launch_bounds__(kThreads, kBlocks) damped_system_kernel(Chosen chosen, T* matrices, T* vectors) {
  const Job& job = chosen.job(this_slot());
  T* matrix = matrices + this_slot() * chosen.area();
  T* vector = vectors + std::int64_t{this_slot()} * chosen.size;
  const double* curvature = job.curvature;
  for_own_entries(chosen.size, [&](int row, int column, int offset) {
    double entry = curvature[offset];
    if (row == column) {
      const bool padding = row >= job.link_count;
      entry += padding ? 1.0 : job.ridge(row) + job.course.progress.damping;
      vector[row] = padding ? T(0) : T(-job.objective_gradient(row));
    }
    matrix[offset] = T(entry);
  });
}

/// One trial. One block for each job, mapped as the gradient's kernel.
template <class T>
__global__ void __launch_bounds__(kThreads, kBlocks)
    trial_kernel(Chosen chosen, Room room, const T* steps, const int* info) {
  Job& job = chosen.job(this_slot());
  Course course = job.course;
  double& damping = course.progress.damping;
  const NetworkPass<T> pass(job, lay_out<PassSpace<T>>(room, job.shape));
  const T* step = steps + std::int64_t{this_slot()} * chosen.size;

  double penalty = 0, along_gradient = 0, squares = 0;
  for (int link = this_thread(); link < job.link_count; link += kThreads) {
    penalty += job.ridge(link) * square(job.weight(link)) / 2;
    along_gradient += step[link] * job.objective_gradient(link);
    squares += square<double>(step[link]);
  }
  const double value = job.data_error + block_sum(pass.sums(), penalty);
  along_gradient = block_sum(pass.sums(), along_gradient);
  const double predicted = predicted_fall(damping, along_gradient, block_sum(pass.sums(), squares));
  const bool solved = info[this_slot()] == 0 && std::isfinite(value);
  const bool negligible = solved && negligible_fall(job.beta * predicted);

  double trial_value = kInfinity;
  if (solved && !negligible) {
    const double trial_penalty = pass.move_to([&](int link) { return job.weight(link) + step[link]; });
    trial_value = block_sum(pass.sums(), trial_penalty + pass.own_error());
  }
  if (trial_value < value) {
    for (int link = this_thread(); link < job.link_count; link += kThreads) job.weight(link) += step[link];
    damping = damping_after_accepted(damping, (value - trial_value) / predicted);
    course.linearised = Arithmetic::none;
    end_step(job, course, trial_value);
  } else {
    damping = negligible ? damping_after_accepted(damping, 1) : damping_after_rejected(damping, course.trial);
    if (negligible || ++course.trial == kMaxTrials || !std::isfinite(value)) end_step(job, course, value);
  }
  if (this_thread() == 0) job.course = course;
}

}  // namespace

template <class T>
void keep_curvature(const Launch& launch, const T* products) {
  start(keep_curvature_kernel<T>, launch, matrix_stripes(launch), products);
}

void review_curvature(const Launch& launch, bool float_allowed) {
  start_with<SumSpace>(review_kernel, launch, 1, float_allowed);
}

template <class T>
void write_damped_system(const Launch& launch, T* matrices, T* vectors) {
  start(damped_system_kernel<T>, launch, matrix_stripes(launch), matrices, vectors);
}

template <class T>
void try_steps(const Launch& launch, const T* steps, const int* info) {
  start_with<PassSpace<T>>(trial_kernel<T>, launch, 1, steps, info);
}

template void keep_curvature(const Launch&, const float*);
template void keep_curvature(const Launch&, const double*);
template void write_damped_system(const Launch&, float*, float*);
template void write_damped_system(const Launch&, double*, double*);
template void try_steps(const Launch&, const float*, const int*);
template void try_steps(const Launch&, const double*, const int*);

}  // namespace evinet::gpu
