#pragma once
#include <functional>
#include <memory>
#include <vector>

#include "family/family.hpp"
#include "family/sites.hpp"

namespace evinet {

/// Numeric targets as they were observed, and the sites that stand for them in training.
struct NumericTargets {
  std::vector<Law> laws;
  std::vector<OutputScale> scales;  ///< Of the standardised sites.
  Observations observed;
  Matrix guides;  ///< Rows by targets. Empty if all sites are exact.
  /// For each row, the log of the factor that turns a density of its standardised sites, at unit noise weight, into
  /// one of the targets as the user gave them.
  std::vector<double> log_factors;
  std::vector<double> counted;  ///< For each row, how many values it counts as.
  std::vector<bool> guided;     ///< For each target, whether its sites depend on a guide.
  Matrix loadings;              ///< If the targets are components: as in Encoding.

  [[nodiscard]] bool exact(int k) const { return !guided[k]; }
};

/// The encoded rows that networks are trained on, and what makes their evidence comparable. The rows of a long table
/// are in random order, so that the first few are a sample. Copies share the rows.
struct TrainingSet {
  DataView data;  ///< With standardised targets.
  /// The targets in their own units, if they fit the range of a bounded output activation; otherwise null.
  std::shared_ptr<const Matrix> raw_targets;
  std::shared_ptr<const NumericTargets> numbers;  ///< Null for classes.
  double log_factor_sum = 0;                      ///< Over the rows in use.
  double log_scale = 0;                           ///< The sum over targets of the log of what standardising divided by.
  /// How much each row counts, by its weight and its copies. Null: 1.
  std::shared_ptr<const std::vector<double>> counts;
  std::shared_ptr<const std::vector<int>> copies;  ///< How often each row occurred. Null: once.
  /// For each level of the group column, its number in data.groups, or kNewGroup if it has no row.
  std::shared_ptr<const std::vector<int>> group_of_level;

  /// For each target, its noise precision relative to the others. Empty if all are alike.
  std::vector<double> target_precisions;

  /// For draws: some of the rows, with the features that screening dropped after the others. Set once a search has
  /// ended.
  std::function<Matrix(std::span<const int> rows)> every_feature;
  int all_features = 0;

  [[nodiscard]] double target_precision(int k) const { return target_precisions.empty() ? 1.0 : target_precisions[k]; }
  [[nodiscard]] int rows() const { return data.rows; }
  [[nodiscard]] int inputs() const { return data.inputs->cols; }
  [[nodiscard]] int outputs() const { return data.targets->cols; }
  [[nodiscard]] double values() const { return data.counted * rows() * outputs(); }
  [[nodiscard]] const Family& family() const { return family_of(data.likelihood); }
  [[nodiscard]] double count(int row) const { return counts ? (*counts)[row] : 1.0; }
  /// The same, but 0 if numeric target k is missing there.
  [[nodiscard]] double count(int row, int k) const {
    return std::isnan(numbers->observed.values(row, k)) ? 0 : count(row);
  }
  /// Whether what networks are trained on depends on a fit: of the sites' guides, or of the groups' share of the noise.
  [[nodiscard]] bool is_guided() const { return data.groups || (numbers && !numbers->guides.empty()); }

  /// Screening chose the inputs by these rows, so a left-out error on them is too small by about this factor.
  [[nodiscard]] double screening_optimism() const;

  /// The first `count` of all the rows, or all of them.
  [[nodiscard]] TrainingSet first(int count) const;

  /// Only an identity output gets standardised targets: a bounded one could not reach them.
  [[nodiscard]] static bool wants_raw_targets(const Topology& topology) {
    return topology.layers[topology.count - 1].activation != Activation::identity;
  }
  [[nodiscard]] DataView view_for(const Topology& topology) const;
  /// What to add to a log evidence on that view to have it in the targets' own units.
  [[nodiscard]] double evidence_shift(const Topology& topology) const;
};

}  // namespace evinet
