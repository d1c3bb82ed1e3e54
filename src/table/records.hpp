#pragma once
#include <csv.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "evinet/error.hpp"
#include "table/cells.hpp"

namespace evinet {

inline constexpr char kBlanks = ' ';        ///< As a delimiter, any run of spaces and tabs.
inline constexpr char kNoDelimiter = '\0';  ///< The table has one column.

/// The cells of one line, or of several where a quoted cell holds line ends.
struct Record {
  std::int64_t line = 0;    ///< Where it starts.
  Cells cells;              ///< Without quotes and padding.
  int filled = 0;           ///< Cells that are not empty.
  int used = 0;             ///< Cells up to the last that is not empty.
  bool joins_rows = false;  ///< It spans lines, of which the first and the last would each make a row.

  void restart(std::int64_t start) {
    cells.truncate(0);
    line = start;
    filled = used = 0;
    joins_rows = false;
  }
  void add(std::string_view cell) {
    cells.push_back(cell);
    if (cell.empty()) return;
    ++filled;
    used = size();
  }

  [[nodiscard]] int size() const { return cells.size(); }
  /// Empty past the end.
  [[nodiscard]] std::string_view operator[](int index) const { return index < size() ? cells[index] : ""; }
  [[nodiscard]] bool is_comment() const { return (*this)[0].starts_with('#'); }
};

/// A row has a quote for a cell, as people write "same as above".
struct LoneQuoteError : InputError {
  using InputError::InputError;
};

/// Splits lines into records.
class RecordSplitter {
 public:
  RecordSplitter(char delimiter, std::string source);
  ~RecordSplitter();
  RecordSplitter(const RecordSplitter&) = delete;
  RecordSplitter& operator=(const RecordSplitter&) = delete;

  /// The record that this line ends, valid until the next call, or null inside a quoted cell.
  /// Throws InputError at a misplaced quote or a limit.
  [[nodiscard]] const Record* feed(std::string_view text, std::int64_t line);
  /// Throws InputError if a quoted cell is still open.
  void finish() const;

 private:
  /// What a line would be if its quotes were plain text.
  struct Shape {
    int cells = 0;
    bool lone_quote = false;

    /// Other cells may hold the delimiter within their quotes, so more than `width` is no sign of anything.
    [[nodiscard]] bool is_row(int width) const { return width > 0 && cells >= width; }
    [[nodiscard]] bool is_row_with_lone_quote(int width) const { return lone_quote && is_row(width); }
  };

  [[nodiscard]] Shape shape_of(std::string_view text) const;
  void check_quotes(std::string_view last, std::int64_t line);
  const Record* close_record();
  void add_cell(std::string_view cell);
  void split_unquoted(std::string_view text);
  [[noreturn]] void refuse_quote() const;
  [[noreturn]] void refuse_lone_quote() const;

  csv_parser parser_{};
  char delimiter_;
  std::string source_;
  std::string line_text_;
  Record record_;
  std::size_t record_bytes_ = 0;
  int cells_above_ = 0;  ///< In the last record that was not empty.
  Shape first_shape_;    ///< Of an open record.
  bool open_ = false;
};

}  // namespace evinet
