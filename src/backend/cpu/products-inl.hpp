// The matrix products that every pass is made of. A row here is one quantity over the data rows of a tile.
#if defined(EVINET_CPU_PRODUCTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EVINET_CPU_PRODUCTS_INL
#undef EVINET_CPU_PRODUCTS_INL
#else
#define EVINET_CPU_PRODUCTS_INL
#endif

#include <algorithm>
#include <array>
#include <span>
#include <type_traits>
#include <utility>

#include "backend/cpu/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace evinet::cpu::HWY_NAMESPACE {

/// The most data rows in a tile. Shorter rows spend too long in adding up the lanes of their dot products.
template <class T>
constexpr int kTileRows = 3072 / sizeof(T);
/// The distance between rows in memory. The extra cache line keeps them out of each other's cache sets.
template <class T>
constexpr std::ptrdiff_t kStride = kTileRows<T> + 64 / sizeof(T);
/// Tile lengths are multiples of this.
template <class T>
constexpr int kGrain = (kRegisters == 32 ? 1 : 2) * kLanes<T>;
/// Loops that sum nothing over data rows may run on to a multiple of this many vectors.
constexpr int kRunOn = 4;
/// Left-hand rows in a block of dot products. They stay in the level 1 cache while the right-hand rows stream by.
constexpr int kDotHeight = kRegisters == 32 ? 6 : 3;

/// Consecutive rows of a tile, such as one for each unit, numbered from `start`.
template <class T>
struct Rows {
  T* first = nullptr;
  int start = 0;
  T* operator[](int index) const { return first + (index - start) * kStride<T>; }
  [[nodiscard]] Rows from(int index) const { return {(*this)[index]}; }
};

template <class T>
using RowList = std::span<const T* const>;

template <class T>
HWY_INLINE void multiply(const T* a, const T* b, T* out, int length) {
  for (std::ptrdiff_t i = 0; i < length; i += kRunOn * kLanes<T>) {
    for (std::ptrdiff_t at = i; at < i + kRunOn * kLanes<T>; at += kLanes<T>)
      store<T>(load(a + at) * load(b + at), out + at);
  }
}

/// Row u of `out` = (biases[u] + the sum over f of coefficients[f * outputs + u] in[f]) scales[u].
template <class T>
struct Combination {
  const T* coefficients;
  RowList<T> in;
  int outputs;
  Rows<T> out;
  const T* biases = nullptr;  ///< Null: 0.
  Rows<T> scales;             ///< Null: 1.
};

template <int kOutputs, class T>
HWY_INLINE void combine_block(const Combination<T> job, int first, int length) {
  for (std::ptrdiff_t i = 0; i < length; i += kRunOn * kLanes<T>) {
    std::array<std::array<Vector<T>, kRunOn>, kOutputs> sums;
    for (int u = 0; u < kOutputs; ++u)
      sums[u].fill(job.biases ? hn::Set(Tag<T>(), job.biases[first + u]) : splat<T>(0));
    const T* coefficients = job.coefficients + first;
    for (const T* in : job.in) {
      std::array<Vector<T>, kOutputs> factors;
      for (int u = 0; u < kOutputs; ++u) factors[u] = hn::Set(Tag<T>(), coefficients[u]);
      for (int v = 0; v < kRunOn; ++v) {
        const auto values = load_once(in + i + v * kLanes<T>);
        for (int u = 0; u < kOutputs; ++u) sums[u][v] = hn::MulAdd(factors[u], values, sums[u][v]);
      }
      coefficients += job.outputs;
    }
    for (int u = 0; job.scales.first && u < kOutputs; ++u) {
      for (int v = 0; v < kRunOn; ++v) sums[u][v] *= load(job.scales[first + u] + i + v * kLanes<T>);
    }
    for (int u = 0; u < kOutputs; ++u) {
      for (int v = 0; v < kRunOn; ++v) store<T>(sums[u][v], job.out[first + u] + i + v * kLanes<T>);
    }
  }
}

/// How many of `left` items to take next, at most `most`, so that the last groups are even and none is thin.
constexpr int even_share(int left, int most) {
  return left <= most ? left : left <= 2 * most ? (left + 1) / 2 : left <= 3 * most ? (left + 2) / 3 : most;
}

template <class T>
HWY_NOINLINE void combine(const Combination<T>& job, int length) {
  for (int u = 0, count = 0; u < job.outputs; u += count) {
    count = even_share(job.outputs - u, 3);
    if (count == 3) combine_block<3>(job, u, length);
    if (count == 2) combine_block<2>(job, u, length);
    if (count == 1) combine_block<1>(job, u, length);
  }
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

/// Adds the totals of the vectors to out[0], out[1] and so on.
template <class T>
HWY_INLINE void add_totals(const std::array<Vector<T>, kDotWidth>& sums, T* out) {
#if HWY_TARGET == HWY_SCALAR
  for (const auto vector : sums) *out++ += hn::GetLane(vector);
#else
  const Tag<T> tag;
  const auto fold = [&](Vector<T> x, Vector<T> y)
                        HWY_ATTR { return hn::InterleaveLower(tag, x, y) + hn::InterleaveUpper(tag, x, y); };
  if constexpr (sizeof(T) == 4) {
    add_blocks(tag, fold(fold(sums[0], sums[2]), fold(sums[1], sums[3])), out);
  } else {
    add_blocks(tag, fold(sums[0], sums[1]), out);
    add_blocks(tag, fold(sums[2], sums[3]), out + 2);
  }
#endif
}

/// A left-hand row of add_dots that is the product of two others, and where to keep it.
template <class T>
struct Factors {
  const T* first;
  const T* second;
  T* product;
};

template <class T>
HWY_INLINE Vector<T> operand(const T* row, std::ptrdiff_t i) {
  return load_once(row + i);
}

/// Forming a product where it is first used hides its loads and its store behind the multiply-adds.
template <class T>
HWY_INLINE Vector<T> operand(const Factors<T>& row, std::ptrdiff_t i) {
  const auto product = load(row.first + i) * load(row.second + i);
  store<T>(product, row.product + i);
  return product;
}

/// The dot products of kLefts rows with `rights` rows, kRights at a time. Twelve sums, three left-hand operands and one
/// right-hand one fill AVX2's sixteen registers.
template <int kLefts, int kRights, class T, class Left>
HWY_NOINLINE void dot_blocks(const Left* left_rows, const T* const* right_rows, int rights, int length, T* out,
                             std::ptrdiff_t pitch) {
  std::array<Left, kLefts> left;
  for (int r = 0; r < kLefts; ++r) left[r] = left_rows[r];
  for (const T* const* end = right_rows + rights; right_rows < end; right_rows += kRights, out += kRights) {
    // Named one by one, since a copied array would stay in memory.
    const std::array<const T*, kDotWidth> right{right_rows[0], right_rows[1 % kRights], right_rows[2 % kRights],
                                                right_rows[3 % kRights]};
    std::array<std::array<Vector<T>, kDotWidth>, kLefts> sums;
    for (auto& row : sums) row.fill(splat<T>(0));
    std::ptrdiff_t start = 0;
    do {
      for (int part = 0; part < kGrain<T>; part += kLanes<T>) {
        const std::ptrdiff_t i = start + part;
        std::array<Vector<T>, kLefts> held;
        for (int r = 0; r < kLefts; ++r) held[r] = operand<T>(left[r], i);
        for (int c = 0; c < kRights; ++c) {
          const auto passing = load_once(right[c] + i);
          for (int r = 0; r < kLefts; ++r) sums[r][c] = hn::MulAdd(held[r], passing, sums[r][c]);
        }
      }
    } while ((start += kGrain<T>) < length);
    for (int r = 0; r < kLefts; ++r) add_totals<T>(sums[r], out + r * pitch);
    if constexpr (std::is_same_v<Left, Factors<T>>) break;  // Spares the loop's registers.
  }
}

/// The dot products of up to kDotHeight left-hand rows with the first right-hand ones: all blocks of one width, or
/// just one block if it forms the left-hand rows. Returns how many right-hand rows it took.
template <class T, class Left>
HWY_INLINE int add_first_dots(const Left* left, int lefts, RowList<T> right, int length, T* out, std::ptrdiff_t pitch) {
  static constexpr auto kBlocks = []<int... kShapes>(std::integer_sequence<int, kShapes...>) {
    return std::array{dot_blocks<kShapes / kDotWidth + 1, kShapes % kDotWidth + 1, T, Left>...};
  }
  (std::make_integer_sequence<int, kDotHeight * kDotWidth>());
  const int count = static_cast<int>(right.size());
  const int width = even_share(count, kDotWidth);
  // The fewest blocks that cover the rows have this width or are one narrower.
  const int blocks = (count + kDotWidth - 1) / kDotWidth;
  const int widest = count - blocks * (width - 1);
  const int rights = std::is_same_v<Left, Factors<T>> ? width : width * widest;
  kBlocks[(lefts - 1) * kDotWidth + width - 1](left, right.data(), rights, length, out, pitch);
  return rights;
}

/// out[i * pitch + j] += left[i] . right[j]. It may add zeros to the kDotWidth - 1 entries past the end of a row.
template <class T>
HWY_INLINE void add_dots(RowList<T> left, RowList<T> right, int length, T* out, std::ptrdiff_t pitch) {
  const int lefts = static_cast<int>(left.size());
  for (int i = 0, height = 0; i < lefts; i += height) {
    height = even_share(lefts - i, kDotHeight);
    for (int j = 0; j < right.size();) {
      j += add_first_dots<T>(&left[i], height, right.subspan(j), length, out + i * pitch + j, pitch);
    }
  }
}

}  // namespace evinet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
