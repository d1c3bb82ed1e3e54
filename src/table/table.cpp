#include "evinet/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "table/column_values.hpp"
#include "table/csv_writer.hpp"
#include "table/limits.hpp"
#include "table/lines.hpp"
#include "table/typing.hpp"

namespace evinet {
namespace {

Column column_from(NamedColumn given, const std::string& source, const CellStyle& style) {
  Column column{.name = std::string(trimmed(given.name))};
  if (auto* numbers = std::get_if<std::vector<double>>(&given.values)) {
    column.values = std::move(*numbers);
    for (const double code : style.missing_numbers) std::ranges::replace(column.values, code, kMissing);
    return column;
  }
  column.verbatim = given.verbatim;
  for (const std::string& cell : std::get<std::vector<std::string>>(given.values)) {
    check_table_bytes(source, column.cells.bytes() + cell.size());
    column.cells.push_back(given.verbatim ? cell : style.unless_missing(trimmed(cell)));
  }
  return column;
}

Table table_from(std::vector<NamedColumn> columns, std::string source, const ReadOptions& options) {
  const CellStyle style(options);
  const auto length = [](const NamedColumn& column) {
    return std::visit([](const auto& values) { return std::ssize(values); }, column.values);
  };
  TableData data{.source = std::move(source)};
  const std::int64_t rows = columns.empty() ? 0 : length(columns.front());
  check_table_shape(data.source, rows, std::ssize(columns));
  data.lines.resize(rows);
  std::iota(data.lines.begin(), data.lines.end(), 1);
  for (NamedColumn& column : columns) {
    if (length(column) != rows) {
      throw InputError(fmt::format("{}: column {} has {}, but the first has {}.", data.source, in_quotes(column.name),
                                   counted(length(column), "value"), rows));
    }
    data.columns.push_back(column_from(std::move(column), data.source, style));
  }
  return finish_table(std::move(data), style);
}

}  // namespace

std::string TableData::place(int row) const {
  return from_file ? line_place(whole_place(), lines.at(row)) : fmt::format("{}, row {}", source, lines.at(row));
}

void check_table_shape(const std::string& place, std::int64_t rows, std::int64_t columns) {
  const auto check = [&](std::int64_t count, std::int64_t limit, std::string_view noun, std::string_view remedy) {
    if (count > limit) {
      throw InputError(place, phrase("the table has more than the limit of {} {}.", limit, noun),
                       phrase("{}.", remedy));
    }
  };
  check(columns, kMaxColumns, "columns", "Each row must be one case, and each column one variable");
  check(rows, kMaxRows, "rows", "Take a sample of them, or split the table");
  check(rows * columns, kMaxCells, "cells", "Take a sample of its rows, or split it");
}

Table::Table(std::vector<NamedColumn> columns, std::string source, const ReadOptions& options)
    : Table(table_from(std::move(columns), std::move(source), options)) {}

Table::Table(std::shared_ptr<const TableData> data) : data_(std::move(data)) {}

int Table::rows() const { return data_->rows(); }
int Table::columns() const { return static_cast<int>(data_->columns.size()); }
const std::string& Table::source() const { return data_->source; }
const std::string& Table::name(int column) const { return data_->columns.at(column).name; }
std::int64_t Table::line(int row) const { return data_->lines.at(row); }
std::string Table::place(int row) const { return data_->place(row); }
const std::vector<std::string>& Table::notes() const { return data_->notes; }

std::optional<int> Table::find(std::string_view name) const {
  std::vector<int> loose;
  std::vector<int> exact;
  const std::string wanted = normalised(trimmed(name));
  for (auto [entry, end] = data_->by_folded_name.equal_range(folded(name)); entry != end; ++entry) {
    (normalised(this->name(entry->second)) == wanted ? exact : loose).push_back(entry->second);
  }
  const std::vector<int>& matches = exact.empty() ? loose : exact;
  if (matches.size() > 1) {
    throw InputError(source(),
                     phrase("{} could mean column {}, {}, or column {}, {}.", in_quotes(name), matches[0] + 1,
                            in_quotes(this->name(matches[0])), matches[1] + 1, in_quotes(this->name(matches[1]))),
                     phrase("Rename one of them."));
  }
  return matches.empty() ? std::nullopt : std::optional(matches[0]);
}

int Table::column(std::string_view name) const {
  if (const auto found = find(name)) return *found;
  std::vector<std::string> names;
  names.reserve(columns());
  for (const Column& column : data_->columns) names.push_back(column.name);
  Fault fault{.cause = phrase("{} has no column {}.", data_->whole_place(), in_quotes(name))};
  if (const auto nearest = nearest_name(name, names)) {
    fault.remedy = phrase("Did you mean {}?", in_quotes(*nearest));
  } else if (!names.empty()) {
    fault.remedy = phrase("Its columns are {}.", quoted_list(names));
    const Phrase options =
        data_->sheet.empty() ? phrase("{header}, {skip} and {delimiter}") : phrase("{header} and {skip}");
    if (data_->from_file) fault.remedy += phrase(" If those are not its names, see {}.", options);
  }
  throw InputError(fault.with_remedy(data_->other_sheets));
}

std::string Table::text(int row, int column) const {
  const Column& source = data_->columns.at(column);
  if (row < 0 || row >= rows()) throw std::out_of_range(fmt::format("The table has no row {}.", row));
  return source.cells.size() > 0 ? std::string(source.cells[row]) : csv_number(source.values[row]);
}

std::span<const double> Table::numbers(int column) const {
  const Column& source = data_->columns.at(column);
  const ColumnKind kind = source.kind == ColumnKind::category ? ColumnKind::number : source.kind;
  std::ignore = column_values(*this, column, all_rows(*this), kind, DateOrder::unknown, Reading::as_learnt);
  if (std::ssize(source.values) != rows()) {  // The selected rows hold only the numbers of a column of text.
    throw InputError(fmt::format("{}: column {} holds text, not numbers.", data_->source, in_quotes(source.name)));
  }
  return source.values;
}

Table Table::select_rows(std::span<const int> rows) const {
  check_table_shape(source(), std::ssize(rows), columns());
  TableData selected{.source = source(),
                     .sheet = data_->sheet,
                     .from_file = data_->from_file,
                     .numbered = data_->numbered,
                     .missing_codes = data_->missing_codes,
                     .by_folded_name = data_->by_folded_name};
  selected.lines.reserve(rows.size());
  for (const int row : rows) selected.lines.push_back(data_->lines.at(row));
  for (const Column& whole : data_->columns) {
    Column& part = selected.columns.emplace_back(Column{.name = whole.name,
                                                        .kind = whole.kind,
                                                        .decimal = whole.decimal,
                                                        .date_order = whole.date_order,
                                                        .counter = whole.counter,
                                                        .verbatim = whole.verbatim});
    if (!whole.values.empty()) part.values.reserve(rows.size());
    for (const int row : rows) {
      if (whole.cells.size() > 0) part.cells.push_back(whole.cells[row]);
      if (!whole.values.empty()) part.values.push_back(whole.values[row]);
    }
    check_table_bytes(source(), part.cells.bytes());
  }
  return Table(std::make_shared<const TableData>(std::move(selected)));
}

}  // namespace evinet
