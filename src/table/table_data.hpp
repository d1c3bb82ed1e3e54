#pragma once
#include <cmath>
#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "evinet/phrase.hpp"
#include "table/cells.hpp"
#include "table/encoding.hpp"
#include "table/numbers.hpp"

namespace evinet {

inline constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();
/// Stands for a cell that is not of its column's kind, or could mean two values. It is an error only if it is used.
inline constexpr double kUnread = std::numeric_limits<double>::infinity();

struct Column {
  std::string name;
  ColumnKind kind = ColumnKind::number;  ///< That of most of its cells.
  Cells cells;                           ///< May be empty if `values` tell all.
  std::vector<double> values;            ///< Empty for a category.
  Decimal decimal = Decimal::unknown;    ///< A workbook sets it before typing, where a column has stored fractions.
  DateOrder date_order = DateOrder::unknown;
  bool counter = false;   ///< It numbers the rows, and has no name or one such as "id".
  bool verbatim = false;  ///< As in NamedColumn.

  /// Whether one of its cells, read as a level, has no value.
  [[nodiscard]] bool lacks_level(std::string_view cell) const { return verbatim ? cell.empty() : is_missing(cell); }
};

struct TableData {
  std::string source;
  std::string sheet;    ///< For a workbook, the file and the sheet, to start a message.
  Phrase other_sheets;  ///< A remedy to add, if another sheet may have been meant.
  bool from_file = false;
  bool numbered = false;  ///< It has no header, so each column's name is its position.
  std::vector<Column> columns;
  std::vector<std::uint32_t> lines;  ///< One for each row.
  std::vector<std::string> notes;
  std::vector<double> missing_codes;  ///< The numbers among ReadOptions::missing.
  std::multimap<std::string, int> by_folded_name;

  [[nodiscard]] int rows() const { return static_cast<int>(lines.size()); }
  [[nodiscard]] const std::string& whole_place() const { return sheet.empty() ? source : sheet; }
  [[nodiscard]] std::string place(int row) const;
};

/// Throws InputError, starting with `place`, if a table of this shape is past a limit.
void check_table_shape(const std::string& place, std::int64_t rows, std::int64_t columns);

}  // namespace evinet
