#pragma once
#include "kernels/block.cuh"

// Two ways to sum the lower triangle of J^T J in registers, behind one interface:
//
//   add(tile, rows)      adds the products of a JacobianTile's first `rows` rows, and of zeros up to a whole batch
//   give(crew, put)      calls put(row, column, sum) for this thread's sums that `crew` made; some lie off the triangle
//
// Both cut the triangle into square patches, of which a block has room for kPlaces.
namespace evinet::gpu {

/// Rows of a tile are added in batches of this many.
constexpr int kBatchRows = 8;

/// How patches are dealt. A triangle with more patches than a block has places is cut into parts, with a block for
/// each. One with few is summed by several crews, which take turns with the batches of rows.
struct Deal {
  static constexpr int kMostCrews = kWarp / kBatchRows;
  int patches;
  int parts;
  int patches_each;
  int crews = 1;

  /// `side` patches lie along the diagonal.
  EVINET_HOST_DEVICE Deal(int side, int places)
      : patches(side * (side + 1) / 2), parts(ceil_div(patches, places)), patches_each(ceil_div(patches, parts)) {
    while (crews < kMostCrews && 2 * crews * patches_each <= places) crews *= 2;
  }
};

struct Patch {
  int row = 0;
  int column = 0;
  int crew = -1;  ///< Negative if the place is idle.

  Patch() = default;
  __device__ Patch(const Deal& deal, int part, int place)
      : column(part * deal.patches_each + place % deal.patches_each) {
    if (place < deal.crews * deal.patches_each && column < deal.patches) crew = place / deal.patches_each;
    while (column > row) column -= ++row;
  }
};

/// A thread sums a patch of one strip by one: 64 multiply-adds for each 16 numbers that it loads.
template <class S>
class PlainProducts {
 public:
  using Sum = S;
  static constexpr int kPlaces = kThreads;
  EVINET_HOST_DEVICE static Deal deal(int strips) { return {strips, kPlaces}; }

  __device__ PlainProducts(int strips, int part)
      : patch_(deal(strips), part, this_thread()), crews_(deal(strips).crews) {}

  __device__ void add(JacobianTile<S> tile, int rows) {
    if (patch_.crew < 0) return;
    if constexpr (std::is_same_v<S, double>) {
      add_to(sums_, tile, rows);
    } else {
      // Where rows repeat, as categories do, the roundings of a running sum all lean one way. Over thousands of rows
      // in float they would outweigh the ridge that float_serves_evidence counts on, so sums go in two stages.
      Square fresh = {};
      add_to(fresh, tile, rows);
      for_each_entry([&](int i, int j) { sums_[i][j] += fresh[i][j]; });
    }
  }

  template <class Put>
  __device__ void give(int crew, Put put) const {
    if (crew != patch_.crew) return;
    for_each_entry([&](int i, int j) { put(patch_.row * kStrip + i, patch_.column * kStrip + j, sums_[i][j]); });
  }

 private:
  using Square = S[kStrip][kStrip];

  template <class Visit>
  __device__ static void for_each_entry(Visit visit) {
    EVINET_UNROLL
    for (int i = 0; i < kStrip; ++i) {
      EVINET_UNROLL
      for (int j = 0; j < kStrip; ++j) visit(i, j);
    }
  }

  __device__ void add_to(Square& sums, JacobianTile<S> tile, int rows) const {
    EVINET_NO_UNROLL
    for (int first = patch_.crew * kBatchRows; first < rows; first += crews_ * kBatchRows) {
      EVINET_UNROLL
      for (int row = 0; row < kBatchRows; ++row) {
        const auto left = *reinterpret_cast<const StripRow<S>*>(tile.at(patch_.row, first + row));
        const auto right = *reinterpret_cast<const StripRow<S>*>(tile.at(patch_.column, first + row));
        for_each_entry([&](int i, int j) { sums[i][j] += left.at[i] * right.at[j]; });
        note_products(kStrip * kStrip, sizeof(S));
      }
    }
  }

  Patch patch_;
  int crews_;
  Square sums_ = {};
};

/// A warp sums two patches of four strips by four on its tensor core, two strips by one at a time. Patches are counted
/// from the triangle's last strip, so that what sticks out at the top and the left can be skipped strip by strip.
class TensorProducts {
 public:
  using Sum = double;
  static constexpr int kSide = 4;
  static constexpr int kPatches = 2;
  static constexpr int kWarps = kThreads / kWarp;
  static constexpr int kPlaces = kPatches * kWarps;
  EVINET_HOST_DEVICE static Deal deal(int strips) { return {ceil_div(strips, kSide), kPlaces}; }

  __device__ TensorProducts(int strips, int part) : crews_(deal(strips).crews) {
    const int overhang = round_up(strips, kSide) - strips;
    EVINET_UNROLL
    for (int own = 0; own < kPatches; ++own) {
      Patch& patch = patches_[own] = Patch(deal(strips), part, own * kWarps + this_thread() / kWarp);
      patch.row = patch.row * kSide - overhang;
      patch.column = patch.column * kSide - overhang;
    }
  }

  __device__ void add(JacobianTile<double> tile, int rows) {
    EVINET_UNROLL
    for (int own = 0; own < kPatches; ++own) {
      if (patches_[own].crew >= 0) add_to(sums_[own], patches_[own], tile, rows);
    }
  }

  template <class Put>
  __device__ void give(int crew, Put put) const {
    EVINET_UNROLL
    for (int own = 0; own < kPatches; ++own) {
      const Patch& patch = patches_[own];
      if (crew != patch.crew) continue;
      for_each_product([&](int pair, int column) {
        EVINET_UNROLL
        for (int entry = 0; entry < 4; ++entry) {
          put((patch.row + 2 * pair + entry / 2) * kStrip + quad(),
              (patch.column + column) * kStrip + 2 * place_in_quad() + entry % 2, sums_[own][pair][column][entry]);
        }
      });
    }
  }

 private:
  using Square = double[kSide / 2][kSide][4];

  __device__ static int quad() { return this_thread() % kWarp / 4; }
  __device__ static int place_in_quad() { return this_thread() % 4; }

  template <class Visit>
  __device__ static void for_each_product(Visit visit) {
    EVINET_UNROLL
    for (int pair = 0; pair < kSide / 2; ++pair) {
      EVINET_UNROLL
      for (int column = 0; column < kSide; ++column) visit(pair, column);
    }
  }

  /// A product takes four rows: the even ones of a batch and then the odd, since those lie in different banks. Every
  /// branch here goes the same way for the whole warp.
  __device__ void add_to(Square& sums, const Patch& patch, JacobianTile<double> tile, int rows) const {
    EVINET_NO_UNROLL
    for (int first = patch.crew * kBatchRows; first < rows; first += crews_ * kBatchRows) {
      EVINET_UNROLL
      for (int odd = 0; odd < 2; ++odd) {
        const int row = first + 2 * place_in_quad() + odd;
        double left[kSide];
        double right[kSide];
        EVINET_UNROLL
        for (int strip = 0; strip < kSide; ++strip) {
          left[strip] = tile.at(larger(patch.row + strip, 0), row)[quad()];
          right[strip] = tile.at(larger(patch.column + strip, 0), row)[quad()];
        }
        for_each_product([&](int pair, int column) {
          const int strip = patch.column + column;
          if (strip < 0 || strip > patch.row + 2 * pair + 1) return;
          add_tensor_product(sums[pair][column], left[2 * pair], left[2 * pair + 1], right[column]);
        });
      }
    }
  }

  int crews_;
  Patch patches_[kPatches];  // In strips.
  Square sums_[kPatches] = {};
};

}  // namespace evinet::gpu
