#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "table/sample.hpp"

namespace evinet {

/// Of a record's cells in columns that hold values, apart from those that are missing.
struct Tally {
  int values = 0;
  int words = 0;
};

/// The columns that hold numbers, dates or times. A word in one is the chief sign that a record is not a row.
class ValueColumns {
 public:
  ValueColumns() = default;
  /// `missing` are the user's words for no value.
  ValueColumns(const Sample& sample, std::vector<std::string> missing);

  [[nodiscard]] bool holds_values(int column) const { return holds_values_[column]; }
  /// Cell `column + shift` is taken to lie in `column`.
  [[nodiscard]] Tally tally(const Record& record, int shift = 0) const;

 private:
  void add(std::string_view cell, Tally& tally) const;

  std::vector<std::string> missing_;
  std::vector<bool> holds_values_;
};

}  // namespace evinet
