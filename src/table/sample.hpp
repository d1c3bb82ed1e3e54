#pragma once
#include <cstdint>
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
};

/// The head, split at one delimiter.
struct Sample {
  char delimiter = kNoDelimiter;
  std::vector<Record> records;  ///< Those that are not empty.
  int width = 1;                ///< The size of record that accounts for the most cells; 1 only if none is wider.
  std::vector<int> regular;     ///< The records of that size.
};

[[nodiscard]] Sample split_head(const Head& head, char delimiter);

/// The head, split at the delimiter that makes the best table of it.
[[nodiscard]] Sample split_head(const Head& head);

/// Whether a cell is a number, a date or a time.
[[nodiscard]] bool is_value(std::string_view cell);

}  // namespace evinet
