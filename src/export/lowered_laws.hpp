#pragma once
#include "export/flat_model.hpp"
#include "family/law.hpp"

// What one member predicts for numeric targets, as steps. They follow member_component in family/predictive.hpp, and
// family/distribution.hpp.
namespace evinet::steps {

/// What all members read of a row. An export supplies the first four.
struct Row {
  Value features;  ///< The constant 1, then the features.
  Value sigma;     ///< The measurement error over the typical one.
  Value exposure;
  Value group;  ///< 0 for a new group, else 1 + its level.
  /// The local terms' shift of each output, then their variance factor for each.
  std::optional<Value> local;
};

/// What a family needs of a member of any kind.
struct Evaluated {
  Value outputs;
  Value slots;
  std::optional<Value> variance;  ///< The posterior variance of each output's contrast, unless it plays no part.
};

/// The targets that have one law, and so take their steps together. With loadings they are the components.
struct TargetSet {
  Law law = Law::student;
  bool skewed = false;
  int degrees_of_freedom = 0;
  bool has_knee = false;
  std::vector<int> targets;  ///< In rising order.

  /// Their entries of a value that has one for every target.
  [[nodiscard]] Value of(const Value& all) const { return all->size == targets.size() ? all : pick(all, targets); }
};

[[nodiscard]] std::vector<TargetSet> target_sets(const FlatModel& model);

/// Each value has an entry for each target of a set, or one for all.
struct LoweredLaw {
  /// The mean, the noise variance and the model variance. Under log_student, those of the logarithm.
  std::vector<Value> moments;
  /// If the law adds noise: the location, the noise, and model + shared, then two zeros. Otherwise the mean, rest,
  /// dispersion, zero and one of Distribution::Bounded.
  std::vector<Value> parameters;
  Value prediction = 0;              ///< The target's mean, without its guards against overflow.
  std::optional<Value> uncertainty;  ///< As in LoweredModel.
};

[[nodiscard]] LoweredLaw lower_law(const FlatModel& model, const FlatNetwork& network, const Evaluated& at,
                                   const Row& row, const TargetSet& set);

/// The moments of exp(t) for a Gaussian t that has these.
[[nodiscard]] LoweredLaw exponential_of(const std::vector<Value>& moments);

}  // namespace evinet::steps
