#include "table/legend.hpp"

#include <algorithm>
#include <vector>

namespace evinet {
namespace {

/// A line that is not blank.
struct FilledLine {
  std::size_t index = 0;
  bool after_gap = false;
  int values = 0;
};

/// The index of the line that starts a legend, or else `none`.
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

}  // namespace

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

std::size_t records_above_legend(std::span<const Record> records) {
  std::vector<FilledLine> filled;
  filled.reserve(records.size());
  for (std::size_t index = 0; index < records.size(); ++index) {
    const bool after_gap = index > 0 && records[index - 1].line + 1 < records[index].line;
    filled.push_back({.index = index, .after_gap = after_gap, .values = values_in(records[index])});
  }
  return legend_start(filled, records.size());
}

}  // namespace evinet
