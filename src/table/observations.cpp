#include "table/observations.hpp"

#include <algorithm>

#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "table/find_columns.hpp"
#include "table/levels.hpp"
#include "table/limits.hpp"

namespace evinet {
namespace {

bool is_whole(double value) { return value == std::floor(value); }

/// The values of a column that describes every row.
std::vector<double> checked_values(const Encoding& encoding, const SourceColumn& source, const Table& table, int column,
                                   std::span<const int> rows, const auto& allowed, const char* need) {
  std::vector<double> values = learnt_values(encoding, source, table, column, rows);
  if (const auto wrong = std::ranges::find_if_not(values, allowed); wrong != values.end()) {
    const int row = rows[wrong - values.begin()];
    throw InputError(cell_place(table, row, column), phrase("{}, not {}.", need, in_quotes(table.text(row, column))),
                     phrase("Correct the cell, or remove the row."));
  }
  return values;
}

}  // namespace

Observations observe_conditions(const Encoding& encoding, const Table& table, std::span<const int> rows) {
  Observations observed{.sigma = encode_sigma(encoding, table, rows), .typical_exposure = encoding.typical_exposure};
  if (const SourceColumn* source = encoding.column_with(ColumnRole::exposure)) {
    const bool trials = std::ranges::count(encoding.targets, TargetKind::proportion, &Target::kind) > 0;
    observed.exposure = checked_values(
        encoding, *source, table, require_column(encoding, table, *source), rows,
        [&](double value) { return value > 1 / kMaxMagnitude && (!trials || is_whole(value)); },
        trials ? "a number of trials must be whole and positive" : "an exposure must be positive");
  }
  return observed;
}

Observations observe(const Encoding& encoding, const Table& table, std::span<const int> rows) {
  Observations observed = observe_conditions(encoding, table, rows);
  if (encoding.classifies()) return observed;
  const int targets = static_cast<int>(encoding.targets.size());
  observed.values = Matrix(static_cast<int>(rows.size()), targets, Observation{}.value);
  observed.sides.resize(targets);
  for (int k = 0; k < targets; ++k) {
    const Target& target = encoding.targets[k];
    const std::optional<int> column = locate(encoding, table, target.name);
    if (!column) continue;
    std::ranges::copy(
        learnt_values(encoding, target_source(encoding, target), table, *column, rows, &observed.sides[k]),
        observed.values.column(k).begin());
    for (int row = 0; target.kind != TargetKind::real && row < observed.sides[k].size(); ++row) {
      if (observed.values(row, k) == 0 && observed.sides[k][row] == Side::below) observed.sides[k][row] = Side::exact;
    }
    for (int row = 0; target.kind == TargetKind::proportion && row < observed.exposure.size(); ++row) {
      const Observation own = observed.at(row, k);
      if (own.side != Side::exact || !is_possible(target.kind, own, true)) continue;
      observed.values(row, k) = std::round(own.value * own.exposure) / own.exposure;
    }
  }
  return observed;
}

bool is_possible(TargetKind kind, const Observation& observed, bool has_exposure) {
  const double value = observed.value;
  if (kind == TargetKind::real || observed.missing()) return true;
  if (observed.side != Side::exact) return value >= 0 && (kind != TargetKind::proportion || value < 1);
  if (kind != TargetKind::proportion) return value >= 0 && (kind == TargetKind::positive || is_whole(value));
  if (value < 0 || value > 1 || !has_exposure) return value >= 0 && value <= 1;
  // Successes over trials, which may have been rounded to the decimals that it shows, two or more.
  double unit = 0.01;
  while (unit > 1e-6 && std::fabs(std::remainder(value, unit)) > 1e-12) unit /= 10;
  return std::fabs(value - std::round(value * observed.exposure) / observed.exposure) <= 0.501 * unit;
}

std::vector<double> row_weights(const Encoding& encoding, const Table& table, std::span<const int> rows) {
  const SourceColumn* source = encoding.column_with(ColumnRole::weight);
  const std::optional<int> column = source != nullptr ? locate(encoding, table, source->name) : std::nullopt;
  if (!column) return {};
  return checked_values(
      encoding, *source, table, *column, rows, [](double value) { return value >= 0; },
      "a weight must be a number of 0 or more");
}

std::vector<int> row_groups(const Encoding& encoding, const Table& table, std::span<const int> rows) {
  const SourceColumn* source = encoding.column_with(ColumnRole::group);
  const std::optional<int> column = source != nullptr ? locate(encoding, table, source->name) : std::nullopt;
  return column ? match_levels(table, *column, rows, source->levels) : std::vector(rows.size(), kMissingLevel);
}

}  // namespace evinet
