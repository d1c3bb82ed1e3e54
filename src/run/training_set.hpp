#pragma once
#include <memory>
#include <vector>

#include "family/family.hpp"

namespace evinet {

/// The encoded rows that networks are trained on, and what makes their evidence comparable. The rows of a long table
/// are in random order, so that the first few are a sample. Copies share the rows.
struct TrainingSet {
  DataView data;  ///< With standardised targets.
  /// The targets in their own units, if they fit the range of a bounded output activation; otherwise null.
  std::shared_ptr<const Matrix> raw_targets;
  /// For each row, the log of the factor that turns a density of its standardised targets, at unit noise weight, into
  /// one of the targets as the user gave them.
  std::shared_ptr<const std::vector<double>> log_factors;
  double log_factor_sum = 0;  ///< Over the rows in use.
  double log_scale = 0;       ///< The sum over targets of the log of what standardising divided by.
  /// For each row, its known relative noise precision. Null if there is none.
  std::shared_ptr<const std::vector<double>> known_precisions;

  /// For each target, its noise precision relative to the others. Empty if all are alike.
  std::vector<double> target_precisions;

  [[nodiscard]] double target_precision(int k) const { return target_precisions.empty() ? 1.0 : target_precisions[k]; }
  [[nodiscard]] int rows() const { return data.rows; }
  [[nodiscard]] int inputs() const { return data.inputs->cols; }
  [[nodiscard]] int outputs() const { return data.targets->cols; }
  [[nodiscard]] double values() const { return static_cast<double>(rows()) * outputs(); }
  [[nodiscard]] const Family& family() const { return family_of(data.likelihood); }
  [[nodiscard]] double known_precision(int row) const { return known_precisions ? (*known_precisions)[row] : 1.0; }

  /// The first `count` of all the rows, or all of them.
  [[nodiscard]] TrainingSet first(int count) const;

  /// Only an identity output gets standardised targets: a bounded one could not reach them.
  [[nodiscard]] static bool wants_raw_targets(const Topology& topology) {
    return topology.layers[topology.count - 1].activation != Activation::identity;
  }
  [[nodiscard]] DataView view_for(const Topology& topology) const;
  /// The same in place, which leaves alone the reference counts of the matrices that `view` already shows.
  void set_view(DataView& view, const Topology& topology) const;
  /// What to add to a log evidence on that view to have it in the targets' own units.
  [[nodiscard]] double evidence_shift(const Topology& topology) const;
};

}  // namespace evinet
