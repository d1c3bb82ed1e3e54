#include "table/typing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/parse.hpp"
#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "table/dates.hpp"
#include "table/limits.hpp"
#include "table/totals.hpp"

namespace evinet {
namespace {

/// Up to so many cells, a table keeps the spelling of every number.
constexpr std::int64_t kAlwaysSpelledCells = 2'000'000;

/// What a column's cells show of its decimal mark.
struct MarkEvidence {
  int points = 0;  ///< Cells that are numbers only with a decimal point.
  int commas = 0;
  int words = 0;
  int numbers = 0;
  bool plain = true;            ///< Every cell is missing or a number as programs write it.
  bool doubtful_point = false;  ///< A cell such as 1.234.
  bool doubtful_comma = false;  ///< A cell such as 1,234.
  bool code = false;            ///< A cell such as 007, or of more digits than a double holds.
};

/// Reads a column's numbers with a decimal point, the usual case, and notes what speaks against that.
MarkEvidence survey_numbers(Column& column) {
  MarkEvidence evidence;
  column.values.resize(column.cells.size());
  for (int row = 0; row < column.cells.size(); ++row) {
    const std::string_view cell = column.cells[row];
    std::optional<double> point = parse_exactly<double>(cell);
    const bool plain = point.has_value();
    if (!plain && is_missing_value(cell)) {
      column.values[row] = kMissing;
      continue;
    }
    if (!plain) point = parse_number(cell, Decimal::point);
    column.values[row] = point.value_or(kUnread);
    evidence.plain = evidence.plain && plain;
    if (plain && std::ranges::find(cell, '.') == cell.end()) {
      evidence.code = evidence.code || cell.size() > 15 || (cell.size() > 1 && cell[0] == '0');
    } else if (!plain || evidence.points == 0 || evidence.commas > 0) {
      const std::optional<double> comma = parse_number(cell, Decimal::comma);
      if (!point && !comma) {
        ++evidence.words;
        continue;
      }
      if (!point || !comma) {
        ++(point ? evidence.points : evidence.commas);
      } else if (*point != *comma) {
        (cell.find(',') == std::string_view::npos ? evidence.doubtful_point : evidence.doubtful_comma) = true;
      }
    } else {
      ++evidence.points;
    }
    ++evidence.numbers;
  }
  return evidence;
}

Decimal shown_mark(const MarkEvidence& evidence) {
  if (evidence.numbers <= evidence.words || evidence.points + evidence.commas == 0) return Decimal::unknown;
  return evidence.points >= evidence.commas ? Decimal::point : Decimal::comma;
}

/// Reads the cells again with the column's own mark. Amounts in a second currency are not numbers of this column.
void reread_numbers(Column& column) {
  std::string_view currency;
  for (int row = 0; row < column.cells.size(); ++row) {
    if (std::isnan(column.values[row])) continue;
    const std::string_view cell = column.cells[row];
    column.values[row] = parse_number(cell, column.decimal).value_or(kUnread);
    if (std::isinf(column.values[row])) continue;
    const std::string_view sign = currency_sign(cell);
    if (currency.empty()) currency = sign;
    if (!sign.empty() && sign != currency) column.values[row] = kUnread;
  }
}

/// A column follows its own cells, then the other columns, then custom.
void read_numbers(TableData& data, const CellStyle& style) {
  const bool large = std::int64_t{data.rows()} * std::ssize(data.columns) > kAlwaysSpelledCells;
  std::vector<MarkEvidence> evidence(data.columns.size());
  bool points = false;
  bool commas = false;
  for (std::size_t index = 0; index < data.columns.size(); ++index) {
    Column& column = data.columns[index];
    if (column.cells.size() == 0) continue;
    const MarkEvidence& found = evidence[index] = survey_numbers(column);
    // A workbook's own numbers say nothing of how its text spells them.
    if (column.decimal == Decimal::unknown) {
      points = points || shown_mark(found) == Decimal::point;
      commas = commas || shown_mark(found) == Decimal::comma;
      column.decimal = style.decimal != Decimal::unknown ? style.decimal : shown_mark(found);
    }
    const bool settled =
        found.plain && (column.decimal == Decimal::point || (found.points == 0 && !found.doubtful_point));
    const bool labels = found.points > 0 && column.cells.bytes() <= 4 * column.values.size();  // Such as 0.0 and 1.0.
    if (large && settled && !found.code && !labels && !column.verbatim) column.cells = {};
  }
  for (std::size_t index = 0; index < data.columns.size(); ++index) {
    Column& column = data.columns[index];
    const MarkEvidence& found = evidence[index];
    if (column.decimal == Decimal::unknown) {
      if (points != commas) column.decimal = points ? Decimal::point : Decimal::comma;
      if (!points && !commas && !style.semicolons && !found.doubtful_comma) column.decimal = Decimal::point;
    }
    if (found.numbers > 0 && !(found.plain && column.decimal == Decimal::point)) reread_numbers(column);
  }
}

/// The order in which most of the cells are dates, if one is ahead.
DateOrder shown_order(const Cells& cells) {
  std::array<int, 3> dates{};
  for (int row = 0; row < cells.size(); ++row) {
    const std::string_view cell = cells[row];
    if (cell.find_first_not_of("0123456789") > 2) continue;  // It starts with its year.
    for (std::size_t order = 0; order < kDateOrders.size(); ++order)
      dates[order] += parse_date(cell, kDateOrders[order]) ? 1 : 0;
  }
  const auto* const most = std::ranges::max_element(dates);
  return std::ranges::count(dates, *most) == 1 ? kDateOrders[most - dates.begin()] : DateOrder::unknown;
}

/// Gives a column the kind that most of its cells have.
void decide_kind(Column& column, const CellStyle& style) {
  int numbers = 0, dates = 0, times = 0, present = 0;
  for (int row = 0; row < column.cells.size(); ++row) {
    if (std::isnan(column.values[row])) continue;
    // Once one kind has a majority of all rows, the rest cannot change the outcome.
    if (2 * std::max({numbers, dates, times, present - numbers - dates - times}) > column.cells.size()) break;
    ++present;
    const std::string_view cell = column.cells[row];
    if (std::isfinite(column.values[row]) || is_number(cell)) {
      ++numbers;
    } else if (is_date(cell)) {
      ++dates;
    } else if (parse_time(cell)) {
      ++times;
    }
  }
  column.date_order = style.date_order;
  if (present == 0 || 2 * numbers > present) return;
  if (2 * std::max(dates, times) <= present) {
    column.kind = ColumnKind::category;
    column.values = std::vector<double>();
    return;
  }
  column.kind = dates > times ? ColumnKind::date : ColumnKind::time;
  if (dates > times && column.date_order == DateOrder::unknown) column.date_order = shown_order(column.cells);
  for (int row = 0; row < column.cells.size(); ++row) {
    if (std::isnan(column.values[row])) continue;
    const std::string_view cell = column.cells[row];
    column.values[row] = (dates > times ? parse_date(cell, column.date_order) : parse_time(cell)).value_or(kUnread);
  }
}

constexpr std::string_view kJoints = " _-.";

bool is_named_as_id(std::string_view name) {
  const std::string key = folded(name);
  if (key == "id" || key == "rowid" || key == "rownames" || key.starts_with("unnamed: ")) return true;
  if (key.size() < 3) return false;
  if (key.starts_with("id") && kJoints.find(key[2]) != std::string_view::npos) return true;
  if (key.ends_with("id") && kJoints.find(key[key.size() - 3]) != std::string_view::npos) return true;
  // PassengerId and sampleID, but neither acid nor LIPID.
  if (name.size() < 3 || !(name.ends_with("Id") || name.ends_with("ID"))) return false;
  const char before = name[name.size() - 3];
  return before >= 'a' && before <= 'z';
}

/// Names that a measurement may have too: "index", "No." or "Test #", but not "Mach number".
bool may_name_a_counter(std::string_view name) {
  constexpr auto kThings = std::to_array<std::string_view>(
      {"", "case", "exp", "experiment", "obs", "record", "row", "run", "s", "sample", "serial", "specimen", "test"});
  constexpr auto kCounts = std::to_array<std::string_view>({"", "#", "idx", "index", "no", "nr", "num", "number"});
  std::string key = folded(name);
  std::erase_if(key, [](char c) { return kJoints.find(c) != std::string_view::npos; });
  return key != "s" && std::ranges::any_of(kThings, [&](std::string_view thing) {
           return key.starts_with(thing) && std::ranges::count(kCounts, key.substr(thing.size())) > 0;
         });
}

/// Whether a column only numbers the rows. The less its name says so, the more its values must.
bool is_counter(const Column& column, bool table_has_header) {
  const bool id = column.name.empty() ? table_has_header : is_named_as_id(column.name);
  if (column.kind != ColumnKind::number || !(column.name.empty() || is_named_as_counter(column.name))) return false;
  const auto is_whole = [](double value) { return std::isfinite(value) && value == std::floor(value); };
  if (column.values.size() < 3 || !std::ranges::all_of(column.values, is_whole)) return false;

  std::vector<double> sorted = column.values;
  std::ranges::sort(sorted);
  if (std::ranges::adjacent_find(sorted) != sorted.end()) return false;
  const bool unbroken = sorted.back() - sorted.front() + 1 == static_cast<double>(sorted.size());
  return id || (unbroken && (!column.name.empty() || sorted == column.values));
}

/// Drops the empty columns that stray delimiters leave, and calls the other unnamed ones by their number.
void name_columns(TableData& data) {
  std::vector<Column> kept;
  for (std::size_t index = 0; index < data.columns.size(); ++index) {
    Column& column = data.columns[index];
    if (!is_utf8(column.name)) {
      throw InputError(fmt::format("{}: the name {} is not UTF-8 text.", data.source, in_quotes(column.name)));
    }
    column.counter = is_counter(column, !data.numbered);
    if (column.name.empty()) {
      if (data.from_file && column.cells.size() > 0 && column.cells.bytes() == 0) continue;
      column.name = fmt::format("{}{}", data.numbered ? "" : "column ", index + 1);
    }
    data.by_folded_name.emplace(folded(column.name), static_cast<int>(kept.size()));
    kept.push_back(std::move(column));
  }
  data.columns = std::move(kept);
}

}  // namespace

CellStyle::CellStyle(const ReadOptions& options) : needs_rows(options.needs_rows) {
  if (options.decimal == "." || options.decimal == "point") {
    decimal = Decimal::point;
  } else if (options.decimal == "," || options.decimal == "comma") {
    decimal = Decimal::comma;
  } else if (options.decimal) {
    throw InputError(phrase(R"({decimal} must be "." or ",", not {}.)", in_quotes(*options.decimal)));
  }
  if (options.date_order) {
    date_order = date_order_named(*options.date_order);
    if (date_order == DateOrder::unknown) {
      throw InputError(phrase("{date_order} must be dmy, mdy or ymd, not {}.", in_quotes(*options.date_order)));
    }
  }
  if (options.missing.size() > kMaxLevels) {
    throw InputError(phrase("{missing} names more than the limit of {} cells.", kMaxLevels));
  }
  for (const std::string& word : options.missing) {
    missing.emplace_back(trimmed(word));
    if (const auto number = parse_number(missing.back(), Decimal::point)) missing_numbers.push_back(*number);
  }
}

std::string_view CellStyle::unless_missing(std::string_view cell) const {
  if (std::ranges::count(missing, cell) > 0) return {};
  if (missing_numbers.empty()) return cell;
  const auto number = parse_number(cell, decimal);
  const auto plain = number ? number : parse_exactly<double>(cell);
  return plain && std::ranges::count(missing_numbers, *plain) > 0 ? std::string_view() : cell;
}

bool is_named_as_counter(std::string_view name) { return is_named_as_id(name) || may_name_a_counter(name); }

Table finish_table(TableData data, const CellStyle& style) {
  data.missing_codes = style.missing_numbers;
  read_numbers(data, style);
  pass_over_totals(data);
  for (Column& column : data.columns) decide_kind(column, style);
  name_columns(data);
  return Table(std::make_shared<const TableData>(std::move(data)));
}

}  // namespace evinet
