#pragma once
#include "prepare/training_rows.hpp"
#include "run/pool.hpp"
#include "run/search.hpp"

namespace evinet {

/// Judges a way of encoding the table, before the search: by the fitness of a few small networks on a sample.
struct Pilot {
  Search search;  ///< Its set is ignored.
  int rows = 0;

  /// The constant, the linear model and those small networks, trained on the sample.
  [[nodiscard]] Pool train(const TrainingRows& training_rows) const;

  /// TrainingRows::target_precisions, from pilots on each target alone. With one beta for all, a search would fit
  /// a precise target no better than the noisiest.
  [[nodiscard]] std::vector<double> target_precisions(const TrainingRows& training_rows) const;
};

// Tuned on hard inputs.
/// The gain in fitness, in nats, for which the table is treated otherwise than as given.
constexpr double kPilotMargin = 3;

}  // namespace evinet
