#include "prepare/prepare.hpp"

#include "prepare/pilot.hpp"

namespace evinet {

TrainingRows prepare(Run& run, TrainingRows rows, const Preparation& plan, std::uint64_t seed) {
  run.begin(plan.stage);
  if (rows.encoding.features.empty()) {
    run.warnings.emplace_back("No column is left to predict from, so the model is a constant.");
  }
  if (plan.merges_copies) rows.merge_copies();
  rows.shuffle(seed);
  if (!plan.pilot_rows) return rows;

  const Pilot pilot{{.run = run, .training = plan.pilot_training, .scoring = plan.pilot_scoring, .seed = seed},
                    *plan.pilot_rows};
  screen_features(pilot, rows);
  if (!family_of(likelihood_for(rows.encoding)).has_noise) return rows;
  take_logarithms(pilot, rows);
  set_outliers_aside(pilot, rows);
  rows.target_precisions = pilot.target_precisions(rows);
  return rows;
}

}  // namespace evinet
