#pragma once
#include <algorithm>
#include <cmath>
#include <vector>

#include "evinet/error.hpp"
#include "model/model_data.hpp"
#include "table/limits.hpp"

// The parts of check_model. Each check throws InputError, with the fault as a phrase.
namespace evinet::checks {

inline void require(bool holds, const char* fault) {
  if (!holds) throw InputError(std::string(fault) + ".");
}

inline bool is_positive(double value) { return std::isfinite(value) && value > 0; }
inline bool is_not_negative(double value) { return std::isfinite(value) && value >= 0; }
inline bool is_in_range(double value) { return std::fabs(value) <= 2 * kMaxMagnitude; }
inline bool is_index(int index, std::size_t end) { return index >= 0 && index < end; }

inline bool all_finite(const std::vector<double>& values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

/// Whether it has as many entries as its sizes say, and all in range.
inline bool is_whole(const Matrix& matrix) {
  return matrix.rows >= 0 && matrix.cols >= 0 &&
         matrix.values.size() == static_cast<std::size_t>(matrix.rows) * matrix.cols &&
         std::ranges::all_of(matrix.values, is_in_range);
}

/// The committee's rows, its members' kernels and its local terms. `encoding` must have been checked.
void check_stored_rows(const Committee& committee, const Encoding& encoding);
/// Of a member that has them.
void check_draws(const Member& member, const Encoding& encoding);

}  // namespace evinet::checks
