#pragma once
#include <cstdint>
#include <string>
#include <vector>

#include "evinet/table.hpp"
#include "table/sample.hpp"
#include "table/value_columns.hpp"

namespace evinet {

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
