#include "prepare/prepare.hpp"

#include <algorithm>
#include <cmath>

#include "base/words.hpp"
#include "prepare/dependence.hpp"
#include "prepare/forms.hpp"
#include "table/repeats.hpp"

namespace evinet {
namespace {

// Tuned on hard inputs.
/// Rows with the same inputs are taken for independent if their shared error is a smaller part of the noise than this.
constexpr double kLeastSpecimenRatio = 0.15;

// Tuned on surrogates.
/// How many times its least value an exact target's greatest must be, for its logarithm to be tried.
constexpr double kWideExactRange = 300;

void settle_if_guided(const Pilot& pilot, TrainingRows& rows) {
  if (rows.groups || rows.has_sites()) pilot.settle(rows);
}

/// Where no noise shows there is no law to choose. But whole numbers and exact zeros can pass for a rough function, and
/// the kink of a function that is clipped at zero for noise.
bool may_follow_a_law(const TrainingRows& rows, const Advice& advice) {
  const Matrix values = rows.observed(rows.rows).values;
  for (int k = 0; k < values.cols; ++k) {
    const bool whole = std::ranges::none_of(values.column(k), [](double value) { return value > std::floor(value); });
    const bool zeros = std::ranges::count(values.column(k), 0.0) > 1;
    if (((whole || zeros) && !advice.well_predicted) || ((whole || !zeros) && advice.noisy)) return true;
  }
  return false;
}

/// Small pilots cannot judge the form of an exact target over many decades: they learn its few large values by heart.
bool take_exact_logarithm(TrainingRows& rows, const Advice& advice) {
  const Target& target = rows.encoding.targets.front();
  if (rows.encoding.targets.size() > 1 || rows.encoding.sigma || target.kind != TargetKind::real ||
      !(target.minimum > 0 && target.maximum > kWideExactRange * target.minimum))
    return false;
  // Copies are gone, so rows with the same inputs show noise.
  for (int place = 0; const int first : first_with_same_inputs(rows.encoding, rows.table, rows.rows)) {
    if (first != place++) return false;
  }
  TrainingRows logged = rows;
  set_form(logged, 0, {TargetKind::positive, true});
  if (!advice.prefers(logged)) return false;
  rows = std::move(logged);
  return true;
}

Pilot pilot_of(Run& run, const Preparation& plan, std::uint64_t seed) {
  return {{.run = run, .training = plan.pilot_training, .scoring = plan.pilot_scoring, .seed = seed},
          plan.pilot_rows.value_or(0),
          false,
          plan.enlarge};
}

bool has_specimens(const TrainingRows& rows) {
  return rows.groups && rows.encoding.column_with(ColumnRole::group) == nullptr;
}

/// Small pilots take their own misfit for a shared error, so they judge only where no better advice is to be had.
void drop_needless_specimens(TrainingRows& rows, const Advice& advice) {
  if (has_specimens(rows) &&
      !advice.needs_groups(rows).value_or(std::ranges::max(rows.group_ratios) >= kLeastSpecimenRatio))
    rows.groups = nullptr;
}

/// An error for each setting would absorb the misfit that calls for a logarithm, so specimens are judged after it.
void take_logarithms_apart(const Pilot& pilot, TrainingRows& rows, const Advice& advice) {
  const std::vector<Feature> before = rows.encoding.features;
  const auto groups = rows.groups;
  if (has_specimens(rows)) rows.groups = nullptr;
  take_logarithms(pilot, rows);
  rows.groups = groups;
  if (!has_specimens(rows) || rows.encoding.features == before) return;
  pilot.settle(rows);
  drop_needless_specimens(rows, advice);
}

void prepare_numbers(const Pilot& pilot, TrainingRows& rows, const Preparation& plan, const Advice& advice) {
  drop_needless_specimens(rows, advice);
  const bool open = !rows.shared && !plan.exact;
  const bool logged = open && plan.kind == TargetKind::automatic && take_exact_logarithm(rows, advice);
  const bool chooses = open && !logged && (plan.kind != TargetKind::automatic || may_follow_a_law(rows, advice));
  std::vector<std::string> notes;
  if (logged)
    notes = {"Fitted " + in_quotes(rows.encoding.targets.front().name) +
             " as positive, by its logarithm, which is smoother."};
  if (chooses) notes = choose_kinds(pilot, rows, plan.kind);
  settle_if_guided(pilot, rows);
  const std::pair before(rows.encoding.features, rows.size());
  take_logarithms_apart(pilot, rows, advice);
  if (!plan.keeps_outliers) set_outliers_aside(pilot, rows);
  if (rows.shared && rows.size() < before.second) take_components(pilot, rows, plan.exact);
  // A power law needs both logarithms, and an outlier can pass for a long tail.
  if (chooses && before != std::pair(rows.encoding.features, rows.size())) {
    notes = choose_kinds(pilot, rows, plan.kind);
    settle_if_guided(pilot, rows);
  }
  if (chooses && plan.kind == TargetKind::automatic) {
    if (const auto note = try_power_law(pilot, rows)) {
      notes = {*note};
      settle_if_guided(pilot, rows);
    }
  }
  if (!plan.exact && find_growing_noise(rows)) {
    notes.emplace_back("The replicates show that the noise grows with the target.");
    drop_needless_specimens(rows, advice);
    settle_if_guided(pilot, rows);
  }
  std::vector<std::string>& all = pilot.search.run.notes;
  all.insert(all.end(), notes.begin(), notes.end());
  if (has_specimens(rows)) {
    all.emplace_back("Rows with the same inputs may share an error, so they are taken for readings of one specimen.");
  }
  rows.target_precisions = pilot.target_precisions(rows);
}

}  // namespace

TrainingRows arrange(Run& run, TrainingRows rows, const Preparation& plan, std::uint64_t seed) {
  run.begin(plan.stage);
  if (rows.encoding.features.empty()) {
    run.warnings.emplace_back("No column is left to predict from, so the model is a constant.");
  }
  if (plan.exact) require_exact(rows);
  find_dependence(run, rows, plan.detects_repeats);
  for (int k = 0; !rows.encoding.classifies() && k < rows.encoding.outputs(); ++k) rows.set_sites(k);
  shuffle_rows(rows, seed);
  if (plan.shares_components) take_components(pilot_of(run, plan, seed), rows, plan.exact);
  return rows;
}

TrainingRows prepare(Run& run, TrainingRows rows, const Preparation& plan, std::uint64_t seed, const Advice& advice) {
  if (!plan.pilot_rows) return rows;
  const Pilot pilot = pilot_of(run, plan, seed);
  settle_if_guided(pilot, rows);
  if (!plan.exact || rows.encoding.features.size() > kMostSearchFeatures) screen_features(pilot, rows, advice);
  if (!rows.encoding.classifies()) prepare_numbers(pilot, rows, plan, advice);
  warn_of_hidden_groups(pilot, rows);
  return rows;
}

}  // namespace evinet
