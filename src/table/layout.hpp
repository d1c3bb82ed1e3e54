#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "evinet/table.hpp"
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

/// Where a file's rows start and what its columns are called.
struct Layout {
  bool has_header = false;
  std::vector<std::string> names;  ///< One for each column; empty where it has none.
  int least_cells = 1;             ///< A row that fills so many may omit the trailing delimiters.
  std::int64_t first_data_line = 1;
  ValueColumns value_columns;
  std::vector<std::string> notes;
};

/// Finds the header, if any, among titles, remarks and units. Throws InputError if that cannot be told.
[[nodiscard]] Layout find_layout(const std::string& source, const Sample& sample, const ReadOptions& options);

}  // namespace evinet
