#include "prepare/pilot.hpp"

#include <algorithm>
#include <cmath>

#include "base/words.hpp"

namespace evinet {
namespace {

// Tuned on hard inputs.
constexpr int kFewestLabels = 10;
constexpr int kRowsForLabels = 20'000;
/// The variance of the levels' mean residuals over what chance would give, and that in standard errors.
constexpr double kLeastVarianceRatio = 3;
constexpr double kLeastDeviations = 6;
/// Half the mean squared step from one level's mean to the next over their variance: 1 for labels, 0 for a smooth
/// curve.
constexpr double kLeastRoughness = 0.5;

/// Each row's level, if the feature counts up through whole numbers that each occur twice or more on average.
std::vector<int> label_levels(const Feature& feature, std::span<const double> column) {
  const double span = feature.maximum - feature.minimum + 1;
  if (feature.kind != FeatureKind::number || span < kFewestLabels || 2 * span > static_cast<double>(column.size()))
    return {};
  std::vector<int> levels;
  std::vector<bool> seen(static_cast<std::size_t>(span));
  for (const double encoded : column) {
    const double value = feature.centre + feature.scale * encoded;
    const double level = (feature.logarithm ? std::exp(value) : value) - feature.minimum;
    if (std::fabs(level - std::round(level)) > 1e-6 || std::lround(level) >= seen.size()) return {};
    seen[levels.emplace_back(std::lround(level))] = true;
  }
  return static_cast<double>(std::ranges::count(seen, true)) >= 0.8 * span ? levels : std::vector<int>();
}

struct LevelMeans {
  double levels = 0;
  double variance_ratio = 0;
  double roughness = 0;
};

LevelMeans level_means(const std::vector<int>& levels, std::span<const double> values) {
  const auto rows = static_cast<double>(values.size());
  std::vector<double> sums(std::ranges::max(levels) + 1);
  std::vector<double> counts(sums.size());
  double mean = 0;
  for (int row = 0; row < values.size(); ++row) {
    sums[levels[row]] += values[row];
    ++counts[levels[row]];
    mean += values[row] / rows;
  }
  double within = 0;
  for (int row = 0; row < values.size(); ++row) within += square(values[row] - sums[levels[row]] / counts[levels[row]]);
  LevelMeans result;
  double between = 0;
  double steps = 0;
  double last = 0;
  double last_count = 0;
  for (int level = 0; level < sums.size(); ++level) {
    if (counts[level] == 0) continue;
    const double own = sums[level] / counts[level] - mean;
    between += counts[level] * square(own);
    steps += std::min(counts[level], last_count) * square(own - last);
    ++result.levels;
    last = own;
    last_count = counts[level];
  }
  result.variance_ratio = between / (result.levels - 1) / (within / (rows - result.levels));
  result.roughness = steps / (2 * between);
  return result;
}

}  // namespace

void warn_of_hidden_groups(const Pilot& pilot, const TrainingRows& rows) {
  if (rows.encoding.column_with(ColumnRole::group) != nullptr) return;
  const TrainingSet set = rows.encoded(kRowsForLabels);
  Matrix residuals;
  for (int index = 0; index < set.inputs(); ++index) {
    const Feature& feature = rows.encoding.features[index];
    const SourceColumn& column = rows.encoding.columns[feature.column];
    const std::vector<int> levels = label_levels(feature, set.data.inputs->column(index));
    if (levels.empty() || column.kind != ColumnKind::number) continue;
    if (level_means(levels, set.data.targets->column(0)).roughness < kLeastRoughness) continue;
    if (residuals.empty()) {
      const Pool pool = pilot.train(rows);
      if (pool.empty()) return;
      const Matrix outputs =
          pilot.search.run.evaluate_one({set.data, &pool.ranked().front()->network(), {.outputs = true}}).outputs;
      residuals = Matrix(set.rows(), 1);
      for (int row = 0; row < set.rows(); ++row)
        residuals(row, 0) = likelihood_of_row(set.data, row, row_values(outputs, row)).slope(0);
    }
    const LevelMeans means = level_means(levels, residuals.values);
    if (means.roughness > kLeastRoughness && means.variance_ratio > kLeastVarianceRatio &&
        (means.variance_ratio - 1) * std::sqrt((means.levels - 1) / 2) > kLeastDeviations) {
      pilot.search.run.warnings.push_back(phrase(
          "Rows with the same {} share an error, as if it numbered subjects or batches. It is used as a "
          "measurement, so errors for new ones are larger than they look. If it is a label, name it with {group}.",
          in_quotes(column.name)));
    }
  }
}

}  // namespace evinet
