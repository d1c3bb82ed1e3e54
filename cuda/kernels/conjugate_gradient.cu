#include "kernels/network.cuh"

namespace evinet::gpu {
namespace {

/// Sets the job's direction from its new gradient by Polak-Ribiere's rule, and returns the direction's length.
__device__ double turn(const Job& job, const SumSpace& sums, bool conjugate) {
  double new_new = 0, new_old = 0, old_old = 0, new_direction = 0;
  for (int link = this_thread(); conjugate && link < job.link_count; link += kThreads) {
    const double gradient = job.objective_gradient(link);
    new_new += square(gradient);
    new_old += gradient * job.old_gradient[link];
    old_old += square(job.old_gradient[link]);
    new_direction += gradient * job.direction[link];
  }
  double share = 0;
  if (conjugate) {
    new_new = block_sum(sums, new_new);
    new_old = block_sum(sums, new_old);
    share = polak_ribiere(new_new, new_old, block_sum(sums, old_old));
    if (share * block_sum(sums, new_direction) >= new_new) share = 0;  // That direction would lead uphill.
  }
  double squares = 0;
  for (int link = this_thread(); link < job.link_count; link += kThreads) {
    job.old_gradient[link] = job.objective_gradient(link);
    job.direction[link] = (share > 0 ? share * job.direction[link] : 0.0) - job.old_gradient[link];
    squares += square(job.direction[link]);
  }
  return std::sqrt(block_sum(sums, squares));
}

/// One step, with its golden section search. Returns F after it.
__device__ double conjugate_step(const Job& job, const NetworkPass<float>& pass, Course& course) {
  const double penalty = pass.move_to([&](int link) { return job.weight(link); });
  const double value = block_sum(pass.sums(), penalty + pass.sum_gradient());
  if (!std::isfinite(value)) return value;
  const double length = turn(job, pass.sums(), course.conjugate);
  course.conjugate = true;
  if (length == 0) return value;

  GoldenSearch search(value, course.step_length / length);
  while (!search.done()) {
    const double trial_penalty =
        pass.move_to([&](int link) { return job.weight(link) + search.trial() * job.direction[link]; });
    search.report(block_sum(pass.sums(), trial_penalty + pass.own_error()));
  }
  if (search.best() == 0) {
    course.conjugate = false;
    return value;
  }
  for (int link = this_thread(); link < job.link_count; link += kThreads) {
    job.weight(link) += search.best() * job.direction[link];
  }
  course.step_length = search.best() * length;
  course.linearised = Arithmetic::none;
  return search.best_value();
}

/// Conjugate gradient with its line searches, without the host.
///
/// Mapping: one block for each job. In a pass thread t takes rows t, t + kThreads, ...; of each vector it alone reads
///          and writes entries t, t + kThreads, ...
/// Order:   every thread gets the same sums, so each runs its own copy of the search and all take the same branches.
__global__ void __launch_bounds__(kThreads, kFewBlocks) conjugate_gradient_kernel(Chosen chosen, Room room, int steps) {
  Job& job = chosen.job(this_slot());
  Course course = job.course;
  const NetworkPass<float> pass(job, lay_out<PassSpace<float>>(room, job.shape));
  for (int step = 0; step < steps && course.phase == Phase::step; ++step) {
    end_step(job, course, conjugate_step(job, pass, course));
  }
  if (this_thread() == 0) job.course = course;
}

}  // namespace

void take_conjugate_steps(const Launch& launch, int steps) {
  start_with<PassSpace<float>>(conjugate_gradient_kernel, launch, 1, steps);
}

}  // namespace evinet::gpu
