#pragma once
#include <array>
#include <span>

#include "export/lowering.hpp"
#include "export/source_text.hpp"

namespace evinet {

/// How C or Python writes the steps. A pattern's {0} is the variable that it sets, {1} a size, {2} what it reads, and
/// {3} and {4} a start and an end within the variable or the member's tables; {5} is = at the start, else +=;
/// {6} and {7} are the tables of links and of numbers.
struct Language {
  std::string_view steps::Function::*function;
  NumberSpelling number;
  int indent = 0;
  std::string_view features, sigma, exposure, group, local, group_term;  ///< Expressions.
  /// The links and the numbers, as a member's function names its own, and as other code names tables number 0.
  std::array<std::string_view, 2> own_tables, common_tables;
  std::string_view declare, set_entry, set_entries, linear, dense, squared_norm, softmax, loop, end_loop, may_stop;
  std::string_view product;
  std::string_view indices;      ///< The name of a table of indices, from its number.
  std::string_view index_table;  ///< That name, and the entries.
  /// Steps on stored rows have the variable, its size and the argument; the number of the table, its rows and its
  /// columns; the argument's size; and how many rows to find. `each_row` opens a loop, with the row in `stored`.
  std::string_view each_row, nearest;
  /// The definition of that table, from its number, its columns, and its entries row by row.
  std::string (*stored_table)(int number, int columns, std::span<const double> entries);
  std::string_view link;                                   ///< From, to and weight.
  std::string_view member_function;                        ///< A number, and the body.
  std::string_view link_table, number_table, group_table;  ///< A number, and the entries.
  std::string_view member;  ///< The share, and the numbers of its function, its tables and its group table.
  std::string_view result;  ///< The variable for a result of this name.
  bool parameters = false;  ///< Whether a member writes its parameters, after its parts.
  /// Appends a lower triangle to a member's numbers, in the form that squared_norm reads.
  void (*append_triangle)(std::span<const double> packed, int size, std::vector<std::string>& numbers);
  /// The same for one row of what `dense` reads.
  void (*append_row)(std::span<const double> row, std::vector<std::string>& numbers);
};

/// The parts of a template that hold the model: "functions", "tables", "members" and "part_count"; for each result,
/// by its name, the lines that compute it from `means` and `spreads`; "parameters", the lines that put
/// LoweredModel::parameters into `parts`; "local", the lines that set Language::local; and "has_local", which says
/// whether there are any.
[[nodiscard]] TemplateValues source_steps(const LoweredModel& model, const Language& language);

}  // namespace evinet
