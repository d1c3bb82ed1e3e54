#pragma once
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "run/training_set.hpp"
#include "table/encoding.hpp"

namespace evinet {

/// Which rows of a table are trained on, in what order, and how they are encoded.
struct TrainingRows {
  Table table;
  Encoding encoding;
  std::vector<int> rows;
  std::vector<int> copies;  ///< How often each of `rows` occurs in the table. Empty: once each.

  /// Each standardised target's noise precision relative to the others; their product is 1. Empty: all alike.
  std::vector<double> target_precisions;

  [[nodiscard]] int size() const { return static_cast<int>(rows.size()); }

  /// The first `count` rows, or all, encoded.
  [[nodiscard]] TrainingSet encoded(int count = std::numeric_limits<int>::max()) const;

  /// Keeps one of each set of identical rows. Copies are not fresh evidence, and would let a network
  /// pass for exact by interpolating. A truth table that is merely repeated stays whole: it is exact.
  void merge_copies();
  void shuffle(std::uint64_t seed);
  void swap_places(int first, int second);
  /// Standardises the targets anew on the rows that are left.
  void remove_first(int count);
};

}  // namespace evinet
