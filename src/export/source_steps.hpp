#pragma once
#include <span>

#include "export/lowering.hpp"
#include "export/source_text.hpp"

namespace evinet {

/// How C or Python writes the steps. A pattern's {0} is the variable that it sets, {1} a size, {2} what it reads, and
/// {3} and {4} a start and an end within the variable or the member's tables; {5} is = at the start, else +=.
struct Language {
  std::string_view steps::Function::*function;
  int indent = 0;
  std::string_view features, sigma, exposure, group, number, group_term;  ///< Expressions.
  std::string_view declare, set_entry, set_entries, indices, linear, squared_norm, softmax, loop, end_loop, may_stop;
  std::string_view link;                            ///< From, to and weight.
  std::string_view member_function, member_tables;  ///< A number, and the body; or the links and the numbers.
  std::string_view group_table;                     ///< A number, and the entries.
  std::string_view member;  ///< The share, and the numbers of its function, its tables and its group table.
  std::string_view result;  ///< The variable for a result of this name.
  bool parameters = false;  ///< Whether a member writes its parameters, after its parts.
  /// Appends a lower triangle to a member's numbers, in the form that squared_norm reads.
  void (*append_triangle)(std::span<const double> packed, int size, std::vector<std::string>& numbers);
};

/// The parts of a template that hold the model: "functions", "tables", "members" and "part_count"; for each result,
/// by its name, the lines that compute it from `means` and `spreads`; and "squared_norm", if that step is used.
[[nodiscard]] TemplateValues source_steps(const LoweredModel& model, const Language& language);

}  // namespace evinet
