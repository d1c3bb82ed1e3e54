#include "kernels/cholesky.cuh"
#include "kernels/laplace.cuh"
#include "kernels/network.cuh"

// All that a job does between two passes that the host starts.
namespace evinet::gpu {
namespace {

/// The trainee of rules/course.hpp. Of each vector, thread t alone reads and writes links t, t + kThreads, ...
class BlockTrainee {
 public:
  __device__ explicit BlockTrainee(Job& job) : job_(job), sums_(lay_out<SumSpace>()) {}

  template <class Visit>
  __device__ void each(Visit visit) const {
    EVINET_NO_UNROLL
    for (int link = this_thread(); link < job_.shape.links; link += kThreads) visit(link);
  }
  template <class Term>
  [[nodiscard]] __device__ double sum(Term term) const {
    double own = 0;
    each([&](int link) { own += term(link); });
    return block_sum(sums_, own);
  }
  template <class Term>
  [[nodiscard]] __device__ double largest(Term term) const {
    double own = 0;
    each([&](int link) { own = larger(own, term(link)); });
    return block_max(sums_, own);
  }

  __device__ double& weight(int link) { return job_.weight(link); }
  __device__ double& trial(int link) { return job_.trial_weights[job_.links[link].weight]; }
  __device__ double& direction(int link) { return job_.direction[link]; }
  __device__ double& old_gradient(int link) { return job_.old_gradient[link]; }
  [[nodiscard]] __device__ double alpha(int link) const { return job_.alpha(link); }
  [[nodiscard]] __device__ double ridge(int link) const { return job_.ridge(link); }
  [[nodiscard]] __device__ double gradient(int link) const { return job_.objective_gradient(link); }
  [[nodiscard]] __device__ double diagonal(int link) const { return job_.curvature_at(link, link); }

  [[nodiscard]] __device__ const Schedule& schedule() const { return job_.schedule; }
  [[nodiscard]] __device__ double beta() const { return job_.beta; }
  [[nodiscard]] __device__ double error() const { return job_.data_error; }
  [[nodiscard]] __device__ double trial_error() const { return job_.trial_error; }
  [[nodiscard]] __device__ bool solved() const { return job_.solved; }
  [[nodiscard]] __device__ double log_evidence() const { return job_.evidence.log_evidence; }
  [[nodiscard]] __device__ double stiffness() const { return job_.stiffness; }

  /// The course may have read the ridges since the evidence, but only within a sum, which is a barrier.
  __device__ void update_precisions() { gpu::update_precisions(job_); }

 private:
  Job& job_;
  SumSpace sums_;
};

/// After a factorisation without damping.
template <class T>
__device__ void assess(Job& job, const BlockCholesky<T>& cholesky) {
  const double own_log_det = cholesky.log_det_term() + (this_thread() < job.shape.links ? std::log(job.beta) : 0.0);
  cholesky.invert();
  conclude_evidence(job, true, own_log_det, [&](int link) { return cholesky.inverse_diagonal(link) / job.beta; });
}

template <class T>
__device__ void serve_algebra(Job& job, Need need) {
  const BlockCholesky<T> cholesky(job);
  const bool step = need == Need::step;
  cholesky.factorise(step ? job.course.progress.damping : 0.0, step);
  if (!step) return assess(job, cholesky);
  const double own = cholesky.solve();
  if (this_thread() < job.shape.links) job.direction[this_thread()] = own;
  const double total = block_sum(lay_out<SumSpace>(), own);
  if (this_thread() == 0) job.solved = std::isfinite(total);
}

template <class T>
__device__ void serve(Job& job, Need need) {
  if (need == Need::evidence || need == Need::step) return serve_algebra<T>(job, need);
  serve_pass<T>(job, need, {0, ceil_div(job.data.rows, kThreads)}, job.sums_for(need));
}

/// The solve kernel: factorisations, solves and trials, and the course between them.
///
/// Mapping: one block for each job.
/// Global:  reads the curvature once for each factorisation.
/// Shared:  a CholeskySpace and a PassSpace in turn, which must fit for each of the `services`.
/// Order:   a turn gives the same result here as when the host has it served.
__global__ void __launch_bounds__(kThreads, kBlocks)
    solve_kernel(Chosen chosen, Services services, int turns, Request* requests) {
  Job& job = this_job(chosen);
  for (int turn = 0; turn < turns; ++turn) {
    const Request request = job.course.request;
    if (services.requests.has(request)) {
      services.in_float(request) ? serve<float>(job, request.need) : serve<double>(job, request.need);
    } else if (turn > 0) {
      break;
    }
    Course course = job.course;
    __syncthreads();
    BlockTrainee trainee(job);
    steer(course, trainee);
    if (this_thread() == 0) job.course = course;
    __syncthreads();
  }
  if (this_thread() == 0) requests[chosen.indices[this_slot(chosen)]] = job.course.request;
}

/// The evidence alone. One block for each job.
template <class T>
__global__ void __launch_bounds__(kThreads, kBlocks) assess_kernel(Chosen chosen, double* posteriors) {
  Job& job = this_job(chosen);
  const BlockCholesky<T> cholesky(job);
  cholesky.factorise(0, false);
  assess(job, cholesky);
  if (posteriors == nullptr) return;
  double* posterior = posteriors + this_slot(chosen) * chosen.area();
  const double scale = 1 / std::sqrt(job.beta);
  for_own_entries(chosen.size, [&](int row, int column, int offset) {
    posterior[offset] = column <= row && row < job.shape.links ? scale * cholesky.inverse(row, column) : 0.0;
  });
}

double factorisation_work(const Launch& launch) { return std::pow(launch.largest.order(), 3) / 6; }

}  // namespace

void steer_jobs(const Launch& launch, Services services, Request* requests) {
  // Enough for the evidence and all trials of a damped step, or for a few line searches.
  constexpr int kDampedTurns = 2 * kMaxTrials + 4;
  constexpr int kConjugateTurns = 64;
  Blocks blocks{.shared_bytes = bytes_for<SumSpace>({})};
  for (const Need need : {Need::trial_error, Need::gradient, Need::evidence, Need::step}) {
    for (const Request request : {Request{need, Arithmetic::single}, Request{need, Arithmetic::precise}}) {
      if (!services.requests.has(request)) continue;
      const bool factorises = need == Need::evidence || need == Need::step;
      blocks.shared_bytes =
          std::max(blocks.shared_bytes, bytes_to_serve(launch.largest, need, services.in_float(request)));
      blocks.work = std::max(blocks.work, factorises ? factorisation_work(launch) : pass_work(launch, launch.tiles));
    }
  }
  const int turns = services.requests.has({Need::gradient, Arithmetic::single}) ? kConjugateTurns : kDampedTurns;
  blocks.work *= turns;
  start(solve_kernel, launch, blocks, services, turns, requests);
}

template <class T>
void assess_in_blocks(const Launch& launch, double* posteriors) {
  start(assess_kernel<T>, launch, {1, 2 * factorisation_work(launch), bytes_for<CholeskySpace<T>>(launch.largest)},
        posteriors);
}

template void assess_in_blocks<float>(const Launch&, double*);
template void assess_in_blocks<double>(const Launch&, double*);

}  // namespace evinet::gpu
