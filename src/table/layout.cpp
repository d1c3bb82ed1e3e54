#include "table/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "table/lines.hpp"
#include "table/numbers.hpp"

namespace evinet {
namespace {

/// How many of a record's cells are common units, or start as only a unit would: (mm), %, °C.
int units_in(const Record& record) {
  constexpr std::string_view kUnits =
      " s ms min h d m mm cm km nm g mg kg l ml V mV A mA W kW J N K C degC Pa kPa MPa bar Hz rpm ppm deg rad sec ";
  int units = 0;
  for (int index = 0; index < record.used; ++index) {
    const std::string_view cell = record[index];
    const bool symbol = cell.find_first_of("([%$-") == 0 || cell.starts_with("°") || cell.starts_with("µ") ||
                        cell.find('/') != std::string_view::npos;
    if (symbol || kUnits.find(fmt::format(" {} ", cell)) != std::string_view::npos) ++units;
  }
  return units;
}

bool looks_like_units(const Record& record) { return 2 * units_in(record) >= record.filled; }

/// Octave's `save` writes remarks, of which this is the last, and no names.
bool ends_octave_preamble(const Record& record) {
  return record.size() == 3 && record[0] == "#" && record[1] == "columns:" && is_number(record[2]);
}

/// Tells names from data by one sign above all: a word above a column of numbers.
class HeaderSearch {
 public:
  HeaderSearch(const Sample& sample, const ValueColumns& columns, const ReadOptions& options)
      : sample_(sample), records_(sample.records), columns_(columns), options_(options) {
    for (int column = 0; column < sample.width; ++column) {
      const auto fills = [&](int index) { return !records_[index][column].empty(); };
      if (std::ranges::any_of(sample.body(), fills)) ++body_columns_;
      if (std::ranges::any_of(sample.regular, fills)) {
        ++filled_columns_;
        used_columns_ = column + 1;
      }
    }
  }

  [[nodiscard]] int used_columns() const { return used_columns_; }

  /// The record that names the columns.
  [[nodiscard]] std::optional<int> header() const {
    if (options_.header == false) return std::nullopt;
    if (options_.skip) return options_.header || names_columns(0) ? std::optional(0) : std::nullopt;
    if (!options_.header && std::ranges::any_of(records_, ends_octave_preamble)) return std::nullopt;
    std::optional<int> best;
    for (int index = 0; index < std::ssize(records_); ++index) {
      const Record& record = records_[index];
      if (!fits(record) || is_sparse(record)) continue;
      const Tally tally = count(record);
      const bool data = tally.values >= tally.words;
      if (data && best && (tally.values > 0 || !records_[*best].is_comment())) break;
      if (!best && may_be_setting(index)) continue;
      if (!names_columns(index) && !(data && options_.header)) break;
      if (!best || replaces(index, *best)) best = index;
      if (data && !record.is_comment() && !may_be_title(index)) break;
    }
    return best;
  }

  /// The first row of a table without a header.
  [[nodiscard]] int first_row() const {
    if (options_.skip) return 0;
    const auto row = std::ranges::find_if(sample_.regular, [&](int index) {
      const Record& record = records_[index];
      const Tally tally = count(record);
      return !record.is_comment() && (!is_sparse(record) || tally.values > tally.words);
    });
    return row == sample_.regular.end() ? 0 : *row;
  }

  /// How many records from `first` on, right under the header, give units and the like, or rule a line.
  [[nodiscard]] int rows_of_units(int first) const {
    constexpr int kMost = 6;
    int end = first;
    while (end + 1 < std::ssize(records_) && end < first + kMost && has_only_words(end)) ++end;
    for (int index = first; index < end; ++index) {
      const Record& record = records_[index];
      const std::string_view last = record[record.used - 1];
      const bool clear = count(record).words > 1 || last.starts_with('(') || last.starts_with('[') ||
                         (index > first && record.filled == 1);
      if (!clear || recurring_cells(index, record.used, end) > 0) return index - first;
    }
    // More words after so many are data.
    return end == first + kMost ? 0 : end - first;
  }

  /// R writes a name for each row, and no name above those.
  [[nodiscard]] bool omits_row_names(const Record& header) const {
    if (header.size() + 1 != used_columns_ || header.filled != header.size() || sample_.regular.size() < 2)
      return false;
    const std::string_view first = records_[sample_.regular[0]][0];
    const std::string_view second = records_[sample_.regular[1]][0];
    if (first == "1" && second == "2") return true;
    return !columns_.holds_values(0) && header.size() > 1 &&
           recurring_cells(sample_.regular[0], 1, sample_.regular[0] + 1) == 0 &&
           (sample_.delimiter == kBlanks || sample_.delimiter == '\t') &&
           header.line + 1 == records_[sample_.regular[0]].line && &header == records_.data();
  }

  /// NumPy writes "# " before its header.
  [[nodiscard]] bool has_own_hash(const Record& record) const {
    return sample_.delimiter == kBlanks && record[0] == "#" && record.size() == sample_.width + 1;
  }

 private:
  [[nodiscard]] Tally count(const Record& record) const {
    return columns_.tally(record, has_own_hash(record) ? 1 : (omits_row_names(record) ? -1 : 0));
  }

  /// Whether there is such a record, with words and nothing else in the columns of values.
  [[nodiscard]] bool has_only_words(int index) const {
    const Tally tally = index < std::ssize(records_) ? count(records_[index]) : Tally();
    return tally.words > 0 && tally.values == 0;
  }

  /// How many of a record's first `cells` come again in their columns, from record `below` on.
  [[nodiscard]] int recurring_cells(int index, int cells, int below) const {
    int recurring = 0;
    for (int column = 0; column < cells; ++column) {
      const std::string_view cell = records_[index][column];
      const auto repeats = [&](const Record& record) { return record[column] == cell; };
      if (!cell.empty() && std::any_of(records_.begin() + below, records_.end(), repeats)) ++recurring;
    }
    return recurring;
  }

  [[nodiscard]] bool fits(const Record& record) const {
    return (record.size() >= used_columns_ && record.used <= sample_.width) || has_own_hash(record) ||
           omits_row_names(record);
  }

  /// A title fills few cells. But so does the header ",y", of an index and one column.
  [[nodiscard]] bool is_sparse(const Record& record) const {
    return 2 * record.filled <= filled_columns_ && record.filled < std::max(2, body_columns_) &&
           !(filled_columns_ == 2 && record[0].empty()) && !omits_row_names(record);
  }

  /// Such as "Rows,300", if a record of names follows.
  [[nodiscard]] bool may_be_setting(int index) const {
    constexpr int kReach = 30;
    const Record& record = records_[index];
    if (record.used != 2 || is_value(record[0]) || !is_value(record[1])) return false;
    for (int later = index + 1; later < std::min<int>(index + kReach, std::ssize(records_)); ++later) {
      const bool set_apart = records_[later].used > 2 || records_[later].line > records_[later - 1].line + 1;
      if (set_apart) return has_only_words(later);
    }
    return false;
  }

  /// A logger's title has its serial number and the like, and then come names and units.
  [[nodiscard]] bool may_be_title(int index) const {
    if (!has_only_words(index + 1) || !has_only_words(index + 2)) return false;
    const Record& names = records_[index + 1];
    return values_in(records_[index]) > 0 && values_in(names) == 0 && names.filled >= body_columns_ &&
           !looks_like_units(names);
  }

  [[nodiscard]] bool names_columns(int index) const {
    const Record& record = records_[index];
    const Tally tally = count(record);
    if (tally.words > 0) return true;
    if (tally.values == 0) return 2 * recurring_cells(index, record.used, index + 1) < record.filled;
    // Values can be names too, such as years. The sign is a gap above an index.
    return index + 1 < std::ssize(records_) && record[0].empty() && records_[index + 1][0] == "0";
  }

  /// Of two records that could be the header, the earlier stands unless it has fewer names or is set apart.
  [[nodiscard]] bool replaces(int later, int earlier) const {
    const Record& old = records_[earlier];
    if (has_own_hash(old) || (old.is_comment() && old[0] != "#")) return true;
    const Record& next = records_[later];
    if (later == earlier + 1 && may_be_title(earlier)) return true;
    if (next.filled != old.filled) return next.filled > old.filled;
    // A title of as many words as there are columns, or a setting such as "Operator,Bob", fills the width by chance.
    const bool by_chance = sample_.delimiter == kBlanks || filled_columns_ == 2;
    const bool under_units = later > earlier + 1 && units_in(records_[earlier + 1]) == old.filled;
    return next.line - old.line > later - earlier || (by_chance && !looks_like_units(next) && !under_units);
  }

  const Sample& sample_;
  const std::vector<Record>& records_;
  const ValueColumns& columns_;
  const ReadOptions& options_;
  int filled_columns_ = 0;
  int body_columns_ = 0;  ///< Those that are filled clear of the titles.
  int used_columns_ = 0;  ///< Up to the last that is ever filled.
};

/// Throws if what would be the first row of a table without a header, or the line above it, may well be a header.
void refuse_doubtful_start(const std::string& source, const Sample& sample, int first) {
  const Record& row = sample.records[first];
  if (first > 0 && sample.delimiter != kBlanks) {
    const Record& above = sample.records[first - 1];
    if (above.filled > 1 && above.filled == above.size() && !above.is_comment()) {
      throw InputError(phrase("{} has {} but line {} has {}.", line_place(source, above.line),
                              counted(above.size(), "cell"), row.line, row.size()),
                       phrase("Quote cells that hold the delimiter, or name the delimiter with {delimiter}. If the "
                              "first is not part of the table, pass {skip} {}.",
                              row.line - 1));
    }
  }
  if (row.used < 2 || first + 1 == std::ssize(sample.records)) return;
  bool counts_from_zero = true;
  bool counts_from_one = true;
  bool fractions_below = false;
  for (int column = 0; column < row.used; ++column) {
    counts_from_zero = counts_from_zero && row[column] == std::to_string(column);
    counts_from_one = counts_from_one && row[column] == std::to_string(column + 1);
    fractions_below = fractions_below || sample.records[first + 1][column].find_first_of(".,") != std::string::npos;
  }
  if (fractions_below && (counts_from_zero || (counts_from_one && row.used > 2))) {
    throw InputError(phrase("{} counts {}, {}, ... and could be the columns' names or a row of data.",
                            line_place(source, row.line), row[0], row[1]),
                     phrase("Pass {header} yes or {header} no."));
  }
}

std::vector<std::string> header_names(const HeaderSearch& search, const Record& header) {
  std::vector<std::string> names;
  if (search.omits_row_names(header)) names.emplace_back();
  for (int cell = search.has_own_hash(header) ? 1 : 0; cell < header.used; ++cell) names.emplace_back(header[cell]);
  // "# of rooms" is a name; "# x" is a remark's mark and a name.
  if (!names.empty() && names[0].starts_with("# ") && names[0].find(' ', 2) == std::string::npos) names[0].erase(0, 2);
  return names;
}

}  // namespace

ValueColumns::ValueColumns(const Sample& sample, std::vector<std::string> missing)
    : missing_(std::move(missing)), holds_values_(sample.width) {
  for (int column = 0; column < sample.width; ++column) {
    Tally found;
    for (const int index : sample.body()) add(sample.records[index][column], found);
    holds_values_[column] = found.values > 0 && found.values >= found.words;
  }
}

Tally ValueColumns::tally(const Record& record, int shift) const {
  Tally found;
  const int end = std::min<int>(std::ssize(holds_values_), record.used - shift);
  for (int column = std::max(0, -shift); column < end; ++column) {
    if (holds_values_[column]) add(record[column + shift], found);
  }
  return found;
}

void ValueColumns::add(std::string_view cell, Tally& tally) const {
  if (is_missing_value(cell) || std::ranges::count(missing_, cell) > 0) return;
  ++(is_value(cell) ? tally.values : tally.words);
}

Layout find_layout(const std::string& source, const Sample& sample, const ReadOptions& options) {
  Layout layout{.names = {""}, .value_columns = {sample, options.missing}};
  if (sample.records.empty()) return layout;
  const HeaderSearch search(sample, layout.value_columns, options);
  const std::optional<int> header = search.header();
  const int first = header ? *header : search.first_row();
  const Record& start = sample.records[first];
  if (!header && !options.header) refuse_doubtful_start(source, sample, first);
  if (first > 0) {
    layout.notes.push_back(fmt::format("{}: the table starts here; passed over {} above it.",
                                       line_place(source, start.line), counted(first, "line")));
  }
  layout.has_header = header.has_value();
  layout.first_data_line = start.line;
  layout.least_cells = search.used_columns();
  layout.names.clear();
  if (header) {
    layout.names = header_names(search, start);
    layout.least_cells = std::max(layout.least_cells, static_cast<int>(layout.names.size()));
    layout.first_data_line = start.line + 1;
    if (const int units = search.rows_of_units(first + 1); units > 0) {
      layout.notes.push_back(fmt::format("{}: passed over as a row of units{}.",
                                         line_place(source, sample.records[first + 1].line),
                                         units > 1 ? ", with " + counted(units - 1, "more row") + " of words" : ""));
      layout.first_data_line = sample.records[first + units].line + 1;
    }
  } else if (!options.header) {
    layout.notes.push_back(fmt::format(
        "{}: this looks like data, so the columns are called 1, 2, ... If it holds their names, pass --header yes.",
        line_place(source, start.line)));
    if (sample.width > 2 * std::ssize(sample.records)) {
      layout.notes.back() += " Each row must be one case: if yours are columns, transpose the table.";
    }
  }
  layout.names.resize(std::max(sample.width, layout.least_cells));
  return layout;
}

}  // namespace evinet
