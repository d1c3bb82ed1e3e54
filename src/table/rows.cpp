#include "table/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "table/limits.hpp"
#include "table/lines.hpp"

namespace evinet {

RowCollector::RowCollector(const std::string& source, const Layout& layout, const CellStyle& style)
    : layout_(layout),
      style_(style),
      data_{.source = source, .from_file = true, .numbered = !layout.has_header, .notes = layout.notes},
      most_rows_(std::min<std::int64_t>(kMaxRows, kMaxCells / width())) {
  for (const std::string& name : layout.names) data_.columns.push_back({.name = name});
}

void RowCollector::add(const Record& record) {
  if (record.line < layout_.first_data_line) return;
  // In a table of one column, "" is how programs write a missing value. A blank line has no cell at all.
  if (record.filled == 0 && !(width() == 1 && record.size() == 1)) {
    after_gap_ = data_.rows() > 0;
    if (after_gap_ && (record.size() > 1 || width() == 1)) pending_empty_.add(record.line);
    return;
  }
  // With any other count, a delimiter too many or too few may have moved cells into the wrong columns.
  const bool whole = record.size() == width() || (record.size() < width() && record.used == layout_.least_cells);
  if (!whole && record.is_comment()) return remarks_.add(record.line);
  if (!whole || after_gap_ || footer_.lines.count > 0) follow_footer(record, whole);
  after_gap_ = false;
  if (!whole) return;

  if (record.joins_rows) joined_.add(record.line);
  empty_.add(std::exchange(pending_empty_, {}));
  if (data_.rows() >= most_rows_) check_table_shape(line_place(data_.source, record.line), data_.rows() + 1, width());
  data_.lines.push_back(static_cast<std::uint32_t>(record.line));
  for (int column = 0; column < width(); ++column) {
    const std::string_view cell = record[column];
    data_.columns[column].cells.push_back(style_.missing.empty() ? cell : style_.unless_missing(cell));
  }
}

void RowCollector::follow_footer(const Record& record, bool whole) {
  const Tally tally = layout_.value_columns.tally(record);
  const bool sparse = 2 * record.filled <= width();
  // Within a legend, a name and a number are one more entry.
  const bool entry = footer_.has_words && sparse && record.filled <= 2;
  if (whole && !entry && (tally.values > tally.words || (tally.words == 0 && !sparse))) return take_footer_as_rows();
  if (footer_.lines.count == 0) {
    const bool remark = !whole && record.size() == 1 && !is_value(record[0]);
    const bool wordy = tally.values == 0 || tally.words > tally.values;
    const bool legend = after_gap_ && (wordy || (tally.words > 0 && (sparse || !whole)));
    if (!remark && !legend) {
      if (!whole) refuse_width(record.line, record.size());
      return;
    }
    footer_ = {.rows_above = data_.rows(), .empty_above = empty_, .doubtful = whole && tally.words == 0};
  }
  footer_.lines.add(record.line);
  footer_.has_words = footer_.has_words || tally.words > 0;
  if (!whole && footer_.misfit_line == 0) {
    footer_.misfit_line = record.line;
    footer_.misfit_cells = record.size();
  }
}

void RowCollector::take_footer_as_rows() {
  if (footer_.misfit_line > 0) refuse_width(footer_.misfit_line, footer_.misfit_cells);
  footer_ = {};
}

bool RowCollector::footer_is_rows() const {
  constexpr int kMostRowsOfRemarks = 100;  // Besides one to explain each column.
  const int first = footer_.rows_above;
  if (first == 0 || data_.rows() - first > kMostRowsOfRemarks + width()) return true;
  // A heading such as "Notes" stands nowhere above, but a level does.
  const auto recurs = [first](const Column& column) {
    return !column.cells[first].empty() && column.cells.recurs(first);
  };
  return footer_.doubtful && std::ranges::any_of(data_.columns, recurs);
}

TableData RowCollector::finish() && {
  if (footer_.lines.count > 0 && footer_is_rows()) take_footer_as_rows();
  if (data_.rows() == 0 && (style_.needs_rows || !layout_.has_header)) {
    throw InputError(data_.source + (layout_.has_header ? " has a header but no rows of data." : " is empty."));
  }
  if (footer_.lines.count > 0) {
    data_.lines.resize(footer_.rows_above);
    for (Column& column : data_.columns) column.cells.truncate(footer_.rows_above);
    empty_ = footer_.empty_above;
  }
  note(empty_, "empty row");
  note(remarks_, "remark");
  note(footer_.lines, "remark", " below the table");
  if (joined_.count > 0) {
    data_.notes.push_back(
        fmt::format("{}: a quote joins lines that look like rows into one cell{}. If they are rows, delete the quote.",
                    line_place(data_.source, joined_.first),
                    joined_.count > 1 ? fmt::format(" (as do {} more)", joined_.count - 1) : ""));
  }
  return std::move(data_);
}

void RowCollector::note(Lines passed, std::string_view noun, std::string_view where) {
  if (passed.count == 0) return;
  data_.notes.push_back(fmt::format("{}: passed over {}{}{}.", line_place(data_.source, passed.first),
                                    counted(passed.count, noun), where, passed.count > 1 ? ", the first here" : ""));
}

void RowCollector::refuse_width(std::int64_t line, int cells) const {
  throw InputError(
      phrase("{} has {}, but the table has {}.", line_place(data_.source, line), counted(cells, "cell"),
             counted(width(), "column")),
      phrase("{}, or name the delimiter with {delimiter}.",
             cells > width() ? "Put quotes around cells that hold the delimiter" : "Complete or delete the line"));
}

}  // namespace evinet
