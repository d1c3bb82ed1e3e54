#pragma once
#include "fit/training_rows.hpp"
#include "search/pool.hpp"
#include "search/search.hpp"

namespace evinet {

/// Judges a way of encoding the table, before the search: by the fitness of a few small networks on a sample.
struct Pilot {
  Search search;  ///< Its set is ignored.
  int rows = 0;

  /// The constant, the linear model and those small networks, trained on the sample.
  [[nodiscard]] Pool fly(const TrainingRows& training_rows) const;

  /// TrainingRows::target_precisions, from a flight on each target alone. With one beta for all, a search would fit
  /// a precise target no better than the noisiest.
  [[nodiscard]] std::vector<double> target_precisions(const TrainingRows& training_rows) const;
};

/// The gain in fitness, in nats, for which the table is treated otherwise than as given.
constexpr double kPilotMargin = 3;

}  // namespace evinet
