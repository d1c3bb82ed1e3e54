#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "export/flat_model.hpp"

namespace evinet {

/// A column whose mean lies more standard deviations than this from zero is centred.
constexpr double kMostSpreadsUncentred = 20;

/// How formulas are written. `helper`, `power` and `log` are patterns of fmt's.
struct Notation {
  std::string (*name)(std::string_view text);  ///< A user's text as a symbol.
  std::string_view helper;                     ///< A symbol of our own, from its letter and number.
  std::string_view power;  ///< A number, from its digits, its exponent's minus and the exponent; empty for 1e-05.
  int digits = 0;          ///< 0 for all.
  std::string_view times;
  std::string_view minus;
  std::string_view wrap;  ///< Goes after every third term of a sum, in the place of a space.
  std::string_view steps::Function::*function;
  std::string_view log;
  /// Whether to add the lines for the posterior variance that a log-normal's mean, or a probability, depends on.
  bool exact = false;
};

struct Equation {
  std::string left;
  std::string right;
};

/// The first network of `model` in the columns' own units, for a new group. Each equation uses only columns and
/// earlier equations. A column whose centre dwarfs its spread is centred first, so that nothing cancels.
[[nodiscard]] std::vector<Equation> equations(const FlatModel& model, const Notation& notation);

/// The name of a feature's symbol: "water", "island=Dream" or "missing(water)".
[[nodiscard]] std::string symbol_name(const FlatModel& model, const FlatFeature& feature);

/// Sentences on how to read the equations. Names are written in the notation.
[[nodiscard]] std::vector<std::string> formula_notes(const FlatModel& model, const Notation& notation);

}  // namespace evinet
