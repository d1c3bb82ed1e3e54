#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "export/equation_writer.hpp"
#include "export/flat_model.hpp"

namespace evinet {

/// A column whose mean lies more standard deviations than this from zero is centred.
constexpr double kMostSpreadsUncentred = 20;

/// Whether a target fitted by its logarithm gets its mean, or only the network's own value. A plain model is the same
/// in every notation.
[[nodiscard]] inline bool gives_mean(const FlatModel& model, const Notation& notation) {
  return notation.exact || model.plain;
}

/// The first network of `model` in the columns' own units, for a new group. Each equation uses only columns and
/// earlier equations. A column whose centre dwarfs its spread is centred first, so that nothing cancels.
[[nodiscard]] std::vector<Equation> equations(const FlatModel& model, const Notation& notation);

/// The name of a feature's symbol: "water", "island=Dream" or "missing(water)".
[[nodiscard]] std::string symbol_name(const FlatModel& model, const FlatFeature& feature);

/// Sentences on how to read the equations. Names are written in the notation.
[[nodiscard]] std::vector<std::string> formula_notes(const FlatModel& model, const Notation& notation);

}  // namespace evinet
