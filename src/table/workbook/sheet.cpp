#include "table/workbook/sheet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/parse.hpp"
#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "table/limits.hpp"
#include "table/table_data.hpp"

namespace evinet {
namespace {

constexpr std::string_view kDigitCharacters = "0123456789";

/// "A" for column 0.
std::string column_letters(int column) {
  return (column < 26 ? "" : column_letters(column / 26 - 1)) + static_cast<char>('A' + column % 26);
}

/// The column of a cell such as "AB12", from 0, or -1.
int column_of(std::string_view cell) {
  const std::string_view letters = cell.substr(0, cell.find_first_of(kDigitCharacters));
  int number = 0;
  for (const char letter : letters) {
    if (letter < 'A' || letter > 'Z' || letters.size() > 4) return -1;
    number = 26 * number + letter - 'A' + 1;
  }
  return number - 1;
}

/// The row of a cell such as "AB12", or 0.
int row_of(std::string_view cell) {
  return parse_exactly<int>(cell.substr(std::min(cell.find_first_of(kDigitCharacters), cell.size()))).value_or(0);
}

class SheetReader {
 public:
  SheetReader(const SheetContext& context, std::string place) : context_(context), sheet_{.place = std::move(place)} {}

  void start(const XmlTag& tag) {
    if (tag.is("row", "c")) {
      const int column = tag["r"].empty() ? column_ + 1 : column_of(tag["r"]);
      if (column <= column_) refuse_workbook(sheet_.place, fmt::format("the cells of row {} are out of order", line_));
      if (column >= kMaxColumns) check_table_shape(line_place(sheet_.place, line_), 0, column + 1);
      column_ = column;
      cell_ = {.type = std::string(tag["t"]), .style = parse_exactly<std::size_t>(tag["s"]).value_or(0)};
    } else if (tag.is("sheetData", "row")) {
      const std::int64_t line = tag["r"].empty() ? line_ + 1 : parse_exactly<int>(tag["r"]).value_or(0);
      if (line <= line_) refuse_workbook(sheet_.place, fmt::format("the rows after row {} are out of order", line_));
      check_table_lines(sheet_.place, line);
      line_ = line;
      column_ = -1;
    } else if (tag.is("mergeCells", "mergeCell")) {
      const std::string_view range = tag["ref"];
      const int top = row_of(range.substr(0, range.find(':')));
      const int bottom = row_of(range.substr(range.find(':') + 1));
      if (bottom > top && has_row(top)) sheet_.merges.emplace(top, printable(range));
    }
  }

  void end(std::string_view name, std::string_view parent, std::string_view text) {
    if (name == "v" || is_text_run(name, parent)) {
      append_stored_text(text, cell_.stored);
      check_line_bytes(sheet_.place, line_, cell_.stored.size());
    } else if (name == "f" && parent == "c") {
      cell_.has_formula = true;
    } else if (name == "c" && parent == "row") {
      if (line_ == 0) refuse_workbook(sheet_.place, "a cell lies outside the rows");
      if (cell_.has_formula) check_formula();
      add_cell(trimmed(cell_text()));
    }
  }

  Sheet finish() && {
    // Some programs that cannot work out a formula store 0 for it.
    if (context_.recalculates && !zero_formula_.empty() && !other_formula_) refuse_formula(zero_formula_);
    return std::move(sheet_);
  }

 private:
  struct Cell {
    std::string type;
    std::size_t style = 0;
    std::string stored;
    bool has_formula = false;
  };

  [[nodiscard]] std::string cell_name() const { return fmt::format("{}{}", column_letters(column_), line_); }

  [[nodiscard]] bool has_row(std::int64_t line) const {
    return std::ranges::binary_search(sheet_.rows, line, {}, &Sheet::Row::line);
  }

  [[noreturn]] void refuse_formula(const std::string& cell) const {
    throw InputError(fmt::format("{}, cell {}", sheet_.place, cell),
                     phrase("the formula has not been worked out, as happens when a script writes the workbook."),
                     phrase("Open it in Excel or LibreOffice, recalculate it and save it."));
  }

  void check_formula() {
    if (cell_.stored.empty() && cell_.type != "str") refuse_formula(cell_name());
    other_formula_ = other_formula_ || cell_.stored != "0";
    if (!other_formula_ && zero_formula_.empty()) zero_formula_ = cell_name();
  }

  /// Valid until the next cell starts.
  std::string_view cell_text() {
    std::string& stored = cell_.stored;
    if (stored.empty()) return {};
    if (cell_.type == "b") return stored == "0" || stored == "false" ? "FALSE" : "TRUE";
    if (cell_.type == "s") {
      const int index = parse_exactly<int>(trimmed(stored)).value_or(-1);
      if (index < 0 || index >= context_.strings.size()) {
        refuse_workbook(sheet_.place, fmt::format("the text of cell {} is not there", cell_name()));
      }
      return context_.strings[index];
    }
    const bool numeric = cell_.type.empty() || cell_.type == "n";
    if (const std::optional<double> value = numeric ? parse_exactly<double>(trimmed(stored)) : std::nullopt) {
      const NumberFormat format =
          cell_.style < context_.formats.size() ? context_.formats[cell_.style] : NumberFormat();
      stored = number_text(*value, format, context_.from_1904);
      if (const std::size_t point = stored.find('.'); point != std::string::npos) {
        stored[point] = context_.decimal_mark;
        if (column_ >= std::ssize(sheet_.has_fractions)) sheet_.has_fractions.resize(column_ + 1);
        sheet_.has_fractions[column_] = true;
      }
    }
    return stored;
  }

  void add_cell(std::string_view text) {
    if (text.empty()) return;
    const bool new_row = sheet_.rows.empty() || sheet_.rows.back().line != line_;
    if (new_row) {
      sheet_.rows.push_back({.line = line_});
      row_start_ = sheet_.cells.bytes();
    }
    sheet_.width = std::max(sheet_.width, column_ + 1);
    // The header is a row of the sheet, but not of the table.
    const std::int64_t rows = std::ssize(sheet_.rows) - 1;
    if (rows > kMaxRows || rows * sheet_.width > kMaxCells) {
      check_table_shape(line_place(sheet_.place, line_), rows, sheet_.width);
    }
    // A shared string is stored once, however many cells show it.
    check_unpacked_bytes(sheet_.place, sheet_.cells.bytes() + text.size());
    check_line_bytes(sheet_.place, line_, sheet_.cells.bytes() + text.size() - row_start_);
    for (int& count = sheet_.rows.back().cells; count <= column_; ++count) {
      sheet_.cells.push_back(count < column_ ? "" : text);
    }
  }

  const SheetContext& context_;
  Sheet sheet_;
  std::int64_t line_ = 0;
  int column_ = -1;
  Cell cell_;
  std::size_t row_start_ = 0;  ///< In the bytes of the sheet's cells.
  std::string zero_formula_;   ///< The first cell whose formula gave 0.
  bool other_formula_ = false;
};

}  // namespace

void Sheet::for_each_record(const std::function<bool(const Record&)>& visit) const {
  Record empty{.line = 1};
  // In one column, an empty row is a blank line, which has no cell.
  while (width > 1 && empty.size() < width) empty.add({});
  Record record;
  int next = 0;
  for (const Row& row : rows) {
    for (; empty.line < row.line; ++empty.line) {
      if (!visit(empty)) return;
    }
    record.restart(empty.line++);
    for (int column = 0; column < width; ++column) record.add(column < row.cells ? cells[next++] : "");
    if (!visit(record)) return;
  }
}

Sheet read_sheet(Package& package, const std::string& part, const SheetContext& context, std::string place) {
  SheetReader reader(context, std::move(place));
  package.read(part, {.start = std::bind_front(&SheetReader::start, &reader),
                      .end = std::bind_front(&SheetReader::end, &reader)});
  return std::move(reader).finish();
}

}  // namespace evinet
