#pragma once
#include <string>
#include <vector>

// Writes an .xlsx workbook.
namespace evinet::xlsx {

/// Excel's limits.
constexpr int kMostColumns = 16384;
constexpr std::size_t kLongestFormula = 8192;

/// How a column shows its numbers, and reads what is typed into it.
enum class Style { number, text, date, time, working };

struct Cell {
  enum class Kind { text, number, formula };
  Kind kind = Kind::text;
  std::string content;  ///< A formula lacks its equals sign.
};

struct Column {
  std::string heading;  ///< Row 1.
  Style style = Style::number;
  std::vector<Cell> cells;  ///< From row 2 down.
  std::string choices;      ///< A range that its cells offer as a list, or empty.
};

struct Sheet {
  std::string name;
  std::vector<Column> columns;
};

/// "A" for 0, "AA" for 26.
[[nodiscard]] std::string column_letters(int index);

/// The file's bytes. Its formulas are calculated when it is opened. Throws InputError for a text that no cell can hold.
[[nodiscard]] std::string workbook(const std::vector<Sheet>& sheets);

}  // namespace evinet::xlsx
