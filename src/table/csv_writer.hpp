#pragma once
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "evinet/table.hpp"

namespace evinet {

/// The shortest text that reads back as `value`; empty for NaN.
[[nodiscard]] std::string csv_number(double value);

/// `text` as one cell, quoted if need be. Text that a spreadsheet would run as a formula gets a leading apostrophe;
/// a number such as -1 is left alone.
[[nodiscard]] std::string csv_text(std::string_view text);

/// Cells made by csv_number and csv_text, joined by commas and ended by a line feed.
[[nodiscard]] std::string csv_line(std::span<const std::string> cells);

struct OutputColumn {
  std::string name;
  std::function<std::string(int row)> cell;
  const std::vector<double>* numbers = nullptr;  ///< Those behind the cells of a number_column.
};

/// The values must outlive it.
[[nodiscard]] OutputColumn number_column(std::string name, const std::vector<double>& values);

/// Writes CSV in pieces: for each row of `table`, its columns that `keep` names, and then `results`. Throws InputError,
/// before any piece, if the table lacks one of those, or if two columns have one name.
void write_columns(const Table& table, const std::vector<std::string>& keep, std::vector<OutputColumn> results,
                   const std::function<void(std::string_view)>& write);

}  // namespace evinet
