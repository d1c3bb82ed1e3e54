#pragma once
#include <algorithm>
#include <vector>

#include "backend/data_rows.hpp"

// Rows that share an error; see DataView::group_ratios.
namespace evinet {

/// One output's groups, given a network's outputs.
struct GroupEffects {
  std::vector<double> weight;  ///< The sum of each group's noise weights.
  std::vector<double> shrink;  ///< c = ratio / (1 + ratio * weight): beta times the effect's posterior variance.
  std::vector<double> effect;  ///< The most probable shared error: c times the weighted sum of the residuals.
};

[[nodiscard]] inline int group_count(const DataView& data) {
  return 1 + std::ranges::max(std::span(*data.groups).first(data.rows));
}

[[nodiscard]] inline GroupEffects group_effects(const DataView& data, const Matrix& outputs, int k) {
  const std::vector<double> zeros(group_count(data));
  GroupEffects groups{zeros, zeros, zeros};
  for (int row = 0; row < data.rows; ++row) {
    const double weight = row_noise_weights(data, row)[k];
    groups.weight[(*data.groups)[row]] += weight;
    groups.effect[(*data.groups)[row]] += weight * ((*data.targets)(row, k) - outputs(row, k));
  }
  const double ratio = data.shares_errors() ? data.group_ratios[k] : 0;
  for (int group = 0; group < zeros.size(); ++group) {
    groups.effect[group] *= groups.shrink[group] = ratio / (1 + ratio * groups.weight[group]);
  }
  return groups;
}

/// Groups by columns: the sum over each group's rows of their noise weight for output k times their entries.
[[nodiscard]] inline Matrix group_sums(const DataView& data, int k, const Matrix& by_row) {
  Matrix sums(group_count(data), by_row.cols);
  std::vector<double> weights(data.rows);
  for (int row = 0; row < data.rows; ++row) weights[row] = row_noise_weights(data, row)[k];
  for (int col = 0; col < by_row.cols; ++col) {
    const std::span<double> into = sums.column(col);
    const std::span<const double> from = by_row.column(col);
    for (int row = 0; row < data.rows; ++row) into[(*data.groups)[row]] += weights[row] * from[row];
  }
  return sums;
}

}  // namespace evinet
