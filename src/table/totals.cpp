#include "table/totals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/words.hpp"

namespace evinet {
namespace {

constexpr int kMostClosingRows = 10;

enum class RowLabel { none, total, mean, statistic };

RowLabel label_of(std::string_view cell) {
  constexpr std::array<std::string_view, 11> kTotals = {"total",  "totals", "grand total", "subtotal", "sum", "summe",
                                                        "gesamt", "totale", "totaal",      "合计",     "合計"};
  constexpr std::array<std::string_view, 5> kMeans = {"mean", "average", "avg", "mittelwert", "moyenne"};
  constexpr auto kStatistics = std::to_array<std::string_view>({"sd",
                                                                "s.d.",
                                                                "std",
                                                                "stdev",
                                                                "std dev",
                                                                "std. dev.",
                                                                "standard deviation",
                                                                "se",
                                                                "sem",
                                                                "standard error",
                                                                "variance",
                                                                "cv",
                                                                "rsd",
                                                                "median",
                                                                "min",
                                                                "minimum",
                                                                "max",
                                                                "maximum",
                                                                "range",
                                                                "count",
                                                                "n"});
  constexpr std::size_t kLongestLabel = 20;
  if (cell.size() > kLongestLabel) return RowLabel::none;
  const std::string key = folded(cell.ends_with(':') ? cell.substr(0, cell.size() - 1) : cell);
  if (std::ranges::count(kTotals, key) > 0) return RowLabel::total;
  if (std::ranges::count(kMeans, key) > 0) return RowLabel::mean;
  return std::ranges::count(kStatistics, key) > 0 ? RowLabel::statistic : RowLabel::none;
}

/// The first column in which a row holds a word, or null. That is where a label would stand.
const Column* first_word(const TableData& data, int row) {
  const auto column = std::ranges::find_if(data.columns, [&](const Column& candidate) {
    return std::isinf(candidate.values[row]) && candidate.cells.size() > 0;
  });
  return column == data.columns.end() ? nullptr : &*column;
}

RowLabel label_of(const TableData& data, int row) {
  const Column* column = first_word(data, row);
  return column == nullptr ? RowLabel::none : label_of(column->cells[row]);
}

/// Whether a row's first word stands above it too, as "average" may among grades.
bool label_recurs(const TableData& data, int row) { return first_word(data, row)->cells.recurs(row); }

/// The numbers of one column, down to some row.
struct RunningSum {
  double sum = 0;
  double least = kUnread;
  double most = -kUnread;
  int count = 0;
  int nonzero = 0;

  void add(double value) {
    if (!std::isfinite(value)) return;
    sum += value;
    least = std::min(least, value);
    most = std::max(most, value);
    ++count;
    nonzero += value != 0 ? 1 : 0;
  }
};

/// Whether most of a row's numbers are the sums, or under such a label the means, of the `body` above.
bool sums_up(const TableData& data, int row, const std::vector<RunningSum>& body) {
  const RowLabel label = label_of(data, row);
  if (label == RowLabel::mean && label_recurs(data, row)) return false;
  const bool labelled = label == RowLabel::total || label == RowLabel::mean;
  // A label makes a coincidence unlikely, which leaves room for rounded cells.
  const double tolerance = labelled ? 1e-2 : 1e-4;
  int numbers = 0;
  int matches = 0;
  int evidence = 0;
  for (std::size_t index = 0; index < body.size(); ++index) {
    const RunningSum& above = body[index];
    const double value = data.columns[index].values[row];
    if (!std::isfinite(value) || above.nonzero < 2) continue;
    const bool total = std::abs(value - above.sum) <= tolerance * std::abs(above.sum);
    const bool mean = labelled && above.count > 3 && above.least < above.most &&
                      std::abs(value - above.sum / above.count) <= tolerance * (above.most - above.least);
    ++numbers;
    if (total || mean) {
      ++matches;
      evidence += above.nonzero;
    }
  }
  if (matches == 0 || 2 * matches < numbers) return false;
  return labelled || (evidence >= 10 && (matches > 1 || numbers == 1) && evidence >= 4 * matches);
}

/// Whether a row is one word or sentence under a column of numbers, such as a source.
bool is_closing_remark(const TableData& data, int row, const std::vector<RunningSum>& body) {
  const Column* column = first_word(data, row);
  const auto filled = [&](const Column& other) { return !std::isnan(other.values[row]); };
  return column == data.columns.data() && data.columns.size() > 2 && 2 * body[0].count > row &&
         std::ranges::count_if(data.columns, filled) == 1;
}

/// Whether a row has such a label, and no row above it has.
bool is_first_labelled(const TableData& data, int row, RowLabel label) {
  return label_of(data, row) == label && !label_recurs(data, row);
}

/// Where the closing rows start: the number of rows if there are none.
int first_closing_row(const TableData& data) {
  const int earliest = std::min(data.rows(), std::max(2, data.rows() - kMostClosingRows));
  std::vector<RunningSum> body(data.columns.size());
  for (std::size_t index = 0; index < body.size(); ++index) {
    RunningSum running;
    for (const double value : std::span(data.columns[index].values).first(earliest)) running.add(value);
    body[index] = running;
  }
  for (int first = earliest; first < data.rows(); ++first) {
    int row = first;
    // "SD" or "SE" may be a place, so other statistics count only below a sum or a mean.
    while (row < data.rows() && (sums_up(data, row, body) || is_closing_remark(data, row, body) ||
                                 (row > first && is_first_labelled(data, row, RowLabel::statistic)))) {
      ++row;
    }
    if (row == data.rows()) return first;
    for (std::size_t index = 0; index < body.size(); ++index) body[index].add(data.columns[index].values[first]);
  }
  return data.rows();
}

void note_kept_totals(TableData& data, int row, int count) {
  data.notes.push_back(
      fmt::format("{}: this looks like a row of totals{}, but is read as data. Delete it if it is one.",
                  data.place(row), count > 1 ? fmt::format(" (as do {} more)", count - 1) : ""));
}

}  // namespace

void pass_over_totals(TableData& data) {
  const int body = first_closing_row(data);
  if (body < data.rows() && !data.from_file) note_kept_totals(data, body, data.rows() - body);
  if (body < data.rows() && data.from_file) {
    data.notes.push_back(fmt::format("{}: passed over {} of totals or remarks at the end of the table.",
                                     data.place(body), counted(data.rows() - body, "row")));
    data.lines.resize(body);
    for (Column& column : data.columns) {
      column.cells.truncate(body);
      column.values.resize(body);
    }
  }

  const auto has_cells = [](const Column& column) { return column.cells.size() > 0; };
  if (std::ranges::none_of(data.columns, has_cells)) return;
  int first = 0;
  int count = 0;
  for (int row = 0; row < body; ++row) {
    const bool closing_mean = row >= body - kMostClosingRows && is_first_labelled(data, row, RowLabel::mean);
    if ((closing_mean || label_of(data, row) == RowLabel::total) && count++ == 0) first = row;
  }
  if (count > 0) note_kept_totals(data, first, count);
}

}  // namespace evinet
