#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "evinet/table.hpp"
#include "table/table_data.hpp"

namespace evinet {

/// What ReadOptions, and the file's layout, say of cells.
struct CellStyle {
  Decimal decimal = Decimal::unknown;
  DateOrder date_order = DateOrder::unknown;
  std::vector<std::string> missing;
  std::vector<double> missing_numbers;  ///< Those of `missing` that are numbers: -999 stands for -999.0 too.
  bool semicolons = false;              ///< Then 1.234 may well be a thousand and more.
  bool needs_rows;

  /// Throws InputError if an option has no such value.
  explicit CellStyle(const ReadOptions& options);

  /// `cell`, or nothing if the user named it as missing.
  [[nodiscard]] std::string_view unless_missing(std::string_view cell) const;
};

/// Whether a column that only numbers the rows might have this name, such as "id" or "Run no.".
[[nodiscard]] bool is_named_as_counter(std::string_view name);

/// Makes a table of columns that hold only a name (or none) and either cells or values.
[[nodiscard]] Table finish_table(TableData data, const CellStyle& style);

}  // namespace evinet
