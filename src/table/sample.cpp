#include "table/sample.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "evinet/error.hpp"
#include "table/dates.hpp"
#include "table/limits.hpp"
#include "table/numbers.hpp"

namespace evinet {
namespace {

/// A line that is not blank.
struct FilledLine {
  std::size_t index = 0;
  bool after_gap = false;
  int values = 0;
};

/// A legend is lines of words after a blank line below the rows. Beside a short table it could outweigh them, so the
/// layout is judged without it. RowCollector still sees it, and notes what it passes over.
/// Returns the index of the line that starts one, or else `none`.
std::size_t legend_start(std::span<const FilledLine> lines, std::size_t none) {
  // So many lines of several values are rows. A setting above a table has one value, and a legend's line seldom more.
  constexpr int kLeastRows = 3;
  const auto rows = std::search_n(lines.rbegin(), lines.rend(), kLeastRows, 2,
                                  [](auto line, int least) { return line.values >= least; });
  if (rows == lines.rend()) return none;
  const auto first = std::find_if(rows.base(), lines.end(), [](const FilledLine& line) { return line.after_gap; });
  const auto with_values = std::count_if(first, lines.end(), [](const FilledLine& line) { return line.values > 0; });
  return first != lines.end() && 2 * with_values <= lines.end() - first ? first->index : none;
}

std::size_t lines_above_legend(const Head& head) {
  // The delimiter is not known yet, so each that it might be parts the words.
  constexpr std::string_view kBetweenWords = "\t;,| \"";
  constexpr int kMostWords = 100;
  std::vector<FilledLine> filled;
  for (std::size_t index = 0; index < head.lines.size(); ++index) {
    const std::string_view text = head.lines[index];
    std::size_t start = text.find_first_not_of(kBetweenWords);
    if (start == std::string_view::npos) continue;
    FilledLine line{.index = index, .after_gap = !filled.empty() && filled.back().index + 1 < index};
    for (int word = 0; word < kMostWords && start != std::string_view::npos; ++word) {
      const std::size_t end = text.find_first_of(kBetweenWords, start);
      line.values += is_value(text.substr(start, end - start)) ? 1 : 0;
      start = text.find_first_not_of(kBetweenWords, end);
    }
    filled.push_back(line);
  }
  return legend_start(filled, head.lines.size());
}

Sample sample_of(std::vector<Record> records, char delimiter) {
  Sample sample{.delimiter = delimiter, .records = std::move(records)};
  std::map<int, std::int64_t> cells_by_size;
  for (std::size_t index = 0; index < sample.records.size(); ++index) {
    // Neither a long remark nor a long list of settings must outweigh the rows below it.
    const Record& record = sample.records[index];
    const bool remark = record.is_comment() || (delimiter == kBlanks && values_in(record) == 0);
    const int weight = index < sample.records.size() / 2 ? 1 : 4;
    if (record.size() > 1) cells_by_size[record.size()] += remark ? 1 : weight * record.size();
  }
  if (!cells_by_size.empty()) {
    sample.width = std::ranges::max_element(cells_by_size, {}, [](const auto& entry) { return entry.second; })->first;
  }
  for (int index = 0; index < std::ssize(sample.records); ++index) {
    if (sample.records[index].size() == sample.width) sample.regular.push_back(index);
  }
  return sample;
}

Sample split_head(const Head& head, char delimiter) {
  std::vector<Record> records;
  bool lone_quote = false;
  RecordSplitter splitter(delimiter, head.source);
  try {
    for (std::size_t index = 0; index < head.lines.size(); ++index) {
      const Record* record = splitter.feed(head.lines[index], head.first_line + static_cast<std::int64_t>(index));
      if (record != nullptr && record->filled > 0) records.push_back(*record);
      if (record != nullptr && record->size() > kMaxColumns) break;
    }
    if (head.is_all) splitter.finish();
  } catch (const InputError& error) {  // Reading meets it again if this delimiter is chosen.
    lone_quote = dynamic_cast<const LoneQuoteError*>(&error) != nullptr;
  }
  Sample sample = sample_of(std::move(records), delimiter);
  sample.lone_quote = lone_quote;
  return sample;
}

std::int64_t last_regular_line(const Sample& sample) { return sample.records[sample.regular.back()].line; }

/// Whether blanks make a better table than `other`. They part words too, so they must earn it.
bool blanks_win(const Sample& blanks, const Sample& other) {
  if (blanks.width == 1) return false;
  const Record& last = blanks.records[blanks.regular.back()];
  if (other.width == 1) {
    // Not if it is one column of phrases, such as "New York" or "10 cm", under a name.
    const bool under_one_name = blanks.records.front().size() == 1 && values_in(blanks.records[blanks.regular[0]]) > 0;
    if (values_in(last) == last.size()) return true;
    return blanks.regular.size() > 1 &&
           (values_in(last) > 0 ? !under_one_name : blanks.regular.size() == blanks.records.size());
  }
  if (last.line > last_regular_line(other) && blanks.regular.size() > 2 * other.regular.size()) return true;
  if (other.delimiter != ',' || last.line < last_regular_line(other)) return false;
  // The commas may all be inside numbers: "1,5 2,5".
  // The last record alone may be a remark, such as "Source: lab".
  for (const Record* record : {&blanks.records[blanks.body().front()], &last}) {
    for (int index = 0; index < record->size(); ++index) {
      const std::string_view cell = (*record)[index];
      if (cell.find(',') != std::string_view::npos && !is_value(cell)) return false;
    }
  }
  return blanks.regular.size() >= other.regular.size();
}

/// Whether it is one name over values that hold what looks like a delimiter, such as 1,5 or 2024-01-05 10:30.
bool is_one_named_column(const Head& head, const Sample& sample) {
  if (sample.records.front().size() > 1) return false;
  const Sample whole = split_head(head, kNoDelimiter);
  return std::all_of(whole.records.begin() + (whole.records.empty() ? 0 : 1), whole.records.end(),
                     [](const Record& record) { return is_value(record[0]) || is_missing_value(record[0]); });
}

/// The head, split at the delimiter that makes the best table of it.
Sample best_split(const Head& head) {
  Sample best;
  for (const char delimiter : {'\t', ';', ',', '|'}) {  // On a tie, the one that is rarer inside cells.
    const auto holds_it = [&](const std::string& line) { return line.find(delimiter) != std::string::npos; };
    if (std::ranges::none_of(head.lines, holds_it)) continue;
    Sample sample = split_head(head, delimiter);
    // Rows that are sound up to a lone quote must not lose to a wrong delimiter that never meets it.
    if (sample.lone_quote && sample.width > 1 && sample.regular.size() == sample.records.size()) return sample;
    if (sample.width > 1 && sample.regular.size() > best.regular.size()) best = std::move(sample);
  }
  if (Sample blanks = split_head(head, kBlanks); blanks_win(blanks, best)) best = std::move(blanks);
  return best.width == 1 || is_one_named_column(head, best) ? split_head(head, kNoDelimiter) : best;
}

}  // namespace

bool is_value(std::string_view cell) { return is_number(cell) || is_date(cell) || parse_time(cell); }

int values_in(const Record& record) {
  int count = 0;
  for (int cell = 0; cell < record.size(); ++cell) count += is_value(record[cell]) ? 1 : 0;
  return count;
}

bool head_has_room(std::size_t lines, std::size_t bytes) {
  constexpr std::size_t kHeadLines = 1000;
  constexpr std::size_t kHeadBytes = 1 << 18;
  constexpr std::size_t kLeastLines = 8;
  return lines < kHeadLines && (bytes < kHeadBytes || lines < kLeastLines);
}

Sample sample_text(Head head, std::optional<char> delimiter) {
  const std::size_t lines = lines_above_legend(head);
  head.is_all = head.is_all || lines < head.lines.size();
  head.lines.resize(lines);
  return delimiter ? split_head(head, *delimiter) : best_split(head);
}

Sample sample_sheet(std::vector<Record> records) {
  std::vector<FilledLine> filled;
  filled.reserve(records.size());
  for (std::size_t index = 0; index < records.size(); ++index) {
    const bool after_gap = index > 0 && records[index - 1].line + 1 < records[index].line;
    filled.push_back({.index = index, .after_gap = after_gap, .values = values_in(records[index])});
  }
  records.resize(legend_start(filled, records.size()));
  return sample_of(std::move(records), ',');
}

}  // namespace evinet
