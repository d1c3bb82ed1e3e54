#include "table/column_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "table/dates.hpp"
#include "table/limits.hpp"
#include "table/table_data.hpp"

namespace evinet {
namespace {

/// For a cell that is not a value of `kind`.
InputError unread(const std::string& place, const Column& column, std::string_view cell, ColumnKind kind,
                  Reading reading) {
  const auto error = [&](const std::string& cause, Pattern<0> remedy) {
    return InputError(place, in_quotes(cell) + " " + cause, phrase(remedy));
  };
  if (kind == ColumnKind::number && is_number(cell)) {
    if (parse_number(cell, column.decimal))
      return error("is in another currency than the cells above.", "Convert them to one.");
    if (column.decimal == Decimal::unknown) {
      return error("could have a decimal mark or a thousands mark.",
                   "Pass {decimal} . or {decimal} , to say which is the decimal mark.");
    }
    const char* mark = column.decimal == Decimal::point ? "point" : "comma";
    return error(fmt::format("is not a number with a decimal {}, which the column has.", mark),
                 "Correct the cell, or pass {decimal}.");
  }
  if (kind == ColumnKind::date && is_date(cell)) {
    return column.date_order == DateOrder::unknown
               ? error("could have the day, the month or the year first.", "Pass {date_order} dmy, mdy or ymd.")
               : error("is not a date in the order that the column has.", "Correct the cell, or pass {date_order}.");
  }
  const char* noun = kind == ColumnKind::number ? "number" : (kind == ColumnKind::date ? "date" : "time");
  if (reading == Reading::as_learnt) {
    return error(fmt::format("is not a {}, as this column must be.", noun),
                 "Correct the cell, empty it to mark it missing, or name such cells with {missing}.");
  }
  const auto others = std::ranges::count_if(column.values, [](double value) { return std::isfinite(value); });
  return error(fmt::format("is not a {}, though {} of the column's other values are.", noun,
                           others > 0 ? std::to_string(others) : "many"),
               "Correct the cell, empty it to mark it missing, name such cells with {missing}, or pass the column to "
               "{categorical} or {ignore}.");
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

std::optional<std::pair<double, Side>> parse_limit(std::string_view cell, Decimal decimal) {
  struct Sign {
    std::string_view text;
    Side side;
    bool lowered;
  };
  constexpr auto kSigns = std::to_array<Sign>({{"<=", Side::below, false},
                                               {"≤", Side::below, false},
                                               {"<", Side::below, true},
                                               {">=", Side::above, true},
                                               {"≥", Side::above, true},
                                               {">", Side::above, false}});
  for (const Sign& sign : kSigns) {
    if (!cell.starts_with(sign.text)) continue;
    const std::optional<double> limit = parse_number(trimmed(cell.substr(sign.text.size())), decimal);
    if (!limit) break;
    return std::pair(sign.lowered ? *limit - 1e-12 * std::fabs(*limit) - 1e-300 : *limit, sign.side);
  }
  return std::nullopt;
}

std::vector<double> column_values(const Table& table, int column, std::span<const int> rows, ColumnKind kind,
                                  DateOrder order, Reading reading, std::vector<Side>* sides) {
  const Column& source = table.data().columns[column];
  std::vector<double> values(rows.size());
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const int row = rows[index];
    double value = source.kind == kind ? source.values[row] : kUnread;
    if (std::isinf(value)) {
      const std::string cell = table.text(row, column);
      value = parse_as(source, cell, kind, order).value_or(kUnread);
      const bool may_be_limit = sides != nullptr && kind == ColumnKind::number;
      if (const auto limit = may_be_limit ? parse_limit(cell, source.decimal) : std::nullopt) {
        sides->resize(rows.size());
        std::tie(value, (*sides)[index]) = *limit;
      }
      if (std::isinf(value)) throw unread(cell_place(table, row, column), source, cell, kind, reading);
    }
    if (std::abs(value) > kMaxMagnitude) {
      throw InputError(cell_place(table, row, column), phrase("{} is past the limit of {}.", value, kMaxMagnitude),
                       phrase("Change the unit or, if it marks a missing value, name it with {missing}."));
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
