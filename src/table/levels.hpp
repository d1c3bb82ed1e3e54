#pragma once
#include <span>
#include <string>
#include <vector>

#include "evinet/table.hpp"

/// From the spellings in a column to the levels of a category.
namespace evinet {

inline constexpr int kMissingLevel = -1;
inline constexpr int kUnknownLevel = -2;

struct Spelling {
  std::string text;
  int count = 0;
  int first_row = 0;
};

/// The different texts in some rows of a column, in the order in which they first come.
struct Spellings {
  std::vector<Spelling> distinct;
  int missing = 0;
  bool complete = true;  ///< False if counting stopped at the most that were asked for.
};

[[nodiscard]] Spellings count_spellings(const Table& table, int column, std::span<const int> rows, int most);

/// Whether there are too few repeats to learn anything from, as with a remark in one or two rows.
[[nodiscard]] constexpr bool is_free_text(int levels, int present, int rows) {
  return levels == present ? levels > (present < rows ? 0 : 2) : levels > 20 && 2 * levels > present;
}

/// The sorted levels that spellings stand for. Those that differ only in letter case, in Unicode form or as 1 from 1.0
/// are one level; but short codes that each recur, such as AA and Aa, stay apart. Either way a warning says so.
/// In a verbatim column all stay apart.
[[nodiscard]] std::vector<std::string> learn_levels(const Table& table, int column, const Spellings& spellings,
                                                    std::vector<std::string>& warnings);

/// For each row, its place in `levels`, or kMissingLevel or kUnknownLevel.
[[nodiscard]] std::vector<int> match_levels(const Table& table, int column, std::span<const int> rows,
                                            std::span<const std::string> levels);

}  // namespace evinet
