#pragma once
#include <limits>

#include "kernels/launch.hpp"
#include "platform.hpp"

// What the threads of one block do together.
namespace evinet::gpu {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Blocks that a multiprocessor must have registers for: 128 a thread, or 168 for the kernels that hold a whole loop.
/// Left to itself the compiler aims lower, and spills.
constexpr int kBlocks = 4;
constexpr int kFewBlocks = 3;

__device__ inline int this_thread() { return static_cast<int>(threadIdx.x); }
__device__ inline int this_slot() { return static_cast<int>(blockIdx.x); }
/// Where several blocks share a job: which of them this is, and how many there are.
__device__ inline int this_stripe() { return static_cast<int>(blockIdx.y); }
__device__ inline int stripe_count() { return static_cast<int>(gridDim.y); }

/// Hands out a block's arrays: from shared memory while they fit, and otherwise from the block's scratch.
class BlockMemory {
 public:
  __device__ explicit BlockMemory(Room room)
      : room_(room), scratch_used_((std::size_t{blockIdx.x} * gridDim.y + blockIdx.y) * room.scratch_bytes) {}

  template <class T>
  __device__ T* take(int count) {
    const std::size_t bytes = block_bytes(count * sizeof(T));
    char* start = nullptr;
    if (shared_used_ + bytes <= room_.shared_bytes) {
      start = shared_memory() + shared_used_;
      shared_used_ += bytes;
    } else {
      start = room_.scratch + scratch_used_;
      scratch_used_ += bytes;
    }
    mark_used(start, count * sizeof(T));
    return reinterpret_cast<T*>(start);
  }

 private:
  Room room_;
  std::size_t shared_used_ = 0;
  std::size_t scratch_used_;
};

template <class Space>
__device__ Space lay_out(Room room, Shape shape = {}) {
  BlockMemory memory(room);
  return Space(memory, shape);
}

/// Combines a value from every thread along a fixed tree, and gives the result to all. It is also a barrier. Calls may
/// follow each other directly: each array is read between one of its barriers and the next.
template <class Combine>
__device__ double reduce(const SumSpace& space, double value, Combine combine) {
  space.by_thread[this_thread()] = value;
  __syncthreads();
  if (this_thread() < SumSpace::kGroups) {
    for (int other = this_thread() + SumSpace::kGroups; other < kThreads; other += SumSpace::kGroups) {
      value = combine(value, space.by_thread[other]);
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

/// Stripes for a kernel that only visits the entries of a square matrix.
inline int matrix_stripes(const Launch& launch) { return ceil_div(launch.chosen.size, 16); }

/// Starts `kernel(chosen, arguments...)` with `stripes` blocks for each chosen job.
template <class Kernel, class... Arguments>
void start(Kernel kernel, const Launch& launch, int stripes, const Arguments&... arguments) {
  launch_kernel(kernel, dim3(launch.chosen.count, stripes), kThreads, 0, launch.stream, launch.chosen, arguments...);
}

/// The same for `kernel(chosen, room, arguments...)`, whose blocks each lay out a `Space`.
template <class Space, class Kernel, class... Arguments>
void start_with(Kernel kernel, const Launch& launch, int stripes, const Arguments&... arguments) {
  const Room room = room_for<Space>(launch.largest, launch.scratch);
  launch_kernel(kernel, dim3(launch.chosen.count, stripes), kThreads, room.shared_bytes, launch.stream, launch.chosen,
                room, arguments...);
}

}  // namespace evinet::gpu
