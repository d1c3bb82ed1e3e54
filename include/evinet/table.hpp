#pragma once
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace evinet {

/// How to read a table. What is left unset is taken as the table shows it; if the table could mean two things, the
/// error names the option that settles it. Each has the same name on the command line (`--date-order`).
struct ReadOptions {
  std::string encoding = "UTF-8";         ///< Any that iconv knows, such as "windows-1252", "latin-1" or "UTF-16".
  std::optional<std::string> delimiter;   ///< One character, "tab" or "space" (any run of blanks).
  std::optional<std::string> decimal;     ///< "." or ",". The other then marks thousands.
  std::optional<bool> header;             ///< Whether the first row names the columns. If not they are "1", "2", ...
  std::optional<int> skip;                ///< Lines to pass over before the header or first row.
  std::optional<std::string> date_order;  ///< "dmy", "mdy" or "ymd", for dates such as 01/02/03.
  std::vector<std::string> missing;       ///< Cells that mean "no value", besides the empty one, NA and the like.
  std::optional<std::string> sheet;       ///< Of a workbook. Unless given, the first that is shown and not empty.
  bool needs_rows = true;  ///< Whether a header alone is an error. Of the commands, only suggest takes one.
};

/// A column for a table made in memory. NaN is a missing number. Text is typed as the cells of a file are, so it may
/// hold numbers, dates or categories; "" is missing.
struct NamedColumn {
  std::string name;
  std::variant<std::vector<double>, std::vector<std::string>> values;
  /// The texts are the levels of a category, letter for letter: none is trimmed or taken for another, and only "" is
  /// missing.
  bool verbatim = false;
};

struct TableData;

/// Named, typed columns of equal length. It never changes, and copies share their data.
class Table {
 public:
  /// `source` names the table in messages. Throws InputError if the columns differ in length or pass a limit.
  explicit Table(std::vector<NamedColumn> columns, std::string source = "table", const ReadOptions& options = {});
  explicit Table(std::shared_ptr<const TableData> data);

  [[nodiscard]] int rows() const;
  [[nodiscard]] int columns() const;
  [[nodiscard]] const std::string& source() const;
  [[nodiscard]] const std::string& name(int column) const;

  /// The column of that name, despite letter case, outer spaces and Unicode form; an exact match comes first.
  /// Throws InputError if several match equally.
  [[nodiscard]] std::optional<int> find(std::string_view name) const;
  /// As find, but an unknown name is an InputError that suggests the nearest.
  [[nodiscard]] int column(std::string_view name) const;

  /// A cell as it was spelled, without quotes or padding. In a table of millions of cells, a measurement comes back
  /// as the shortest text of the same value.
  [[nodiscard]] std::string text(int row, int column) const;
  /// A column's values, NaN where missing: dates in days since 1970-01-01, times in seconds. Valid while any copy of
  /// the table lives. Throws InputError, naming the cell, if one is not a number.
  [[nodiscard]] std::span<const double> numbers(int column) const;

  /// The line of the file, or the row of the sheet, on which a row starts, from 1. In memory, the row's number, from 1.
  [[nodiscard]] std::int64_t line(int row) const;
  /// Where a row is, for a message: "mixes.csv, line 14", or "table, row 13".
  [[nodiscard]] std::string place(int row) const;
  /// Sentences on what reading passed over, such as title lines or a row of totals. Show them to the user.
  [[nodiscard]] const std::vector<std::string>& notes() const;

  /// The given rows in the given order. They keep their lines, and the columns their types.
  [[nodiscard]] Table select_rows(std::span<const int> rows) const;

  [[nodiscard]] const TableData& data() const { return *data_; }  ///< For the library's own use.

 private:
  std::shared_ptr<const TableData> data_;
};

/// Reads delimited text or an .xlsx workbook, gzipped or not, from a file, or from standard input if `path` is "-".
/// Throws InputError if the file cannot be read, is not a table, is ambiguous or passes a limit.
[[nodiscard]] Table read_table(const std::string& path, const ReadOptions& options = {});

/// As read_table, from the bytes of a file. `source` names the table in messages.
[[nodiscard]] Table parse_table(std::string_view text, const ReadOptions& options = {},
                                const std::string& source = "table");

}  // namespace evinet
