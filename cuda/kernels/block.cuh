#pragma once
#include <algorithm>
#include <limits>

#include "kernels/launch.hpp"
#include "platform.hpp"

// What the threads of one block do together, and how blocks are started.
namespace evinet::gpu {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Blocks that a multiprocessor must have registers for: 128 a thread, or 255 for the kernels that keep large sums in
/// them. Left to itself the compiler aims lower, and spills.
constexpr int kBlocks = 2;
constexpr int kOneBlock = 1;

__device__ inline int this_thread() { return static_cast<int>(threadIdx.x); }
__device__ inline int this_column() { return static_cast<int>(blockIdx.x); }
__device__ inline int this_slot(const Chosen& chosen) { return chosen.first_slot + this_column(); }
__device__ inline Job& this_job(const Chosen& chosen) { return chosen.jobs[chosen.indices[this_slot(chosen)]]; }
/// Where several blocks share a job: which of them this is, and how many there are.
__device__ inline int this_stripe() { return static_cast<int>(blockIdx.y); }
__device__ inline int stripe_count() { return static_cast<int>(gridDim.y); }

/// The two places where a block can work. Each kernel is compiled for one, so that its loads name their memory.
struct InShared {
  [[nodiscard]] __device__ static char* start() { return shared_memory(); }
};
/// The general path, for networks of any size.
struct InScratch {
  char* first;
  std::size_t bytes_each;
  [[nodiscard]] __device__ char* start() const {
    return first + (std::size_t{blockIdx.x} * gridDim.y + blockIdx.y) * bytes_each;
  }
};

struct BlockMemory {
  char* next;

  template <class T>
  __device__ T* take(int count) {
    mark_used(next, count * sizeof(T));
    T* array = reinterpret_cast<T*>(next);
    next += block_bytes(count * sizeof(T));
    return array;
  }
};

template <class Space, class Place = InShared>
__device__ Space lay_out(Shape shape = {}, Place place = {}) {
  BlockMemory memory{place.start()};
  return Space(memory, shape);
}

/// Combines a value from every thread along a fixed tree, and gives the result to all. It is also a barrier. Calls may
/// follow each other directly: each array is read between one of its barriers and the next.
template <class Combine>
__device__ double reduce(const SumSpace& space, double value, Combine combine) {
  space.by_thread[this_thread()] = value;
  __syncthreads();
  if (this_thread() < SumSpace::kGroups) {
    for (int other = 1; other < kThreads / SumSpace::kGroups; ++other) {
      value = combine(value, space.by_thread[this_thread() + other * SumSpace::kGroups]);
    }
    space.by_group[this_thread()] = value;
  }
  __syncthreads();
  value = space.by_group[0];
  for (int group = 1; group < SumSpace::kGroups; ++group) value = combine(value, space.by_group[group]);
  return value;
}

__device__ inline double block_sum(const SumSpace& space, double value) {
  return reduce(space, value, [](double a, double b) { return a + b; });
}

__device__ inline double block_max(const SumSpace& space, double value) {
  return reduce(space, value, [](double a, double b) { return larger(a, b); });
}

/// Calls `visit(row, column, offset)` for the entries of a square matrix that fall to this thread. Stripes take
/// columns and threads take rows, so accesses coalesce.
template <class Visit>
__device__ void for_own_entries(int size, Visit visit) {
  for (int column = this_stripe(); column < size; column += stripe_count()) {
    for (int row = this_thread(); row < size; row += kThreads) visit(row, column, column * size + row);
  }
}

/// The record of partial sums for one chunk of the run.
__device__ inline Sums partial_sums(const Chosen& chosen, const Chunks& chunks, int place) {
  double* record = chunks.partials + (std::int64_t{this_slot(chosen)} * chunks.run.count + place) * chunks.record;
  return {record, record + 1, record + 1 + this_job(chosen).shape.order()};
}

/// Where the blocks of that chunk leave their sums.
__device__ inline Sums sums_of_chunk(const Chosen& chosen, const Chunks& chunks, int place, Need need) {
  return chunks.partials != nullptr ? partial_sums(chosen, chunks, place) : this_job(chosen).sums_for(need);
}

/// The blocks of one job.
struct Blocks {
  int stripes = 1;
  double work = 0;  ///< Of each, in multiply-adds or their like.
  std::size_t shared_bytes = 0;
};

/// Of a forward and a backward pass over `tiles`, in which a load costs as much as a multiply-add.
inline double pass_work(const Launch& launch, int tiles) {
  constexpr double kActivation = 30;
  return (6.0 * launch.largest.weights + kActivation * launch.largest.computed_units) * tiles * kThreads;
}

/// Stripes for a kernel that only visits the entries of a square matrix.
inline Blocks matrix_blocks(const Launch& launch) { return {ceil_div(launch.chosen.size, 16)}; }

/// Runs `kernel(chosen, arguments...)` on every chosen job. A GPU that drives a display ends a launch that takes
/// seconds, so one gets no more work than takes a few milliseconds, or a tenth of a second where double is slow.
template <class Kernel, class... Arguments>
void start(Kernel kernel, const Launch& launch, Blocks blocks, const Arguments&... arguments) {
  constexpr double kWorkForAMultiprocessor = 2e8;
  constexpr std::size_t kSharedBytesUnasked = std::size_t{48} * 1024;
  const double blocks_each = std::max(kWorkForAMultiprocessor / (blocks.work + 1), 1.0);
  const double jobs = blocks_each * launch.capacity.multiprocessors / blocks.stripes;
  const int slice = static_cast<int>(std::clamp<double>(jobs, 1, launch.chosen.count));
  // A space for the largest of each size may be too large, where that of every job fits.
  const std::size_t shared_bytes = std::min(blocks.shared_bytes, launch.capacity.shared_bytes);
  if (shared_bytes > kSharedBytesUnasked) {
    // Other queues launch the same kernel, so all ask for the same.
    check(cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel), cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(launch.capacity.shared_bytes)),
          "cudaFuncSetAttribute");
  }
  for (Chosen chosen = launch.chosen; chosen.first_slot < chosen.count; chosen.first_slot += slice) {
    const dim3 grid(std::min(slice, chosen.count - chosen.first_slot), blocks.stripes);
    launch_kernel(kernel, grid, kThreads, shared_bytes, launch.stream, chosen, arguments...);
  }
}

/// The same for a kernel that lays out `blocks.shared_bytes` in either place. `kernel_for(place)` picks it, and it
/// takes the place as its second argument.
template <class KernelFor, class... Arguments>
void start_where_it_fits(KernelFor kernel_for, const Launch& launch, Blocks blocks, const Arguments&... arguments) {
  if (blocks.shared_bytes <= launch.capacity.shared_bytes) {
    return start(kernel_for(InShared{}), launch, blocks, InShared{}, arguments...);
  }
  const InScratch place{launch.scratch, blocks.shared_bytes};
  start(kernel_for(place), launch, {blocks.stripes, blocks.work}, place, arguments...);
}

}  // namespace evinet::gpu
