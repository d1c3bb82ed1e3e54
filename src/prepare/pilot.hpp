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

// What pilots judge, each in a file of its own.

// Not tuned: a bound on time or memory.
/// The most features that a search works with. A wider table is always screened.
constexpr int kMostSearchFeatures = 100;

/// Drops features before the search, if the pilot does clearly better with at most half of them. Choosing k of d
/// features is charged ln C(d, k); uncharged, the best few of many would fit pure noise.
void screen_features(const Pilot& pilot, TrainingRows& rows);

/// Tries the logarithm of each target and input that spans decades, and keeps those that the pilot prefers.
void take_logarithms(const Pilot& pilot, TrainingRows& rows);

/// Sets aside a few gross outliers, with a warning that names each one's line, and learns the encoding anew without
/// them. Milder ones, or many, are left to the noise model's heavy tails.
void set_outliers_aside(const Pilot& pilot, TrainingRows& rows);

}  // namespace evinet
