#pragma once
#include <functional>
#include <optional>

#include "prepare/training_rows.hpp"
#include "run/pool.hpp"
#include "run/search.hpp"

namespace evinet {

struct Preparation {
  Stage stage;
  bool detects_repeats = false;  ///< As in find_dependence.
  TargetKind kind = TargetKind::automatic;
  bool keeps_outliers = false;
  /// The sample on which pilots judge features, kinds, logarithms and outliers. Unset: the table is taken as it is.
  std::optional<int> pilot_rows;
  Training pilot_training;
  Scoring pilot_scoring;
  std::function<void(const Search&, Pool&)> enlarge;  ///< As in Pilot.
};

/// The rows in random order, encoded as is best for the search.
[[nodiscard]] TrainingRows prepare(Run& run, TrainingRows rows, const Preparation& plan, std::uint64_t seed);

}  // namespace evinet
