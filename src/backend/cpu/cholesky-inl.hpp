// A SIMD Cholesky factorisation, for matrices too small for a general library to reach its speed.
#if defined(EVINET_CPU_CHOLESKY_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EVINET_CPU_CHOLESKY_INL
#undef EVINET_CPU_CHOLESKY_INL
#else
#define EVINET_CPU_CHOLESKY_INL
#endif

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "backend/cpu/products-inl.hpp"
#include "backend/host/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace evinet::cpu::HWY_NAMESPACE {

/// The matrix is padded with an identity block and cut into strips of rows, each stored column after column. A strip
/// stays in the level 1 cache while it is factorised from left to right, a panel of four columns at a time. Doing
/// that to any row r turns it into r L^-T, which gives both the forward solve and the inverse. Entries above the
/// diagonal hold anything: vectors compute on them, but they reach no entry below.
template <class T>
class Cholesky {
 public:
  bool solve(const Matrix& lower, std::span<const double> ridge, std::span<double> vector) {
    if (!factorise(lower, ridge, vector)) return false;
    // The factor's extra row is y = L^-1 vector. With -1 as the extra unknown, the others solve L^T x - y = 0.
    const int size = lower.rows;
    T* x = second_.reserve(padded_ + kStrip);
    std::fill_n(x, padded_ + kStrip, T(0));
    for (int j = padded_ - kPanel; j >= 0; j -= kPanel) {
      std::array<T, kPanel> panel = dots_below(j, x);
      const T* corner = entry(j, j);
      for (int c = kPanel - 1; c >= 0; --c) {
        for (int r = kPanel - 1; r > c; --r) panel[c] += corner[c * kStrip + r] * panel[r];
        panel[c] = j + c == size ? -1 : -panel[c] * reciprocals_[j + c];
      }
      std::copy_n(panel.begin(), kPanel, x + j);
    }
    std::copy_n(x, size, vector.begin());
    return true;
  }

  bool invert(const Matrix& lower, std::span<const double> ridge, bool with_factor, host::Inverse& inverse) {
    if (!factorise(lower, ridge, {})) return false;
    const int size = lower.rows;
    inverse.log_det = 0;
    constexpr int kFactors = 8;  // Pivots whose product cannot leave the range of a double.
    for (int j = 0; j < size; j += kFactors) {
      const auto first = reciprocals_.begin() + j;
      inverse.log_det -=
          2 * std::log(std::accumulate(first, first + std::min(kFactors, size - j), 1.0, std::multiplies<>()));
    }

    // X = L^-T, a strip at a time. It is upper triangular, so a strip's columns start at its first row.
    inverse.diagonal.resize(size);
    inverse.factor.resize(with_factor ? packed_index(size, 0) : 0);
    T* x = second_.reserve(std::size_t{kStrip} * padded_);
    for (int top = 0; top < size; top += kStrip) {
      const int rows = std::min(kStrip, size - top);
      std::fill(x + top * kStrip, x + padded_ * kStrip, T(0));
      for (int row = 0; row < rows; ++row) x[(top + row) * kStrip + row] = 1;
      for (int j = top; j < padded_; j += kPanel)
        eliminate<false>(vectors(std::min(rows, j + kPanel - top)), x, top, j);
      std::array<T, kStrip> squares;
      sum_squares(x + top * kStrip, size - top, squares.data());
      std::copy_n(squares.begin(), rows, inverse.diagonal.begin() + top);
      for (int j = top; with_factor && j < size; ++j) {
        std::copy_n(x + j * kStrip, std::min(rows, j + 1 - top), &inverse.factor[packed_index(j, top)]);
      }
    }
    return true;
  }

 private:
  static constexpr int kPanel = 4;
  /// Vectors in a strip. Three by four sums and their operands fill AVX2's sixteen registers.
  static constexpr int kVectors = kLanes<T> >= kPanel ? 3 : kPanel / kLanes<T>;
  static constexpr int kStrip = kVectors * kLanes<T>;

  static int vectors(int rows) { return (rows + kLanes<T> - 1) / kLanes<T>; }

  /// Each strip has columns as far as its diagonal reaches.
  static std::size_t strip_start(unsigned row) {
    const std::size_t strip = row / kStrip;
    return strip * (strip + 1) / 2 * kStrip * kStrip;
  }
  [[nodiscard]] T* entry(unsigned row, int col) const {
    return factor_.data() + strip_start(row) + col * kStrip + row % kStrip;
  }

  /// `extra`, unless it is empty, becomes one more row.
  HWY_NOINLINE bool factorise(const Matrix& lower, std::span<const double> ridge, std::span<const double> extra) {
    padded_ = round_up(lower.rows + (extra.empty() ? 0 : 1), kPanel);
    factor_.reserve(strip_start(padded_ + kStrip));
    reciprocals_.resize(padded_);
    for (int top = 0; top < padded_; top += kStrip) {
      copy_in(lower, ridge, extra, top);
      T* strip = entry(top, 0);
      const int rows = std::min(kStrip, padded_ - top);
      for (int j = 0; j < top; j += kPanel) eliminate<false>(vectors(rows), strip, 0, j);
      for (int j = top; j < top + rows; j += kPanel) {
        const int above = (j - top) / kLanes<T>;
        if (!eliminate<true>(vectors(rows) - above, strip + above * kLanes<T>, 0, j)) return false;
      }
    }
    return true;
  }

  HWY_INLINE static void convert(const double* from, T* to) {
    if constexpr (sizeof(T) == 4) {
      const hn::Rebind<T, Tag<double>> narrow;
      hn::StoreU(hn::DemoteTo(narrow, load(from)), narrow, to);
    } else {
      store<T>(load(from), to);
    }
  }

  HWY_NOINLINE void copy_in(const Matrix& lower, std::span<const double> ridge, std::span<const double> extra,
                            int top) {
    const int size = lower.rows;
    const int rows = std::clamp(size - top, 0, kStrip);
    const int bottom = std::min(top + kStrip, padded_);
    T* strip = entry(top, 0);
    if (rows < kStrip) std::fill_n(strip, bottom * kStrip, T(0));
    constexpr int kStep = kLanes<double>;
    for (int j = 0; j < std::min(bottom, size); ++j) {
      const double* source = lower.column(j).data() + std::min(top, size);
      T* target = strip + j * kStrip;
      if (rows == kStrip) {
        for (int i = 0; i < kStrip; i += kStep) convert(source + i, target + i);
      } else if (rows >= kStep) {
        for (int i = 0; i < kStrip; i += kStep)
          convert(source + std::min(i, rows - kStep), target + std::min(i, rows - kStep));
      } else {
        for (int i = 0; i < kStep; ++i) {
          if (i < rows) target[i] = static_cast<T>(source[i]);
        }
      }
    }
    for (int j = top; j < bottom; ++j)
      strip[j * kStrip + j - top] = j < size ? static_cast<T>(lower(j, j) + ridge[j]) : 1;
    if (extra.empty() || size < top || size >= bottom) return;
    for (int j = 0; j < size; ++j) strip[j * kStrip + rows] = static_cast<T>(extra[j]);
    strip[size * kStrip + rows] = T(1e30);  // Its own pivot is not wanted, but must be positive.
  }

  /// The reciprocals of the diagonal of the factor of the corner at (j, j), and the entries below that diagonal. It
  /// goes by way of L D L^T, so that no pivot waits for a square root.
  HWY_INLINE bool factorise_corner(int j, std::array<std::array<T, kPanel>, kPanel>& corner) {
    const T* source = entry(j, j);
    std::array<T, kPanel> inverses;
    for (int c = 0; c < kPanel; ++c) {
      for (int r = c; r < kPanel; ++r) {
        corner[c][r] = source[c * kStrip + r];
        for (int k = 0; k < c; ++k) corner[c][r] -= corner[k][c] * corner[k][r] * inverses[k];
      }
      inverses[c] = 1 / corner[c][c];
      if (!(inverses[c] > 0) || !std::isfinite(inverses[c])) return false;
    }
    for (int c = 0; c < kPanel; ++c) {
      reciprocals_[j + c] = corner[c][c] = std::sqrt(inverses[c]);
      for (int r = c + 1; r < kPanel; ++r) corner[c][r] *= corner[c][c];
    }
    return true;
  }

  /// Finishes the panel at column j in kCount vectors of rows, whose columns before `first` are zero. If kDiagonal,
  /// they hold the panel's corner, which is yet to be factorised.
  template <bool kDiagonal, int kCount>
  HWY_NOINLINE bool eliminate_vectors(T* rows, int first, int j) {
    T* target = rows + j * kStrip;
    std::array<std::array<Vector<T>, kCount>, kPanel> sums;
    for (int c = 0; c < kPanel; ++c) {
      for (int v = 0; v < kCount; ++v) sums[c][v] = load(target + c * kStrip + v * kLanes<T>);
    }
    const T* coefficients = entry(j, first);
    const T* source = rows + first * kStrip;
    const std::size_t columns = static_cast<std::size_t>(j - first) / kPanel * kPanel;
    HWY_UNROLL(4)
    for (std::size_t k = 0; k < columns; ++k, source += kStrip, coefficients += kStrip) {
      std::array<Vector<T>, kCount> earlier;
      for (int v = 0; v < kCount; ++v) earlier[v] = load_once(source + v * kLanes<T>);
      for (int c = 0; c < kPanel; ++c) {
        const auto coefficient = hn::Set(Tag<T>(), coefficients[c]);
        for (int v = 0; v < kCount; ++v) sums[c][v] = hn::NegMulAdd(coefficient, earlier[v], sums[c][v]);
      }
    }

    std::array<std::array<T, kPanel>, kPanel> corner;
    if constexpr (kDiagonal) {
      for (int c = 0; c < kPanel; ++c) {
        for (int v = 0; v < kCount; ++v) store<T>(sums[c][v], target + c * kStrip + v * kLanes<T>);
      }
      if (!factorise_corner(j, corner)) return false;
    }
    const T* reciprocals = &reciprocals_[j];
    for (int c = 0; c < kPanel; ++c) {
      for (int k = 0; k < c; ++k) {
        const auto coefficient = hn::Set(Tag<T>(), kDiagonal ? corner[k][c] : coefficients[k * kStrip + c]);
        for (int v = 0; v < kCount; ++v) sums[c][v] = hn::NegMulAdd(coefficient, sums[k][v], sums[c][v]);
      }
      const auto scale = hn::Set(Tag<T>(), kDiagonal ? corner[c][c] : reciprocals[c]);
      for (int v = 0; v < kCount; ++v) {
        sums[c][v] *= scale;
        store<T>(sums[c][v], target + c * kStrip + v * kLanes<T>);
      }
    }
    return true;
  }

  template <bool kDiagonal>
  HWY_INLINE bool eliminate(int count, T* rows, int first, int j) {
    if constexpr (kVectors == 3) {
      if (count == 1) return eliminate_vectors<kDiagonal, 1>(rows, first, j);
      if (count == 2) return eliminate_vectors<kDiagonal, 2>(rows, first, j);
    }
    return eliminate_vectors<kDiagonal, kVectors>(rows, first, j);
  }

  /// For each column of the panel at j, its entries below the corner dotted with x.
  HWY_INLINE std::array<T, kPanel> dots_below(int j, const T* x) const {
    std::array<Vector<T>, kPanel> sums;
    sums.fill(splat<T>(0));
    const int below = j + kPanel;
    // From the bottom up, since the nearest unknowns were only just found.
    for (int row = (vectors(padded_) - 1) * kLanes<T>; below < row + kLanes<T>; row -= kLanes<T>) {
      const T* entries = entry(row, j);
      const auto unwanted = hn::FirstN(Tag<T>(), std::max(below - row, 0));
      for (int c = 0; c < kPanel; ++c) {
        sums[c] = hn::MulAdd(hn::IfThenZeroElse(unwanted, load(entries + c * kStrip)), load(x + row), sums[c]);
      }
    }
    std::array<T, kPanel> dots{};
    add_totals<T>(sums, dots.data());
    return dots;
  }

  HWY_INLINE static void sum_squares(const T* strip, int columns, T* out) {
    std::array<Vector<T>, kVectors> sums;
    sums.fill(splat<T>(0));
    for (int j = 0; j < columns; ++j, strip += kStrip) {
      for (int v = 0; v < kVectors; ++v)
        sums[v] = hn::MulAdd(load(strip + v * kLanes<T>), load(strip + v * kLanes<T>), sums[v]);
    }
    for (int v = 0; v < kVectors; ++v) store<T>(sums[v], out + v * kLanes<T>);
  }

  int padded_ = 0;
  Scratch<T> factor_;
  Scratch<T> second_;
  std::vector<T> reciprocals_;  // Of L's diagonal.
};

}  // namespace evinet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
