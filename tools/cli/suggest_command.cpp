#include "commands.hpp"
#include "console.hpp"
#include "long_run.hpp"

namespace evinet::cli {

int run_suggest(const Arguments& arguments) {
  SuggestOptions options = arguments.suggest;
  options.range = arguments.range;
  options.level = arguments.level;
  ReadOptions read = arguments.read;
  read.sheet.reset();
  read.skip.reset();
  if (arguments.candidates) options.candidates = read_table(*arguments.candidates, read);
  Arguments for_runs = arguments;
  for_runs.read.needs_rows = false;
  const Suggestions found = monitored(for_runs, [&](const Table& table, const FitOptions& fit, const Monitor& monitor) {
    return suggest(table, fit, options, monitor);
  });
  std::vector<std::string> warnings;
  warnings.reserve(found.warnings.size());
  for (const Phrase& warning : found.warnings) warnings.push_back(warning.text());
  warn(warnings, arguments.quiet);
  std::vector<std::string> names(found.runs.columns());
  for (int column = 0; column < names.size(); ++column) names[column] = found.runs.name(column);
  return deliver(arguments, [&](const auto& write) { write_csv(found.prediction, found.runs, names, write); });
}

}  // namespace evinet::cli
