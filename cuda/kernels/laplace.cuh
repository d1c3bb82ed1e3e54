#pragma once
#include "kernels/block.cuh"

// The bookkeeping between a factorisation of A = beta C + diag(alpha) and the evidence. Thread t takes links
// t, t + kThreads, ..., and every thread of the block must make each call.
namespace evinet::gpu {

/// Sets the job's evidence, shares and stiffness. `own_log_det` is this thread's share of ln |A|, and `variance(link)`
/// an entry of the diagonal of A^-1.
template <class Variance>
__device__ void conclude_evidence(Job& job, bool factorised, double own_log_det, Variance variance) {
  const auto sums = lay_out<SumSpace>();
  Evidence evidence{.data_error = job.data_error};
  double log_prior_det = 0;
  double stiffness = 0;
  for (int link = this_thread(); link < job.shape.links; link += kThreads) {
    const double alpha = job.alpha(link);
    const double own_variance = variance(link);
    evidence.gamma += job.shares[link] = determined_share(alpha, own_variance);
    evidence.penalty += alpha * square(job.weight(link)) / 2;
    log_prior_det += std::log(alpha);
    stiffness = larger(stiffness, measured_stiffness(job.beta * job.curvature_at(link, link) + alpha, own_variance));
  }
  evidence.gamma = block_sum(sums, evidence.gamma);
  evidence.log_det = block_sum(sums, own_log_det);
  evidence.penalty = block_sum(sums, evidence.penalty);
  log_prior_det = block_sum(sums, log_prior_det);
  stiffness = block_max(sums, stiffness);
  if (this_thread() != 0) return;
  evidence.log_evidence = log_evidence(evidence, job.data.likelihood, log_prior_det, job.beta, job.target_values);
  job.evidence = evidence;
  job.stiffness = stiffness;
  job.solved = factorised && std::isfinite(evidence.log_evidence) && std::isfinite(evidence.gamma);
}

/// Eqs. (30) and (31). Thread t takes groups t, t + kThreads, ... None may be reading the precisions.
__device__ inline void update_precisions(Job& job) {
  for (int group = this_thread(); group < job.group_count; group += kThreads) {
    if (job.precisions[group].fixed) continue;
    double gamma = 0;
    double squares = 0;
    for (int link = 0; link < job.shape.links; ++link) {
      const double member = job.links[link].group == group ? 1 : 0;
      gamma += member * job.shares[link];
      squares += member * square(job.weight(link));
    }
    job.precisions[group].alpha = updated_alpha(gamma, squares);
  }
  if (this_thread() == 0 && job.schedule.update_beta && job.data.likelihood == Likelihood::gaussian) {
    job.beta = updated_beta(job.evidence.gamma, job.evidence.data_error, job.target_values);
  }
  __syncthreads();
}

}  // namespace evinet::gpu
