#include "table/csv_writer.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <cmath>

#include "base/words.hpp"
#include "table/numbers.hpp"

namespace evinet {

std::string csv_number(double value) { return std::isnan(value) ? "" : fmt::to_string(value); }

std::string csv_text(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  const bool formula = first != std::string_view::npos && std::string_view("=+-@").find(text[first]) != text.npos &&
                       first + 1 < text.size() && !is_number(text);
  std::string cell = (formula ? "'" : "") + std::string(text);
  // Spreadsheets in many countries split at semicolons or tabs, which would start a new cell inside this one.
  if (cell.find_first_of(",;\t\"\r\n") == std::string::npos && trimmed(cell).size() == cell.size()) return cell;
  std::string result(csv_write(nullptr, 0, cell.data(), cell.size()), '\0');
  csv_write(result.data(), result.size(), cell.data(), cell.size());
  return result;
}

std::string csv_line(std::span<const std::string> cells) { return fmt::format("{}\n", fmt::join(cells, ",")); }

}  // namespace evinet
