#pragma once
#include <cstdint>
#include <string>
#include <string_view>

// What a workbook's cell stores, spelled as a table of text would have it.
namespace evinet {

/// What a cell's format says that its number means.
struct NumberFormat {
  enum class Kind : std::uint8_t { number, date, time_of_day, duration };
  Kind kind = Kind::number;
  std::uint8_t least_digits = 0;  ///< Of a code that is shown with leading zeros.
};

/// One of the formats that a workbook gives by number alone.
[[nodiscard]] NumberFormat built_in_format(int id);
/// From a code such as "0.00" or "dd/mm/yyyy".
[[nodiscard]] NumberFormat coded_format(std::string_view code);

/// A number in full, or a date or time to the millisecond. Days count from 1900, or else from 1904.
[[nodiscard]] std::string number_text(double value, NumberFormat format, bool from_1904);

/// Appends stored text, in which _x000D_ stands for a character that XML cannot hold. Line ends become line feeds.
void append_stored_text(std::string_view stored, std::string& text);

}  // namespace evinet
