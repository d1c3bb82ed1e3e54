#include "base/text_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace evinet {

std::string aligned(const TextRows& rows, int indent) {
  const auto characters = [](const std::string& cell) {
    return std::count_if(cell.begin(), cell.end(), [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
  };
  std::vector<std::ptrdiff_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t col = 0; col < row.size(); ++col) widths[col] = std::max(widths[col], characters(row[col]));
  }
  std::string text;
  for (const auto& row : rows) {
    text.append(indent, ' ');
    for (std::size_t col = 0; col < row.size(); ++col) {
      text += col + 1 < row.size() ? fmt::format("{:<{}}  ", row[col], widths[col]) : row[col];
    }
    text += '\n';
  }
  return text;
}

std::string rounded(double value) {
  if (std::isnan(value)) return "-";
  const bool whole = std::fabs(value) >= 1e3 && std::fabs(value) < 1e7;
  return whole ? fmt::format("{:.0f}", value) : fmt::format("{:.4g}", value);
}

}  // namespace evinet
