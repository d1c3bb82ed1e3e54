#pragma once
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "table/cells.hpp"
#include "table/records.hpp"
#include "table/workbook/cell_text.hpp"
#include "table/workbook/package.hpp"

namespace evinet {

/// What a workbook's sheets have in common.
struct SheetContext {
  Cells strings;
  std::vector<NumberFormat> formats;  ///< For each style.
  bool from_1904 = false;
  bool recalculates = false;  ///< It asks for its formulas to be worked out when it is opened.
  char decimal_mark = '.';    ///< For numbers, so that they agree with text that is to be read as numbers.
};

/// A sheet's cells as text.
struct Sheet {
  struct Row {
    std::int64_t line = 0;
    int cells = 0;  ///< Up to the last that is not empty.
  };

  std::string place;      ///< The file and the sheet, to start a message.
  std::vector<Row> rows;  ///< Those that are not empty.
  Cells cells;            ///< Row after row.
  int width = 0;
  std::vector<bool> has_fractions;             ///< For each column: whether a number in it has a decimal mark.
  std::map<std::int64_t, std::string> merges;  ///< By its top line, a range that is merged over several rows.
  std::string others;                          ///< The names of the sheets that might have been meant instead, if any.

  /// Calls `visit` for each row in turn, empty ones too, as a record of full width, until it returns false.
  void for_each_record(const std::function<bool(const Record&)>& visit) const;
};

/// Throws InputError for damage, for a formula without its value, and at a limit.
[[nodiscard]] Sheet read_sheet(Package& package, const std::string& part, const SheetContext& context,
                               std::string place);

/// Whether an element holds a piece of a string, and not a guide to how it is spoken.
[[nodiscard]] inline bool is_text_run(std::string_view name, std::string_view parent) {
  return name == "t" && parent != "rPh";
}

}  // namespace evinet
