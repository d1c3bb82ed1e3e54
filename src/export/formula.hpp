#pragma once
#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "export/flat_model.hpp"

namespace evinet {

/// How formulas are written. In a pattern, "@" stands for the argument.
struct Notation {
  std::string (*number)(double value, int digits);  ///< Of a value that is not negative; 0 digits means exactly.
  std::string (*name)(std::string_view text);       ///< A user's text as a symbol.
  std::string (*helper)(std::string_view letter, int index);
  int digits = 0;
  std::string_view times;
  std::string_view minus;
  std::string_view wrap;  ///< Goes after every third term of a sum, in the place of a space.
  std::array<std::string_view, kActivationCount> activations;  ///< That of identity only brackets its argument.
  std::string_view exp;
  std::string_view log;
  /// Whether to add the lines for the posterior variance that a log-normal's mean, or a probability, depends on.
  bool exact = false;
};

struct Equation {
  std::string left;
  std::string right;
};

/// The first network of `model` in the columns' own units. Each equation uses only columns and earlier equations.
/// A column whose centre dwarfs its spread is centred first, so that nothing cancels.
[[nodiscard]] std::vector<Equation> equations(const FlatModel& model, const Notation& notation);

/// The name of a feature's symbol: "water", "island=Dream" or "missing(water)".
[[nodiscard]] std::string symbol_name(const FlatModel& model, const FlatFeature& feature);

/// Sentences on how to read the equations. Names are written in the notation.
[[nodiscard]] std::vector<std::string> formula_notes(const FlatModel& model, const Notation& notation);

}  // namespace evinet
