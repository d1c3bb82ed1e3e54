#pragma once
#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

#include "run/training_set.hpp"
#include "table/encoding.hpp"

namespace evinet {

/// The table's targets, where networks are trained on their components. See Encoding::loadings.
struct SharedTargets {
  std::vector<Target> targets;
  Matrix loadings;
};

/// Which rows of a table are trained on, in what order, and how they are encoded.
struct TrainingRows {
  /// With an entry for each row of the table. Copies share it.
  template <class T>
  using ByRow = std::shared_ptr<const std::vector<T>>;

  Table table;
  Encoding encoding;
  std::vector<int> rows;

  ByRow<double> counts;  ///< How much each counts, by its weight and its copies. Null: 1.
  ByRow<int> copies;     ///< As in TrainingSet.
  ByRow<double> sigmas;  ///< With Encoding::noise_knee: the measurement errors, as from encode_sigma.
  double counted = 1;    ///< The share of the rows' number that unequal weights leave them worth.
  ByRow<int> groups;     ///< As in Repeats. Null if the rows are independent.
  /// With groups, for each target: the variance between them times a typical row's precision.
  std::vector<double> group_ratios;
  /// For each numeric target, with precisions relative to a typical row's. Null where the values are their own sites.
  std::vector<ByRow<Site>> sites;
  /// Each standardised target's noise precision relative to the others; their product is 1. Empty: all alike.
  std::vector<double> target_precisions;
  /// If set, the encoding's targets are components, and these are their values.
  std::shared_ptr<const SharedTargets> shared;
  std::vector<ByRow<double>> scores;
  bool lacks_features = false;  ///< Whether screening dropped some for want of room, and not of evidence.

  [[nodiscard]] int size() const { return static_cast<int>(rows.size()); }
  [[nodiscard]] bool has_sites() const {
    return std::ranges::any_of(sites, [](const auto& own) { return own != nullptr; });
  }

  /// Of these rows of the table.
  [[nodiscard]] Observations observed(std::span<const int> used) const;

  /// The first `count` rows, or all, encoded.
  [[nodiscard]] TrainingSet encoded(int count = std::numeric_limits<int>::max()) const;

  /// With one numeric target, and the rows that have it.
  [[nodiscard]] TrainingRows alone(int k) const;

  /// Sets target k's sites, one for each of `rows`, and standardises it. With none, it starts from its values.
  void set_sites(int k, std::vector<Site> own = {});
  /// Standardises the targets anew on the rows that are left.
  void remove_first(int count);
};

}  // namespace evinet
