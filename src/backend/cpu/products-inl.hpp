// The two matrix products that every pass is made of. A row here is one quantity over the data rows of a tile.
#if defined(EVINET_CPU_PRODUCTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EVINET_CPU_PRODUCTS_INL
#undef EVINET_CPU_PRODUCTS_INL
#else
#define EVINET_CPU_PRODUCTS_INL
#endif

#include <algorithm>
#include <array>

#include "backend/cpu/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace evinet::cpu::HWY_NAMESPACE {

/// The most data rows in a tile: J for 200 weights then takes 320 KB, inside a level 2 cache.
template <class T>
constexpr int kTileRows = 1536 / sizeof(T);
/// The distance between rows in memory. The extra cache line keeps them out of each other's cache sets.
template <class T>
constexpr std::ptrdiff_t kStride = kTileRows<T> + 64 / sizeof(T);
/// Tile lengths are multiples of this.
template <class T>
constexpr int kGrain = 2 * kLanes<T>;
/// add_dots reads its right-hand rows this many at a time. Their list must run on with rows of zeros to a multiple.
constexpr int kDotWidth = 4;
/// Left-hand rows that add_dots keeps in the level 1 cache.
constexpr int kDotPanel = 12;

template <class T>
HWY_INLINE void multiply(const T* a, const T* b, T* out, int length) {
  for (int i = 0; i < length; i += kGrain<T>) {
    store<T>(load(a + i) * load(b + i), out + i);
    store<T>(load(a + i + kLanes<T>) * load(b + i + kLanes<T>), out + i + kLanes<T>);
  }
}

/// For kGrain data rows from i on, as two vectors: output u = the sum over f of coefficients[f * pitch + u] in[f].
template <int kOutputs, class T>
struct Combination {
  std::array<Vector<T>, kOutputs> low, high;

  HWY_INLINE Combination(const T* coefficients, int pitch, const T* const* in, int inputs, int i) {
    for (int u = 0; u < kOutputs; ++u) low[u] = high[u] = splat<T>(0);
    for (std::ptrdiff_t f = 0; f < inputs; ++f) {
      const auto first = load(in[f] + i);
      const auto second = load(in[f] + i + kLanes<T>);
      for (int u = 0; u < kOutputs; ++u) {
        const auto coefficient = hn::Set(Tag<T>(), coefficients[f * pitch + u]);
        low[u] = hn::MulAdd(coefficient, first, low[u]);
        high[u] = hn::MulAdd(coefficient, second, high[u]);
      }
    }
  }

  /// Output u goes to row u from `out` on.
  HWY_INLINE void store_at(T* out) const {
    for (int u = 0; u < kOutputs; ++u) {
      store<T>(low[u], out + u * kStride<T>);
      store<T>(high[u], out + u * kStride<T> + kLanes<T>);
    }
  }
};

template <int kOutputs, class T>
HWY_INLINE void combine_block(const T* coefficients, int pitch, const T* const* in, int inputs, T* out, int length) {
  for (int i = 0; i < length; i += kGrain<T>)
    Combination<kOutputs, T>(coefficients, pitch, in, inputs, i).store_at(out + i);
}

/// Row u of `out` = the sum over f of coefficients[f * pitch + u] in[f].
template <class T>
HWY_NOINLINE void combine(const T* coefficients, int pitch, const T* const* in, int inputs, T* out, int outputs,
                          int length) {
  int u = 0;
  for (; u + 4 <= outputs; u += 4) combine_block<4>(coefficients + u, pitch, in, inputs, out + u * kStride<T>, length);
  if (u + 2 <= outputs) {
    combine_block<2>(coefficients + u, pitch, in, inputs, out + u * kStride<T>, length);
    u += 2;
  }
  if (u < outputs) combine_block<1>(coefficients + u, pitch, in, inputs, out + u * kStride<T>, length);
}

#if HWY_TARGET != HWY_SCALAR
/// Adds the sum of a vector's 128-bit blocks to memory.
template <class D, class T>
HWY_INLINE void add_blocks(D tag, hn::Vec<D> vector, T* out) {
  if constexpr (hn::MaxLanes(D()) * sizeof(T) > 16) {
    const hn::Half<D> half;
    add_blocks(half, hn::LowerHalf(half, vector) + hn::UpperHalf(half, vector), out);
  } else {
    hn::StoreU(hn::LoadU(tag, out) + vector, tag, out);
  }
}
#endif

/// Adds the totals of four vectors to out[0..3].
template <class T>
HWY_INLINE void add_totals(Vector<T> a, Vector<T> b, Vector<T> c, Vector<T> d, T* out) {
#if HWY_TARGET == HWY_SCALAR
  for (const auto vector : {a, b, c, d}) *out++ += hn::GetLane(vector);
#else
  const Tag<T> tag;
  const auto fold = [&](Vector<T> x, Vector<T> y)
                        HWY_ATTR { return hn::InterleaveLower(tag, x, y) + hn::InterleaveUpper(tag, x, y); };
  if constexpr (sizeof(T) == 4) {
    add_blocks(tag, fold(fold(a, c), fold(b, d)), out);
  } else {
    add_blocks(tag, fold(a, b), out);
    add_blocks(tag, fold(c, d), out + 2);
  }
#endif
}

/// 3 by 4 sums and their operands fill AVX2's sixteen registers.
template <int kRows, class T>
HWY_INLINE void dot_block(const T* left, const T* const* right, int length, T* out, std::ptrdiff_t pitch) {
  std::array<std::array<Vector<T>, kDotWidth>, kRows> sums;
  for (auto& row : sums) row.fill(splat<T>(0));
  const std::array<const T*, kDotWidth> columns = {right[0], right[1], right[2], right[3]};
  for (std::ptrdiff_t i = 0; i < length; i += kLanes<T>) {
    std::array<Vector<T>, kRows> a;
    for (int r = 0; r < kRows; ++r) a[r] = load(left + r * kStride<T> + i);
    for (int c = 0; c < kDotWidth; ++c) {
      const auto b = load(columns[c] + i);
      for (int r = 0; r < kRows; ++r) sums[r][c] = hn::MulAdd(a[r], b, sums[r][c]);
    }
  }
  for (int r = 0; r < kRows; ++r) add_totals<T>(sums[r][0], sums[r][1], sums[r][2], sums[r][3], out + r * pitch);
}

/// out[i * pitch + j] += (row i of `left`) . right[j]. If `upper`, entries with j < i may be skipped.
template <class T>
HWY_NOINLINE void add_dots(const T* left, int lefts, const T* const* right, int rights, int length, T* out,
                           std::ptrdiff_t pitch, bool upper = false) {
  for (int panel = 0; panel < lefts; panel += kDotPanel) {
    for (int j = upper ? panel : 0; j < rights; j += kDotWidth) {
      const int end = std::min({panel + kDotPanel, lefts, upper ? j + kDotWidth : lefts});
      for (int i = panel; i < end; i += 3) {
        const T* rows = left + i * kStride<T>;
        T* sums = out + i * pitch + j;
        if (end - i >= 3) {
          dot_block<3>(rows, right + j, length, sums, pitch);
        } else if (end - i == 2) {
          dot_block<2>(rows, right + j, length, sums, pitch);
        } else {
          dot_block<1>(rows, right + j, length, sums, pitch);
        }
      }
    }
  }
}

}  // namespace evinet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
