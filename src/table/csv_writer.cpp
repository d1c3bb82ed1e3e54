#include "table/csv_writer.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <cmath>
#include <set>

#include "base/words.hpp"
#include "evinet/error.hpp"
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

OutputColumn number_column(std::string name, const std::vector<double>& values) {
  return {std::move(name), [&values](int row) { return csv_number(values[row]); }, &values};
}

void write_columns(const Table& table, const std::vector<std::string>& keep, std::vector<OutputColumn> results,
                   const std::function<void(std::string_view)>& write) {
  std::vector<OutputColumn> columns;
  for (const std::string& name : keep) {
    const int kept = table.column(name);
    columns.push_back({table.name(kept), [&table, kept](int row) { return csv_text(table.text(row, kept)); }});
  }
  std::ranges::move(results, std::back_inserter(columns));
  std::vector<std::string> cells;
  std::set<std::string_view> names;
  for (const OutputColumn& column : columns) {
    if (!names.insert(column.name).second) {
      throw InputError(fmt::format("The output would have two columns named {}. Change --keep, or rename a column.",
                                   in_quotes(column.name)));
    }
    cells.push_back(csv_text(column.name));
  }
  constexpr std::size_t kPieceBytes = 1U << 16U;
  std::string piece = csv_line(cells);
  for (int row = 0; row < table.rows(); ++row) {
    for (std::size_t col = 0; col < columns.size(); ++col) cells[col] = columns[col].cell(row);
    piece += csv_line(cells);
    if (piece.size() < kPieceBytes) continue;
    write(piece);
    piece.clear();
  }
  write(piece);
}

}  // namespace evinet
