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

/// Left-looking, four columns at a time, on columns stored whole and padded with an identity block. Factorising a
/// row r placed under the matrix turns it into r L^-T, which gives both the forward solve and the inverse. Entries
/// above the diagonal hold anything: vectors compute on them, but they reach no entry below.
template <class T>
class Cholesky {
 public:
  bool solve(const Matrix& lower, std::span<const double> ridge, std::span<double> vector) {
    copy_in(lower, ridge);
    const int size = lower.rows;
    for (int j = 0; j < size; ++j) column(j)[padded_] = static_cast<T>(vector[j]);
    if (!factorise(padded_ + 1)) return false;

    T* x = second_.reserve(pitch_);
    std::fill_n(x, pitch_, T(0));
    for (int j = padded_ - kPanel; j >= 0; j -= kPanel) {
      const int below = j + kPanel;
      std::array<T, kPanel> known{};
      if (below < padded_) {
        const T* solved = x + below;
        const std::array<const T*, kPanel> columns{column(j) + below, column(j + 1) + below, column(j + 2) + below,
                                                   column(j + 3) + below};
        dot_block<1, kPanel, T>(&solved, columns.data(), padded_ - below, known.data(), 0);
      }
      for (int c = kPanel - 1; c >= 0; --c) {
        T rest = column(j + c)[padded_] - known[c];
        for (int r = kPanel - 1; r > c; --r) rest -= column(j + c)[j + r] * known[r];
        known[c] = rest * reciprocals_[j + c];
      }
      std::copy_n(known.begin(), kPanel, x + j);
    }
    std::copy_n(x, size, vector.begin());
    return true;
  }

  bool invert(const Matrix& lower, std::span<const double> ridge, bool with_factor, host::Inverse& inverse) {
    copy_in(lower, ridge);
    if (!factorise(padded_)) return false;

    // X = L^-T is upper triangular, so its rows from i on start at column i.
    T* x = second_.reserve((padded_ + 1) * pitch_);
    T* squares = x + padded_ * pitch_;
    std::fill_n(squares, pitch_, T(0));
    for (int j = 0; j < padded_; j += kPanel) {
      std::fill_n(x + j * pitch_, kPanel * pitch_, T(0));
      for (int c = j; c < j + kPanel; ++c) x[c * pitch_ + c] = 1;
      subtract_earlier(x, j, 0, j, true);
      divide_by_corner(x, j, 0, j + kPanel);
      for (int c = j; c < j + kPanel; ++c) {
        for (int i = 0; i <= c; i += kLanes<T>) {
          const auto entries = load(x + c * pitch_ + i);
          store<T>(hn::MulAdd(entries, entries, load(squares + i)), squares + i);
        }
      }
    }
    const int size = lower.rows;
    inverse.diagonal.assign(squares, squares + size);
    inverse.log_det = 0;
    constexpr int kFactors = 8;  // Pivots whose product cannot leave the range of a double.
    for (int j = 0; j < size; j += kFactors) {
      const auto first = reciprocals_.begin() + j;
      inverse.log_det -=
          2 * std::log(std::accumulate(first, first + std::min(kFactors, size - j), 1.0, std::multiplies<>()));
    }
    inverse.factor.clear();
    for (int j = 0; with_factor && j < size; ++j) {
      inverse.factor.insert(inverse.factor.end(), x + j * pitch_, x + j * pitch_ + j + 1);
    }
    return true;
  }

 private:
  static constexpr int kPanel = 4;
  /// The most vectors of a column that hold rows past the matrix.
  static constexpr int kPastVectors = 2 + (kPanel - 1) / kLanes<T>;

  [[nodiscard]] T* column(int j) const { return factor_.data() + j * pitch_; }
  static int vector_start(int row) { return row / kLanes<T> * kLanes<T>; }

  HWY_INLINE static void convert(const double* from, T* to) {
    if constexpr (sizeof(T) == 4) {
      const hn::Rebind<T, Tag<double>> narrow;
      hn::StoreU(hn::DemoteTo(narrow, load(from)), narrow, to);
    } else {
      store<T>(load(from), to);
    }
  }

  HWY_NOINLINE void copy_in(const Matrix& lower, std::span<const double> ridge) {
    const int size = lower.rows;
    padded_ = round_up(size, kPanel);
    // Room for one more row, and for a vector that starts at the last panel.
    const int rows = round_up(padded_ + std::max(1, kLanes<T> - kPanel), kLanes<T>);
    pitch_ = rows * sizeof(T) % 512 == 0 ? rows + kLanes<T> : rows;  // Keeps columns out of each other's cache sets.
    factor_.reserve(padded_ * pitch_);
    reciprocals_.resize(padded_);
    constexpr int kStep = kLanes<double>;
    for (int j = 0; j < padded_; ++j) {
      T* target = column(j);
      for (int v = 0; v < kPastVectors; ++v) store<T>(splat<T>(0), target + std::max(rows - (v + 1) * kLanes<T>, 0));
      if (j >= size) {
        target[j] = 1;
        continue;
      }
      const double* source = &lower.values[static_cast<std::size_t>(j) * size];
      int end = size;
      for (; end > j && end >= kStep; end -= kStep) convert(source + end - kStep, target + end - kStep);
      for (; end > j; --end) target[end - 1] = static_cast<T>(source[end - 1]);
      target[j] = static_cast<T>(source[j] + ridge[j]);
    }
  }

  HWY_NOINLINE bool factorise(int rows) {
    for (int j = 0; j < padded_; j += kPanel) {
      subtract_earlier(column(0), j, vector_start(j), rows, false);
      // The corner's own factor, first as L D L^T, so that no pivot waits for a square root.
      std::array<std::array<T, kPanel>, kPanel> corner{};
      std::array<T, kPanel> inverse_pivots{};
      for (int c = 0; c < kPanel; ++c) {
        for (int r = c; r < kPanel; ++r) {
          corner[c][r] = column(j + c)[j + r];
          for (int k = 0; k < c; ++k) corner[c][r] -= corner[k][c] * inverse_pivots[k] * corner[k][r];
        }
        inverse_pivots[c] = 1 / corner[c][c];
        if (!(inverse_pivots[c] > 0) || !std::isfinite(inverse_pivots[c])) return false;
      }
      for (int c = 0; c < kPanel; ++c) {
        reciprocals_[j + c] = std::sqrt(inverse_pivots[c]);
        for (int r = c + 1; r < kPanel; ++r) corner[c][r] *= reciprocals_[j + c];
      }
      divide_by_corner(column(0), j, vector_start(j), rows, corner);
    }
    return true;
  }

  template <int kVectors>
  HWY_INLINE void subtract_block(T* matrix, int j, int row, int first_column) const {
    const std::ptrdiff_t pitch = pitch_;
    T* target = matrix + j * pitch + row;
    std::array<std::array<Vector<T>, kVectors>, kPanel> sums;
    for (int c = 0; c < kPanel; ++c) {
      for (int v = 0; v < kVectors; ++v) sums[c][v] = load(target + c * pitch + v * kLanes<T>);
    }
    const T* coefficients = column(first_column) + j;
    for (const T* source = matrix + first_column * pitch + row; source < target; source += pitch) {
      std::array<Vector<T>, kVectors> earlier;
      for (int v = 0; v < kVectors; ++v) earlier[v] = load(source + v * kLanes<T>);
      for (int c = 0; c < kPanel; ++c) {
        const auto coefficient = hn::Set(Tag<T>(), coefficients[c]);
        for (int v = 0; v < kVectors; ++v) sums[c][v] = hn::NegMulAdd(coefficient, earlier[v], sums[c][v]);
      }
      coefficients += pitch;
    }
    for (int c = 0; c < kPanel; ++c) {
      for (int v = 0; v < kVectors; ++v) store<T>(sums[c][v], target + c * pitch + v * kLanes<T>);
    }
  }

  /// For the panel's columns c: matrix[:, c] -= the sum over k < j of matrix[:, k] L[c][k].
  HWY_NOINLINE void subtract_earlier(T* matrix, int j, int row, int end, bool upper_triangular) const {
    for (; row + 2 * kLanes<T> < end; row += 3 * kLanes<T>)
      subtract_block<3>(matrix, j, row, upper_triangular ? row : 0);
    if (row + kLanes<T> < end) {
      subtract_block<2>(matrix, j, row, upper_triangular ? row : 0);
    } else if (row < end) {
      subtract_block<1>(matrix, j, row, upper_triangular ? row : 0);
    }
  }

  /// Multiplies the panel's rows by the inverse transpose of the corner, whose columns are given.
  template <class Columns>
  HWY_INLINE void divide_by_corner(T* matrix, int j, int row, int end, const Columns& corner) const {
    // Copies, since the compiler must assume that a vector store changes any memory.
    const std::ptrdiff_t pitch = pitch_;
    std::array<std::array<Vector<T>, kPanel>, kPanel> factors;
    for (int c = 0; c < kPanel; ++c) {
      for (int k = 0; k <= c; ++k) factors[k][c] = hn::Set(Tag<T>(), k == c ? reciprocals_[j + c] : corner[k][c]);
    }
    for (; row < end; row += kLanes<T>) {
      std::array<Vector<T>, kPanel> done;
      for (int c = 0; c < kPanel; ++c) {
        auto entries = load(matrix + (j + c) * pitch + row);
        for (int k = 0; k < c; ++k) entries = hn::NegMulAdd(factors[k][c], done[k], entries);
        done[c] = entries * factors[c][c];
        store<T>(done[c], matrix + (j + c) * pitch + row);
      }
    }
  }

  HWY_INLINE void divide_by_corner(T* matrix, int j, int row, int end) const {
    divide_by_corner(matrix, j, row, end,
                     std::array{column(j) + j, column(j + 1) + j, column(j + 2) + j, column(j + 3) + j});
  }

  int padded_ = 0;
  std::ptrdiff_t pitch_ = 0;
  Scratch<T> factor_;
  Scratch<T> second_;
  std::vector<T> reciprocals_;  // Of L's diagonal.
};

}  // namespace evinet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
