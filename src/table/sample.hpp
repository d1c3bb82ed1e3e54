#pragma once
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "table/records.hpp"

namespace evinet {

/// The first lines of a file, from which its layout is judged.
struct Head {
  std::string source;
  std::int64_t first_line = 1;
  std::vector<std::string> lines;
  bool is_all = false;  ///< The file ends with them.
};

/// The head, split at one delimiter.
struct Sample {
  char delimiter = kNoDelimiter;
  std::vector<Record> records;  ///< Those that are not empty.
  int width = 1;                ///< The size of record that accounts for the most cells; 1 only if none is wider.
  std::vector<int> regular;     ///< The records of that size.
  bool lone_quote = false;      ///< One that stands for a cell has cut it short.

  /// The later half of the regular records, which lies clear of titles.
  [[nodiscard]] std::span<const int> body() const { return std::span(regular).subspan(regular.size() / 2); }
};

/// Whether a head of so many lines and bytes needs more to see past the titles.
[[nodiscard]] bool head_has_room(std::size_t lines, std::size_t bytes);

/// The head above any legend, split at `delimiter` or else at the one that makes the best table of it.
[[nodiscard]] Sample sample_text(Head head, std::optional<char> delimiter);
/// The same from a sheet's first records that are not empty.
[[nodiscard]] Sample sample_sheet(std::vector<Record> records);

/// Whether a cell is a number, a date or a time.
[[nodiscard]] bool is_value(std::string_view cell);
[[nodiscard]] int values_in(const Record& record);

}  // namespace evinet
