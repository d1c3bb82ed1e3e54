#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/sort.h>

#include "kernels/launch.hpp"
#include "platform.hpp"

// Every use of Thrust: sorting jobs into buckets, and compacting a bucket to the jobs that need the same work next.
namespace evinet::gpu {

/// Not in an anonymous namespace, since it names a kernel that Thrust makes.
struct HasNeed {
  const Job* jobs;
  Need need;

  EVINET_HOST_DEVICE bool operator()(int index) const {
    const Job& job = jobs[index];
    const Course& course = job.course;
    const bool steps = course.phase == Phase::step;
    const bool assesses = course.phase == Phase::update || course.phase == Phase::finish;
    const bool uses_gauss_newton =
        steps ? job.schedule.optimizer == Optimizer::levenberg_marquardt : assesses && !job.schedule.curvature.exact;
    const bool lacks_it = uses_gauss_newton && course.linearised < course.required;
    switch (need) {
      case Need::anything:
        return course.phase != Phase::done;
      case Need::float_curvature:
        return lacks_it && course.required == Arithmetic::single;
      case Need::double_curvature:
        return lacks_it && course.required == Arithmetic::precise;
      case Need::evidence:
        return assesses;
      case Need::float_trial:
        return steps && course.linearised == Arithmetic::single;
      case Need::double_trial:
        return steps && course.linearised == Arithmetic::precise;
      case Need::step:
        return steps;
    }
    return false;
  }
};

/// Gives Thrust its temporary memory from the batch's own, since a cudaMalloc would stall every stream.
struct TemporaryMemory {
  using value_type = char;
  char* next;
  std::size_t left;

  char* allocate(std::ptrdiff_t bytes) {
    const auto taken = round_up<std::size_t>(bytes, 256);
    if (taken > left) fail("thrust::copy_if", "it needs more temporary memory than was set aside");
    left -= taken;
    next += taken;
    return next - taken;
  }
  void deallocate(char* /*memory*/, std::size_t /*bytes*/) {}
};

// Thrust needs a few bytes for each tile of a few hundred items, and some padding.
std::size_t selection_bytes(int job_count) { return std::size_t{16384} + job_count; }

int choose_jobs(cudaStream_t stream, const Job* jobs, int job_count, Need need, int* indices, char* temporary) {
  TemporaryMemory memory{temporary, selection_bytes(job_count)};
  const thrust::counting_iterator<int> first(0);
  const int* end = thrust::copy_if(on_stream(thrust::device(memory), stream), first, first + job_count, indices,
                                   HasNeed{jobs, need});
  return static_cast<int>(end - indices);
}

void sort_by_key(std::uint64_t* keys, int* values, int count) {
  thrust::stable_sort_by_key(thrust::host, keys, keys + count, values);
}

}  // namespace evinet::gpu
