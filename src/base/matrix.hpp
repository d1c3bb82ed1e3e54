#pragma once
#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace evinet {

/// A dense matrix of doubles, stored column after column.
struct Matrix {
  int rows = 0;
  int cols = 0;
  std::vector<double> values;

  Matrix() = default;
  Matrix(int row_count, int col_count, double fill = 0)
      : rows(row_count), cols(col_count), values(static_cast<std::size_t>(row_count) * col_count, fill) {}

  [[nodiscard]] double& operator()(int row, int col) { return values[start(col) + row]; }
  [[nodiscard]] double operator()(int row, int col) const { return values[start(col) + row]; }
  [[nodiscard]] std::span<double> column(int col) { return std::span(values).subspan(start(col), rows); }
  [[nodiscard]] std::span<const double> column(int col) const { return std::span(values).subspan(start(col), rows); }
  [[nodiscard]] bool empty() const { return values.empty(); }
  bool operator==(const Matrix&) const = default;

 private:
  [[nodiscard]] std::size_t start(int col) const { return static_cast<std::size_t>(col) * rows; }
};

/// The given rows of `matrix`, in the given order.
[[nodiscard]] inline Matrix select_rows(const Matrix& matrix, std::span<const int> rows) {
  Matrix result(static_cast<int>(rows.size()), matrix.cols);
  for (int col = 0; col < matrix.cols; ++col) {
    for (int row = 0; row < result.rows; ++row) result(row, col) = matrix(rows[row], col);
  }
  return result;
}

[[nodiscard]] inline Matrix first_rows(const Matrix& matrix, int count) {
  Matrix result(count, matrix.cols);
  for (int col = 0; col < matrix.cols; ++col)
    std::ranges::copy(matrix.column(col).first(count), result.column(col).begin());
  return result;
}

[[nodiscard]] inline Matrix first_columns(const Matrix& matrix, int count) {
  Matrix result(matrix.rows, count);
  std::copy_n(matrix.values.begin(), result.values.size(), result.values.begin());
  return result;
}

[[nodiscard]] inline Matrix transposed(const Matrix& matrix) {
  Matrix result(matrix.cols, matrix.rows);
  for (int i = 0; i < matrix.rows; ++i) {
    for (int j = 0; j < matrix.cols; ++j) result(j, i) = matrix(i, j);
  }
  return result;
}

/// Copies `part` into the rows of `whole` from `first` on.
inline void put_rows(const Matrix& part, int first, Matrix& whole) {
  for (int col = 0; col < part.cols; ++col) std::ranges::copy(part.column(col), whole.column(col).begin() + first);
}

/// How many rows of so many columns to work on at a time.
[[nodiscard]] inline int rows_at_once(int columns) {
  constexpr int kMostRows = 16'384;
  constexpr int kMostCells = 4'000'000;
  return std::clamp(kMostCells / std::max(columns, 1), 1, kMostRows);
}

/// The numbers below `rows`, in lists of that length.
[[nodiscard]] inline std::vector<std::vector<int>> row_chunks(int rows, int columns) {
  std::vector<std::vector<int>> chunks;
  for (int row = 0, size = rows_at_once(columns); row < rows; ++row) {
    if (row % size == 0) chunks.emplace_back();
    chunks.back().push_back(row);
  }
  return chunks;
}

/// Where entry (row, col), col <= row, lies in a lower triangle packed row after row.
[[nodiscard]] constexpr std::size_t packed_index(int row, int col) {
  return static_cast<std::size_t>(row) * (row + 1) / 2 + col;
}

}  // namespace evinet
