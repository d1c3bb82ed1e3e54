#pragma once
#include <cstddef>

#include "kernels/job.hpp"

// A block's working memory. Each layout is a constructor that takes its arrays from an allocator, so the host counts
// the bytes with the same code that the kernel lays them out with. All start with a SumSpace, so a kernel may lay
// several over each other and use them in turn.
namespace evinet::gpu {

/// Threads in every block, and so rows in a tile: thread t takes row t.
constexpr int kThreads = 256;
constexpr int kWarp = 32;
/// Tiles are stored [unit][row], this far apart. The extra entry puts one row of different units in different banks.
constexpr int kPitch = kThreads + 1;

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

/// Bytes for a `Space` of any job that is within `shape` in every size.
template <class Space>
std::size_t bytes_for(Shape shape) {
  ByteCounter counter;
  static_cast<void>(Space(counter, shape));
  return counter.bytes;
}

/// One row of a strip. It is read and written in pieces of 16 bytes.
template <class T>
struct alignas(16) StripRow {
  T at[kStrip];
};

struct SumSpace {
  static constexpr int kGroups = 16;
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

/// The shape whose PassSpace a pass needs. One that only goes forward keeps no deltas.
EVINET_HOST_DEVICE inline Shape shape_of_pass(Shape shape, Need need) {
  if (need == Need::trial_error) shape.computed_units = 0;
  return shape;
}

/// Some rows of J, stored [strip][row][column]. Rows and strips each start an odd multiple of 16 bytes after the last,
/// so that neither a warp that writes 32 rows nor one that reads many strips meets the same bank twice.
template <class S>
struct JacobianTile {
  static constexpr int kRows = kWarp;
  static constexpr int kRowPitch = kStrip + 16 / sizeof(S);
  static constexpr int kStripPitch = kRows * kRowPitch + 16 / sizeof(S);
  S* first;

  [[nodiscard]] EVINET_HOST_DEVICE S* at(int strip, int row) const {
    return first + strip * kStripPitch + row * kRowPitch;
  }
};

/// A column of J is the product of a row of the deltas' tile and one of the values'. These are their offsets.
struct alignas(8) Factors {
  int delta;
  int value;
};

/// For passes in T and sums in S.
template <class T, class S>
struct GramSpace {
  PassSpace<T> pass;  ///< Its deltas have two more rows: the residuals, and zeros.
  Factors* columns;
  JacobianTile<S> jacobian;

  template <class Memory>
  EVINET_HOST_DEVICE GramSpace(Memory& memory, Shape shape)
      : pass(memory, {shape.weights, shape.links, shape.units, shape.computed_units + 2}),
        columns(memory.template take<Factors>(shape.order())),
        jacobian{memory.template take<S>(shape.strips() * JacobianTile<S>::kStripPitch)} {}
};

template <class T>
struct CholeskySpace {
  SumSpace sums;
  T* corner;  ///< The square at the top of the current strip.
  T* scales;  ///< The reciprocals of L's diagonal.
  T* vector;
  T* lower;  ///< Strip after strip; each holds its columns from the strip's first row down.

  /// Entries before a strip.
  EVINET_HOST_DEVICE static int strip_start(int order, int strip) {
    return strip * kStrip * (order - kStrip * (strip - 1) / 2);
  }

  template <class Memory>
  EVINET_HOST_DEVICE CholeskySpace(Memory& memory, Shape shape)
      : sums(memory, shape),
        corner(memory.template take<T>(kStrip * kStrip)),
        scales(memory.template take<T>(shape.order())),
        vector(memory.template take<T>(shape.order())),
        lower(memory.template take<T>(strip_start(shape.order(), shape.strips()))) {}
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

/// Shared bytes with which the solve kernel serves a request itself.
inline std::size_t bytes_to_serve(Shape shape, Need need, bool in_float) {
  if (need == Need::evidence || need == Need::step) {
    return in_float ? bytes_for<CholeskySpace<float>>(shape) : bytes_for<CholeskySpace<double>>(shape);
  }
  shape = shape_of_pass(shape, need);
  return in_float ? bytes_for<PassSpace<float>>(shape) : bytes_for<PassSpace<double>>(shape);
}

}  // namespace evinet::gpu
