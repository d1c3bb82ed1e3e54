#pragma once
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "table/column_values.hpp"

// What a table says of its rows besides their inputs. Each function throws InputError, naming the cell, for a value
// that its column cannot hold.
namespace evinet {

/// One value of a numeric target, in its own units.
struct Observation {
  double value = std::numeric_limits<double>::quiet_NaN();  ///< NaN if it is missing; the limit if it is censored.
  Side side = Side::exact;
  double sigma = 1;  ///< As from encode_sigma.
  double exposure = 1;
  double relative_exposure = 1;  ///< Over the typical one.

  [[nodiscard]] bool missing() const { return std::isnan(value); }
};

struct Observations {
  Matrix values;                         ///< Rows by targets.
  std::vector<std::vector<Side>> sides;  ///< For each target; empty if none of its values is censored.
  std::vector<double> sigma, exposure;   ///< Empty without those columns.
  double typical_exposure = 1;

  [[nodiscard]] bool censors(int k) const { return k < sides.size() && !sides[k].empty(); }
  [[nodiscard]] Observation at(int row, int k) const {
    return {values.empty() ? Observation{}.value : values(row, k), censors(k) ? sides[k][row] : Side::exact,
            sigma.empty() ? 1 : sigma[row], exposure.empty() ? 1 : exposure[row],
            exposure.empty() ? 1 : exposure[row] / typical_exposure};
  }
};

/// The measurement errors and exposures, which predictions depend on, and no targets.
[[nodiscard]] Observations observe_conditions(const Encoding& encoding, const Table& table, std::span<const int> rows);
/// With the numeric targets too. One whose column the table lacks is missing. A proportion of trials that was
/// rounded is made exact.
[[nodiscard]] Observations observe(const Encoding& encoding, const Table& table, std::span<const int> rows);

/// Whether a target of that kind can have this value, or lie on either side of this limit.
[[nodiscard]] bool is_possible(TargetKind kind, const Observation& observed, bool has_exposure);

/// Empty if the encoding or the table has no column of weights.
[[nodiscard]] std::vector<double> row_weights(const Encoding& encoding, const Table& table, std::span<const int> rows);

/// Each row's place among the group column's levels; negative for a new group, an empty cell, or without the column.
[[nodiscard]] std::vector<int> row_groups(const Encoding& encoding, const Table& table, std::span<const int> rows);

}  // namespace evinet
