#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace evinet {

/// The values that one input may take: from `low` to `high`, perhaps in steps, or else those that are listed.
struct Range {
  std::string column;
  double low = 0;
  double high = 0;
  std::optional<double> step;
  std::vector<std::string> values;  ///< Numbers or levels, spelled as the table's cells are.
};

/// From "COL=LOW:HIGH", "COL=LOW:HIGH:STEP" or "COL=A,B,C". Throws InputError for any other text.
[[nodiscard]] Range parse_range(std::string_view text);

}  // namespace evinet
