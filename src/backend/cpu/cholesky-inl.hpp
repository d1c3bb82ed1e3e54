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

#include "backend/cpu/vector-inl.hpp"
#include "backend/host/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace evinet::cpu::HWY_NAMESPACE {

/// Left-looking, four columns at a time, on columns stored whole and padded with an identity block. Factorising a
/// row r placed under the matrix turns it into r L^-T, which gives both the forward solve and the inverse.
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
    for (int j = size - 1; j >= 0; --j) {
      auto sum = splat<T>(0);
      // The nearest entries were only just stored, so they are read one by one.
      const int near_end = std::min(round_up(j + 4, kLanes<T>), size);
      for (int i = near_end; i < size; i += kLanes<T>) sum = hn::MulAdd(load(column(j) + i), load(x + i), sum);
      T rest = column(j)[padded_] - total<T>(sum);
      for (int i = near_end - 1; i > j; --i) rest -= column(j)[i] * x[i];
      x[j] = rest * reciprocals_[j];
    }
    std::copy_n(x, size, vector.begin());
    return true;
  }

  bool invert(const Matrix& lower, std::span<const double> ridge, bool with_factor, host::Inverse& inverse) {
    copy_in(lower, ridge);
    if (!factorise(padded_)) return false;

    // X = L^-T is upper triangular, so its rows from i on start at column i.
    T* x = second_.reserve((padded_ + 1) * pitch_);
    std::fill_n(x, (padded_ + 1) * pitch_, T(0));
    T* squares = x + padded_ * pitch_;
    for (int j = 0; j < padded_; j += kPanel) {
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
    for (int j = 0; j < padded_; j += 2) {
      inverse.log_det -= 2 * std::log(static_cast<double>(reciprocals_[j]) * reciprocals_[j + 1]);
    }
    inverse.factor.clear();
    for (int j = 0; with_factor && j < size; ++j) {
      inverse.factor.insert(inverse.factor.end(), x + j * pitch_, x + j * pitch_ + j + 1);
    }
    return true;
  }

 private:
  static constexpr int kPanel = 4;

  [[nodiscard]] T* column(int j) const { return factor_.data() + j * pitch_; }
  static int vector_start(int row) { return row / kLanes<T> * kLanes<T>; }

  void copy_in(const Matrix& lower, std::span<const double> ridge) {
    const int size = lower.rows;
    padded_ = round_up(size, kPanel);
    pitch_ = round_up(padded_ + 1, kLanes<T>);
    if (pitch_ * sizeof(T) % 512 == 0) pitch_ += kLanes<T>;  // Keeps columns out of each other's cache sets.
    std::fill_n(factor_.reserve(padded_ * pitch_), padded_ * pitch_, T(0));
    reciprocals_.resize(padded_);
    for (int j = 0; j < size; ++j) {
      const double* source = lower.column(j).data();
      std::copy(source + j, source + size, column(j) + j);
      column(j)[j] = static_cast<T>(source[j] + ridge[j]);
    }
    for (int j = size; j < padded_; ++j) column(j)[j] = 1;
  }

  bool factorise(int rows) {
    for (int j = 0; j < padded_; j += kPanel) {
      subtract_earlier(column(0), j, vector_start(j), rows, false);
      // The corner's own factor. Entries above the diagonal are left zero: they are never used, but are computed on.
      std::array<std::array<T, kPanel>, kPanel> corner{};
      for (int c = 0; c < kPanel; ++c) {
        for (int r = c; r < kPanel; ++r) {
          T entry = column(j + c)[j + r];
          for (int k = 0; k < c; ++k) entry -= corner[k][r] * corner[k][c];
          if (r == c) {
            if (!(entry > 0) || !std::isfinite(entry)) return false;
            reciprocals_[j + c] = 1 / std::sqrt(entry);
          }
          corner[c][r] = entry * reciprocals_[j + c];
        }
      }
      divide_by_corner(column(0), j, vector_start(j + kPanel), rows, corner);
      for (int c = 0; c < kPanel; ++c) {
        for (int i = vector_start(j); i < j; ++i) column(j + c)[i] = 0;
        std::copy(corner[c].begin(), corner[c].end(), column(j + c) + j);
      }
    }
    return true;
  }

  template <int kVectors>
  HWY_INLINE void subtract_block(T* matrix, int j, int row, int first_column) const {
    std::array<std::array<Vector<T>, kVectors>, kPanel> sums;
    for (int c = 0; c < kPanel; ++c) {
      for (int v = 0; v < kVectors; ++v) sums[c][v] = load(matrix + (j + c) * pitch_ + row + v * kLanes<T>);
    }
    for (int k = first_column; k < j; ++k) {
      std::array<Vector<T>, kVectors> earlier;
      for (int v = 0; v < kVectors; ++v) earlier[v] = load(matrix + k * pitch_ + row + v * kLanes<T>);
      for (int c = 0; c < kPanel; ++c) {
        const auto coefficient = hn::Set(Tag<T>(), column(k)[j + c]);
        for (int v = 0; v < kVectors; ++v) sums[c][v] = hn::NegMulAdd(coefficient, earlier[v], sums[c][v]);
      }
    }
    for (int c = 0; c < kPanel; ++c) {
      for (int v = 0; v < kVectors; ++v) store<T>(sums[c][v], matrix + (j + c) * pitch_ + row + v * kLanes<T>);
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
    for (; row < end; row += kLanes<T>) {
      std::array<Vector<T>, kPanel> done;
      for (int c = 0; c < kPanel; ++c) {
        auto entries = load(matrix + (j + c) * pitch_ + row);
        for (int k = 0; k < c; ++k) entries = hn::NegMulAdd(hn::Set(Tag<T>(), corner[k][c]), done[k], entries);
        done[c] = entries * hn::Set(Tag<T>(), reciprocals_[j + c]);
        store<T>(done[c], matrix + (j + c) * pitch_ + row);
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
