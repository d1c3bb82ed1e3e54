#pragma once
#include <array>
#include <optional>
#include <string_view>

/// Numbers, and the words for their absence, as people and programs write them. Cells come without padding.
namespace evinet {

enum class Decimal { unknown, point, comma };

[[nodiscard]] constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// A finite number as programs or spreadsheets write it: 1,234.5, 1 234,5, (3), 3-, $3 or 3% (which is 0.03).
/// With an unknown decimal mark, nothing if the cell could mean two numbers.
[[nodiscard]] std::optional<double> parse_number(std::string_view cell, Decimal decimal);

/// Whether it is a number with either decimal mark.
[[nodiscard]] bool is_number(std::string_view cell);

/// The currency sign in a cell, or nothing.
[[nodiscard]] std::string_view currency_sign(std::string_view cell);

inline constexpr std::string_view kMissingInCapitals = "NA";  // Na is sodium.
/// In any letter case.
inline constexpr auto kMissingWords = std::to_array<std::string_view>(
    {"n/a", "#n/a", "<na>", "<missing>", "<undefined>", "nan", "-nan", "null", "?", "\\n"});
/// In any letter case, but not in a category.
inline constexpr auto kMissingValueWords =
    std::to_array<std::string_view>({"na", "n.a.", "none", "nat", "missing", "."});

/// Whether a cell means "no value" in any column: empty, NA, NaN, null, ? and the like.
[[nodiscard]] bool is_missing(std::string_view cell);
/// The same in a column of numbers or dates, where words such as "none" cannot be levels.
[[nodiscard]] bool is_missing_value(std::string_view cell);

}  // namespace evinet
