#pragma once
#include <optional>
#include <string>
#include <vector>

#include "evinet/fit.hpp"
#include "evinet/range.hpp"

namespace evinet {

struct Setting {
  std::string column;
  std::string value;
};

struct SuggestOptions {
  /// "min", "max", a number to hit or "explore": one for each target, or one for all.
  std::vector<std::string> goal;
  int count = 1;
  std::vector<Range> range;  ///< An input without one keeps to the values or the span that the table shows.
  std::vector<Setting> fix;
  /// Each is linear in the inputs, as "2*a + b <= 120", or bounds one measured column, as "impurity < 0.5".
  std::vector<std::string> require;
  std::optional<Table> candidates;  ///< If set, runs are picked from its rows. The command line calls it --from.
  double level = PredictOptions().level;
};

struct Suggestions {
  Table runs;                   ///< The inputs of each, and then any other columns of the candidates.
  std::vector<bool> is_number;  ///< For each of those columns. The others hold text.
  Prediction prediction;        ///< For those runs. In a first design, which has no model, it is all NaN.
  std::vector<int> candidate_rows;
  std::vector<Phrase> warnings;
};

/// Fits the runs of `table` that have a result, and chooses the next ones. Rows without a result are under way. With
/// too few results it spreads the runs evenly. It gives fewer than `count` if no more are left, or if it is stopped.
/// Throws InputError if the options cannot be read, or leave no possible run.
[[nodiscard]] Suggestions suggest(const Table& table, const FitOptions& fit_options, const SuggestOptions& options,
                                  const Monitor& monitor = {});

}  // namespace evinet
