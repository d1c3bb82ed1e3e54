#pragma once
#include "export/lowered_laws.hpp"

namespace evinet {

struct LoweredMember {
  double share = 1;
  steps::Value outputs;                  ///< Of its network, or its kernels.
  std::vector<steps::Value> parts;       ///< What is mixed. Numbers: LoweredLaw::moments.
  std::vector<steps::Value> parameters;  ///< Numbers: LoweredLaw::parameters, for intervals and densities.
};

/// A model's predictions from its features, as steps: each member gives some parts, the parts are averaged over the
/// members, and the results follow from the averages. Parts and results have an entry for each target or class,
/// except that with loadings the parts have one for each component.
struct LoweredModel {
  steps::Row row;
  std::vector<LoweredMember> members;
  int parts_for_first_result = 1;
  /// Each part's mean and variance over the members. An export may supply them from a loop of its own.
  std::vector<steps::Value> means, spreads;
  /// "mean", "sd", "noise_sd" and "model_sd"; or "probabilities". A plain model has the first alone.
  std::vector<std::pair<std::string_view, steps::Value>> results;
  /// With loadings: LoweredLaw::parameters of each target, whose one law stands in for the members' mixture.
  std::vector<steps::Value> parameters;

  // For the formula of a model with one member.
  steps::Value prediction = 0;  ///< The first result, without its guards.
  /// All that it depends on besides the outputs and the exposure; zeros give the network alone.
  std::vector<steps::Value> uncertainty;
};

[[nodiscard]] LoweredModel lower(const FlatModel& model);

}  // namespace evinet
