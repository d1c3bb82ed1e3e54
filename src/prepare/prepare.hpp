#pragma once
#include <functional>
#include <optional>

#include "prepare/training_rows.hpp"
#include "run/pool.hpp"
#include "run/search.hpp"

namespace evinet {

// Not tuned: a bound on time or memory.
/// The most features that a search works with. A wider table is always screened.
constexpr int kMostSearchFeatures = 100;

struct Preparation {
  Stage stage;
  bool detects_repeats = false;  ///< As in find_dependence.
  TargetKind kind = TargetKind::automatic;
  bool keeps_outliers = false;
  bool shares_components = false;
  bool exact = false;  ///< Whether the user says that the targets have no noise.
  /// The sample on which pilots judge features, kinds, logarithms and outliers. Unset: the table is taken as it is.
  std::optional<int> pilot_rows;
  Training pilot_training;
  Scoring pilot_scoring;
  std::function<void(const Search&, Pool&)> enlarge;  ///< As in Pilot.
};

/// The rows in random order, with their copies and groups, and with many targets as components. Throws InputError if
/// the plan is exact and the rows cannot be.
[[nodiscard]] TrainingRows arrange(Run& run, TrainingRows rows, const Preparation& plan, std::uint64_t seed);

/// What a more flexible model than the pilots has seen in the arranged rows.
struct Advice {
  bool noisy = true;
  bool well_predicted = false;
  /// Whether it needs features that these rows lack.
  std::function<bool(const TrainingRows&)> misses_features = [](const TrainingRows&) { return false; };
  /// Whether it finds no noise in these rows, whose target has another form, and predicts them clearly better.
  std::function<bool(const TrainingRows&)> prefers = [](const TrainingRows&) { return false; };
  /// Whether these rows' groups may share an error. Nothing if it cannot tell.
  std::function<std::optional<bool>(const TrainingRows&)> needs_groups = [](const TrainingRows&) {
    return std::nullopt;
  };
};

/// Arranged rows, encoded as is best for the search.
[[nodiscard]] TrainingRows prepare(Run& run, TrainingRows rows, const Preparation& plan, std::uint64_t seed,
                                   const Advice& advice);

}  // namespace evinet
