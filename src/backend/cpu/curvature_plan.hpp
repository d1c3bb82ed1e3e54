#pragma once
#include <cstdint>
#include <vector>

#include "backend/cpu/plan.hpp"

// The entry of J^T J for the weights from source f to unit u and from source g to unit v is a sum over data rows of
//
//   m_uv s_f s_g,   where m_uv = the sum over the roots of the output curvature of delta_u delta_v.
//
// Each such sum is one dot product, of m_uv with (s_f s_g) or of (m_uv s_f) with s_g, and J is never formed. Among
// units with the same sources the order within each pair does not matter, which halves the work of a triangle. And
// since the roots are summed first, more outputs add no dot products.
namespace evinet::cpu {

/// Two rows to multiply. Rows are numbered: the units' values and the constant 1, as in a Plan; the units' deltas;
/// and a block's prepared products. The constant comes second; if `second` is a delta, both are.
struct RowProduct {
  int first;
  int second;
};

/// The dot products of all left-hand rows with all right-hand ones.
struct CurvatureBlock {
  std::vector<RowProduct> prepared;  ///< Formed first, and kept.
  std::vector<RowProduct> left;
  std::vector<int> right;
  /// If not 0, left-hand row i needs only the right-hand rows from i / lefts_per_skip on.
  int lefts_per_skip = 0;
  int first_sum = 0;

  [[nodiscard]] int pitch() const { return static_cast<int>(right.size()) + kDotWidth - 1; }
  [[nodiscard]] int place(int left_row, int right_row) const { return first_sum + left_row * pitch() + right_row; }
};

struct CurvaturePlan {
  CurvaturePlan() = default;
  explicit CurvaturePlan(const Plan& plan);

  [[nodiscard]] static int delta_row(int units, int unit) { return units + 1 + unit; }
  [[nodiscard]] static int prepared_row(int units, int index) { return 2 * units + 1 + index; }

  std::vector<CurvatureBlock> blocks;
  int sums = 0;
  int most_prepared = 0;
  /// Where among the sums each entry of the lower triangle lies, column after column in the flat order of weights.
  std::vector<std::int32_t> places;
};

}  // namespace evinet::cpu
