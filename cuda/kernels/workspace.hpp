#pragma once
#include <cstddef>

#include "kernels/job.hpp"
#include "runtime/memory.hpp"

// A block's working memory. Each layout is a constructor that takes its arrays from an allocator, so the host counts
// the bytes with the same code that the kernel lays them out with.
namespace evinet::gpu {

/// Threads in every block, and so rows in a tile: thread t takes row t.
constexpr int kThreads = 128;
/// Tiles are stored [unit][row], this far apart. The extra entry puts one row of different units in different banks.
constexpr int kPitch = kThreads + 1;
/// What every GPU gives a block without being asked.
constexpr std::size_t kMaxSharedBytes = std::size_t{48} * 1024;

/// The room that an array takes in a block's memory, with a gap after it, where tests catch an overrun.
EVINET_HOST_DEVICE constexpr std::size_t block_bytes(std::size_t bytes) { return round_up<std::size_t>(bytes + 1, 16); }

struct ByteCounter {
  std::size_t bytes = 0;

  template <class T>
  EVINET_HOST_DEVICE T* take(int count) {
    bytes += block_bytes(count * sizeof(T));
    return nullptr;
  }
};

/// Where the blocks of one launch work: in shared memory, and in global scratch for any array that does not fit there.
/// That is the general path, for networks of any size.
struct Room {
  std::size_t shared_bytes = 0;
  std::size_t scratch_bytes = 0;  ///< For each block.
  char* scratch = nullptr;
};

struct SumSpace {
  static constexpr int kGroups = 8;
  double* by_thread;
  double* by_group;

  template <class Memory>
  EVINET_HOST_DEVICE SumSpace(Memory& memory, Shape /*shape*/)
      : by_thread(memory.template take<double>(kThreads)), by_group(memory.template take<double>(kGroups)) {}
};

template <class T>
struct PassSpace {
  SumSpace sums;
  T* weights;
  T* values;  ///< A tile of every unit, and then of the constant 1.
  T* deltas;  ///< A tile of the computed units: each one's slope after the forward pass, its delta after the backward.

  template <class Memory>
  EVINET_HOST_DEVICE PassSpace(Memory& memory, Shape shape)
      : sums(memory, shape),
        weights(memory.template take<T>(shape.weights)),
        values(memory.template take<T>((shape.units + 1) * kPitch)),
        deltas(memory.template take<T>(shape.computed_units * kPitch)) {}
};

struct HessianSpace {
  PassSpace<double> pass;
  double* values_along;  ///< R{values}, for the computed units.
  double* deltas_along;  ///< R{deltas}.
  double* slopes;
  double* bends;  ///< Second derivatives of the activations; after the backward pass, times the error's slope there.

  template <class Memory>
  EVINET_HOST_DEVICE HessianSpace(Memory& memory, Shape shape)
      : pass(memory, shape),
        values_along(memory.template take<double>(shape.computed_units * kPitch)),
        deltas_along(memory.template take<double>(shape.computed_units * kPitch)),
        slopes(memory.template take<double>(shape.computed_units * kPitch)),
        bends(memory.template take<double>(shape.computed_units * kPitch)) {}
};

/// Room for a `Space` of any job that is within `shape` in every size.
template <class Space>
Room room_for(Shape shape, char* scratch) {
  ByteCounter counter;
  static_cast<void>(Space(counter, shape));
  return {smaller(counter.bytes, kMaxSharedBytes), counter.bytes > kMaxSharedBytes ? counter.bytes : 0, scratch};
}

}  // namespace evinet::gpu
