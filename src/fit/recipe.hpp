#pragma once
#include "committee/build.hpp"
#include "evinet/options.hpp"
#include "front/front.hpp"
#include "prepare/prepare.hpp"
#include "search/plan.hpp"

namespace evinet {

/// A fit's options, resolved into a plan for each stage. No stage sees an option, a method or a preset. Work is counted
/// in rows, weights and steps, never by the clock.
struct Recipe {
  FitOptions options;            ///< With what the preset decides filled in, for the record.
  std::vector<Phrase> warnings;  ///< Of options that were given, and that no stage reads.
  Preparation preparation;
  SearchPlan search;
  Refinement refinement;
  NoisePlan noise;
  std::optional<CommitteePlan> committee;
  FinishPlan finish;
  std::optional<KernelPlan> kernels;
  std::optional<FrontPlan> front;
  /// Of any network that the model keeps, where a search may pass it and leave the front to prune.
  std::optional<int> max_weights;
  bool may_lighten = false;  ///< Whether draws can carry the committee, and the user left the search's effort open.
};

/// `preferred_batch` is the back end's. Throws InputError if the options clash with the preset's.
[[nodiscard]] Recipe make_recipe(const FitOptions& given, const Family& family, int preferred_batch);

/// Shortens the search where many outputs make each step of it dear. Chains take time only in proportion to them.
void lighten(Recipe& recipe, const Family& family, int rows, int inputs, int outputs);

/// The best run of a campaign is by nature an outlier, so every row stays. On a short table kernels alone predict,
/// unless the user set the effort: a constant or a line would say nothing of where to look.
void aim_at_campaign(Recipe& recipe, const TrainingRows& rows);

}  // namespace evinet
