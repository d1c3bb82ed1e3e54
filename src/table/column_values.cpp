#include "table/column_values.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/words.hpp"
#include "evinet/error.hpp"
#include "table/dates.hpp"
#include "table/limits.hpp"
#include "table/table_data.hpp"

namespace evinet {
namespace {

/// The cause and the remedy, for a cell that is not a value of `kind`.
std::string why_unread(const Column& column, std::string_view cell, ColumnKind kind, Reading reading) {
  const std::string shown = in_quotes(cell);
  if (kind == ColumnKind::number && is_number(cell)) {
    if (parse_number(cell, column.decimal)) {
      return shown + " is in another currency than the cells above. Convert them to one.";
    }
    if (column.decimal == Decimal::unknown) {
      return shown +
             " could have a decimal mark or a thousands mark. Pass --decimal . or --decimal , to say which "
             "is the decimal mark.";
    }
    return fmt::format(
        "{} is not a number with a decimal {}, which the column has. Correct the cell, or pass --decimal.", shown,
        column.decimal == Decimal::point ? "point" : "comma");
  }
  if (kind == ColumnKind::date && is_date(cell)) {
    return shown + (column.date_order == DateOrder::unknown
                        ? " could have the day, the month or the year first. Pass --date-order dmy, mdy or ymd."
                        : " is not a date in the order that the column has. Correct the cell, or pass --date-order.");
  }
  const char* noun = kind == ColumnKind::number ? "number" : (kind == ColumnKind::date ? "date" : "time");
  if (reading == Reading::as_learnt) {
    return fmt::format(
        "{} is not a {}, as this column must be. Correct the cell, empty it to mark it missing, or name "
        "such cells with --missing.",
        shown, noun);
  }
  const auto others = std::ranges::count_if(column.values, [](double value) { return std::isfinite(value); });
  return fmt::format(
      "{} is not a {}, though {} of the column's other values are. Correct the cell, empty it to mark "
      "it missing, name such cells with --missing, or pass the column to --categorical or --ignore.",
      shown, noun, others > 0 ? std::to_string(others) : "many");
}

std::optional<double> parse_as(const Column& column, std::string_view cell, ColumnKind kind, DateOrder order) {
  if (is_missing_value(cell)) return kMissing;
  if (kind == ColumnKind::date) {
    if (column.date_order != DateOrder::unknown) return parse_date(cell, column.date_order);
    const auto days = parse_date(cell, DateOrder::unknown);
    return days ? days : parse_date(cell, order);
  }
  if (kind == column.kind) return std::nullopt;  // Typing tried already.
  return kind == ColumnKind::time ? parse_time(cell) : parse_number(cell, column.decimal);
}

}  // namespace

std::string cell_place(const Table& table, int row, int column) {
  return fmt::format("{}, column {}", table.place(row), in_quotes(table.name(column)));
}

std::vector<double> column_values(const Table& table, int column, std::span<const int> rows, ColumnKind kind,
                                  DateOrder order, Reading reading) {
  const Column& source = table.data().columns[column];
  std::vector<double> values(rows.size());
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const int row = rows[index];
    double value = source.kind == kind ? source.values[row] : kUnread;
    if (std::isinf(value)) {
      const std::string cell = table.text(row, column);
      value = parse_as(source, cell, kind, order).value_or(kUnread);
      if (std::isinf(value)) {
        throw InputError(cell_place(table, row, column) + ": " + why_unread(source, cell, kind, reading));
      }
    }
    if (std::abs(value) > kMaxMagnitude) {
      throw InputError(
          fmt::format("{}: {} is past the limit of {}. Change the unit or, if it marks a missing value, "
                      "name it with --missing.",
                      cell_place(table, row, column), value, kMaxMagnitude));
    }
    values[index] = value;
  }
  return values;
}

bool cell_is_missing(const Table& table, int row, int column, ColumnKind kind) {
  const Column& source = table.data().columns[column];
  if (source.cells.size() == 0) return std::isnan(source.values[row]);
  if (kind == ColumnKind::category || source.verbatim) return source.lacks_level(source.cells[row]);
  return source.values.empty() ? is_missing_value(source.cells[row]) : std::isnan(source.values[row]);
}

}  // namespace evinet
