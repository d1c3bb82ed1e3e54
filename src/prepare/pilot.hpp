#pragma once
#include <functional>
#include <optional>

#include "prepare/prepare.hpp"
#include "run/pool.hpp"
#include "run/search.hpp"

namespace evinet {

/// Judges a way of encoding the table, before the search: by the fitness of a few small networks on a sample.
struct Pilot {
  Search search;  ///< Its set is ignored.
  int rows = 0;
  bool lines_only = false;  ///< Whether to leave out the networks with hidden units.
  /// Adds larger networks to a pool, for a question that small ones leave open.
  std::function<void(const Search&, Pool&)> enlarge;

  /// The constant, the linear model and those small networks, trained on the sample.
  [[nodiscard]] Pool train(const TrainingRows& training_rows) const { return train(on(training_rows)); }

  struct Settled {
    Search search;  ///< On the sample, as `best` saw it.
    SharedCandidate best;
  };
  /// Trains pilots, and has the rows follow the best (guide.hpp), until they stay. Nothing if no pilot is fit.
  std::optional<Settled> settle(TrainingRows& training_rows) const;

  /// TrainingRows::target_precisions, from pilots on each target alone. With one beta for all, a search would fit
  /// a precise target no better than the noisiest.
  [[nodiscard]] std::vector<double> target_precisions(const TrainingRows& training_rows) const;

  /// The search that pilots run, on the sample.
  [[nodiscard]] Search on(const TrainingRows& training_rows) const;
  [[nodiscard]] Pool train(const Search& pilots) const;
};

// Tuned on hard inputs.
/// The gain in fitness, in nats, for which the table is treated otherwise than as given.
constexpr double kPilotMargin = 3;

// What pilots judge, each in a file of its own.

/// Drops features before the search, if the pilot does clearly better with at most half of them. Choosing k of d
/// features is charged ln C(d, k); uncharged, the best few of many would fit pure noise.
void screen_features(const Pilot& pilot, TrainingRows& rows, const Advice& advice);

/// Gives each numeric target the law under which pilots best predict rows that they have not seen, among those that its
/// values and the `given` kind allow. Returns the notes that say so.
[[nodiscard]] std::vector<std::string> choose_kinds(const Pilot& pilot, TrainingRows& rows, TargetKind given);

/// Takes the logarithms of a lone real target and of its inputs together, since neither may help without the other.
/// Returns the note that says so, if that predicts far better.
[[nodiscard]] std::optional<std::string> try_power_law(const Pilot& pilot, TrainingRows& rows);

/// Replaces many real targets by their principal components, if half as many will do. A component is kept while it
/// stands above the noise or a pilot can predict it; with `exact`, until nothing is left. Rows that have
/// components get new ones.
void take_components(const Pilot& pilot, TrainingRows& rows, bool exact);

/// Warns of an input whose whole numbers act as labels of groups.
void warn_of_hidden_groups(const Pilot& pilot, const TrainingRows& rows);

/// Tries the logarithm of each input that spans decades, and keeps those that the pilot prefers.
void take_logarithms(const Pilot& pilot, TrainingRows& rows);

/// Sets aside a few gross outliers, with a warning that names each one's line, and learns the encoding anew without
/// them. Milder ones, or many, are left to the noise model's tails. A row stays if its neighbours agree with it.
void set_outliers_aside(const Pilot& pilot, TrainingRows& rows);

}  // namespace evinet
