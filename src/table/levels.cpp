#include "table/levels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "base/words.hpp"
#include "evinet/error.hpp"
#include "table/column_values.hpp"
#include "table/table_data.hpp"

namespace evinet {
namespace {

/// Equal for spellings that may be one level. It sorts numbers by value, ahead of words.
using LevelKey = std::pair<double, std::string>;

LevelKey level_key(const std::string& text, Decimal decimal) {
  // Brackets, signs and leading zeros tell codes apart, and a double cannot tell long ones apart.
  const bool code = text.size() > 15 || text.find_first_not_of("0123456789.,e+- ") != std::string::npos ||
                    text.ends_with('-') || (text.size() > 1 && text[0] == '0' && is_digit(text[1]));
  auto number = parse_number(text, decimal);
  if (!number) number = parse_number(text, Decimal::unknown);
  return {number.value_or(kUnread), number && !code ? "" : folded(text)};
}

/// Finds a spelling's level: the one spelled alike or else, unless the column is verbatim, the only one with its key.
class LevelIndex {
 public:
  LevelIndex(std::span<const std::string> levels, const Column& column) : column_(column) {
    for (int level = 0; level < std::ssize(levels); ++level) {
      verbatim_.emplace(levels[level], level);
      exact_.emplace(normalised(levels[level]), level);
      const auto [entry, fresh] = loose_.emplace(level_key(levels[level], column.decimal), level);
      if (!fresh) entry->second = kUnknownLevel;
      // A program that read 01 as a number saves it as 1.
      const auto [number, first] = by_value_.emplace(entry->first.first, level);
      if (!first) number->second = kUnknownLevel;
    }
  }

  [[nodiscard]] int find(const std::string& text) const {
    if (const auto entry = verbatim_.find(text); entry != verbatim_.end()) return entry->second;
    if (column_.lacks_level(text)) return kMissingLevel;
    if (column_.verbatim) return kUnknownLevel;
    if (const auto entry = exact_.find(normalised(text)); entry != exact_.end()) return entry->second;
    const LevelKey key = level_key(text, column_.decimal);
    if (const auto entry = loose_.find(key); entry != loose_.end()) return entry->second;
    const auto entry = key.second.empty() && std::isfinite(key.first) ? by_value_.find(key.first) : by_value_.end();
    return entry == by_value_.end() ? kUnknownLevel : entry->second;
  }

 private:
  const Column& column_;
  std::map<std::string, int> verbatim_;
  std::map<std::string, int> exact_;
  std::map<LevelKey, int> loose_;
  std::map<double, int> by_value_;
};

/// The one word that a lone letter begins, as "F" does "Female". Words in capitals are codes, as AB is beside A.
std::optional<std::string> word_for_initial(const std::string& letter, std::span<const std::string> words) {
  const auto is_begun = [&](const std::string& word) {
    return word.size() > 1 && word[1] >= 'a' && word[1] <= 'z' && folded(word).starts_with(folded(letter));
  };
  if (letter.size() != 1 || std::ranges::count_if(words, is_begun) != 1) return std::nullopt;
  return *std::ranges::find_if(words, is_begun);
}

/// Warns of the first word that may be a slip for a common one: a rare "north." beside "north", or an initial.
void warn_of_slip(const Table& table, int column, const Spellings& spellings, std::span<const std::string> levels,
                  std::vector<std::string>& warnings) {
  constexpr int kMostRare = 2;
  constexpr int kLeastCommon = 5;
  constexpr std::size_t kMostCompared = 50;
  constexpr std::size_t kShortestWord = 3;
  std::vector<std::string> common;
  std::vector<const Spelling*> doubtful;
  for (const Spelling& spelling : spellings.distinct) {
    if (std::ranges::any_of(spelling.text, is_digit)) continue;  // Codes are alike anyway.
    if (spelling.count >= kLeastCommon && common.size() < kMostCompared &&
        std::ranges::find(levels, spelling.text) != levels.end())
      common.push_back(spelling.text);
    if ((spelling.count <= kMostRare || spelling.text.size() == 1) && doubtful.size() < kMostCompared)
      doubtful.push_back(&spelling);
  }
  for (const Spelling* spelling : doubtful) {
    const bool is_short = spelling->text.size() < kShortestWord;
    const auto meant = is_short ? word_for_initial(spelling->text, common) : nearest_name(spelling->text, common);
    if (!meant || folded(*meant) == folded(spelling->text)) continue;
    if (meant->size() < kShortestWord && spelling->count > kMostRare) continue;  // Such as N and Na.
    warnings.push_back(fmt::format("{}: {} is a level of its own, in {}. If it means {}, correct it.",
                                   cell_place(table, spelling->first_row, column), in_quotes(spelling->text),
                                   counted(spelling->count, "row"), in_quotes(*meant)));
    return;
  }
}

}  // namespace

Spellings count_spellings(const Table& table, int column, std::span<const int> rows, int most) {
  Spellings spellings;
  std::unordered_map<std::string, int> codes;
  for (const int row : rows) {
    const auto [entry, fresh] = codes.try_emplace(table.text(row, column), kMissingLevel);
    if (fresh && !table.data().columns[column].lacks_level(entry->first)) {
      if (std::ssize(spellings.distinct) == most) {
        spellings.complete = false;
        break;
      }
      entry->second = static_cast<int>(spellings.distinct.size());
      spellings.distinct.push_back({.text = entry->first, .first_row = row});
    }
    ++(entry->second == kMissingLevel ? spellings.missing : spellings.distinct[entry->second].count);
  }
  return spellings;
}

std::vector<std::string> learn_levels(const Table& table, int column, const Spellings& spellings,
                                      std::vector<std::string>& warnings) {
  const bool verbatim = table.data().columns[column].verbatim;
  std::map<LevelKey, std::map<std::string, Spelling>> groups;  // Each by its spellings in one Unicode form.
  for (const Spelling& spelling : spellings.distinct) {
    if (!is_utf8(spelling.text)) {
      throw InputError(fmt::format("{}: {} is not UTF-8 text.", cell_place(table, spelling.first_row, column),
                                   in_quotes(spelling.text)));
    }
    auto& group = groups[level_key(spelling.text, table.data().columns[column].decimal)];
    const auto [entry, fresh] = group.emplace(verbatim ? spelling.text : normalised(spelling.text), spelling);
    if (fresh) continue;
    if (spelling.count > entry->second.count) entry->second.text = spelling.text;
    entry->second.count += spelling.count;
  }

  std::vector<std::string> levels;
  bool warned = false;
  for (const auto& [key, group] : groups) {
    const auto count_of = [](const auto& entry) { return entry.second.count; };
    const auto usual = std::ranges::max_element(group, {}, count_of);
    const bool words = std::isinf(key.first);
    const bool apart = verbatim || (words && key.second.size() <= 2 &&
                                    std::ranges::min_element(group, {}, count_of)->second.count > 1);
    for (auto entry = group.begin(); entry != group.end(); ++entry) {
      if (apart || entry == usual) levels.push_back(entry->second.text);
      if (entry == usual || !words || std::exchange(warned, true)) continue;
      warnings.push_back(fmt::format("{}: {} differs from {} only in how it is typed, and is read as {} level.",
                                     cell_place(table, entry->second.first_row, column), in_quotes(entry->second.text),
                                     in_quotes(usual->second.text), apart ? "another" : "the same"));
    }
  }
  warn_of_slip(table, column, spellings, levels, warnings);
  return levels;
}

std::vector<int> match_levels(const Table& table, int column, std::span<const int> rows,
                              std::span<const std::string> levels) {
  constexpr std::size_t kMostRemembered = 100'000;
  const LevelIndex index(levels, table.data().columns[column]);
  std::unordered_map<std::string, int> known;
  std::vector<int> codes;
  codes.reserve(rows.size());
  for (const int row : rows) {
    if (known.size() == kMostRemembered) known.clear();
    const auto [entry, fresh] = known.try_emplace(table.text(row, column), kMissingLevel);
    if (fresh) entry->second = index.find(entry->first);
    codes.push_back(entry->second);
  }
  return codes;
}

}  // namespace evinet
