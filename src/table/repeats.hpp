#pragma once
#include <span>
#include <vector>

#include "table/encoding.hpp"

namespace evinet {

/// Rows that are not independent of each other.
struct Repeats {
  /// For each row, the place of the first that it is a copy of, or its own. Copies are not fresh evidence, and would
  /// let a network pass for exact by interpolating. Empty if there are none, or if chance explains them.
  std::vector<int> originals;
  /// For each row, its group: its level of the group column, or a number past the levels if it has none. Without that
  /// column, rows with the same inputs are a group if there are many such: readings of one specimen. Else empty.
  std::vector<int> groups;
  /// Whether the same inputs often give different targets.
  bool targets_differ = false;
};

[[nodiscard]] Repeats find_repeats(const Encoding& encoding, const Table& table, std::span<const int> rows);

/// For each row, the place of the first with its inputs.
[[nodiscard]] std::vector<int> first_with_same_inputs(const Encoding& encoding, const Table& table,
                                                      std::span<const int> rows);

}  // namespace evinet
