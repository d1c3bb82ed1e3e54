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

Sample split_head(const Head& head) {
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

}  // namespace evinet
