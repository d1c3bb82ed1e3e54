#pragma once
#include <span>
#include <string>
#include <string_view>

namespace evinet {

/// The shortest text that reads back as `value`; empty for NaN.
[[nodiscard]] std::string csv_number(double value);

/// `text` as one cell, quoted if need be. Text that a spreadsheet would run as a formula gets a leading apostrophe;
/// a number such as -1 is left alone.
[[nodiscard]] std::string csv_text(std::string_view text);

/// Cells made by csv_number and csv_text, joined by commas and ended by a line feed.
[[nodiscard]] std::string csv_line(std::span<const std::string> cells);

}  // namespace evinet
