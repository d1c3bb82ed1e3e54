#include "prepare/pilot.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/words.hpp"
#include "family/leverage.hpp"

namespace evinet {
namespace {

// Tuned on hard inputs.
constexpr int kMostLogarithmTrials = 8;
/// How many times its low values a column's high values must be.
constexpr double kWideRange = 30;
/// A logarithm also wins on evidence if the noise merely grows with the target, and then costs accuracy where the
/// target is large. So it may raise the error in the target's own units by at most this factor.
constexpr double kLargestErrorRatio = 1.2;
/// That error comes mostly from the few rows of the long tail, which have high leverage. Held to this, no one of them
/// decides the comparison.
constexpr double kLargestTailLeverage = 0.5;

/// The ratio of high to low values, and 0 if the column leans the other way. It ignores the ends, so that one wild
/// value does not make a column look skewed.
double spread_of(std::vector<double> encoded, double centre, double scale) {
  std::sort(encoded.begin(), encoded.end());
  const auto end = (encoded.size() + 25) / 50;
  const double low = centre + scale * encoded[end];
  const double middle = centre + scale * encoded[encoded.size() / 2];
  const double high = centre + scale * encoded[encoded.size() - 1 - end];
  return low > 0 && high - middle > 3 * (middle - low) ? high / low : 0.0;
}

struct LogarithmTrial {
  double spread;
  int index;
  bool target;
};

std::vector<LogarithmTrial> logarithm_trials(const Pilot& pilot, const TrainingRows& rows) {
  const Encoding& encoding = rows.encoding;
  const TrainingSet sample = rows.encoded(pilot.rows);
  std::vector<LogarithmTrial> trials;
  const auto consider = [&](std::span<const double> column, double centre, double scale, int index, bool target) {
    const double spread = spread_of({column.begin(), column.end()}, centre, scale);
    if (spread > kWideRange) trials.push_back({spread, index, target});
  };
  for (int index = 0; index < encoding.features.size(); ++index) {
    const Feature& feature = encoding.features[index];
    if (can_log_feature(encoding, index)) {
      consider(sample.data.inputs->column(index), feature.centre, feature.scale, index, false);
    }
  }
  // Known errors are in the target's own units.
  for (int index = 0; index < encoding.targets.size() && !encoding.sigma; ++index) {
    const Target& target = encoding.targets[index];
    if (can_log_target(encoding, index)) {
      consider(sample.data.targets->column(index), target.centre, target.scale, index, true);
    }
  }
  std::stable_sort(trials.begin(), trials.end(), [](const LogarithmTrial& a, const LogarithmTrial& b) {
    return std::pair(a.target, a.spread) > std::pair(b.target, b.spread);
  });
  trials.resize(std::min<std::size_t>(trials.size(), kMostLogarithmTrials));
  return trials;
}

/// The root mean square leave-one-out error of the fittest pilot, in a target's own units.
double own_error(const Pilot& pilot, const TrainingRows& rows, const Pool& pilots, int k) {
  const DataView data = rows.encoded(pilot.rows).data;
  const Network& network = pilots.ranked().front()->network();
  const Evaluation seen = pilot.search.run.evaluate_one({data, &network, {.outputs = true, .variance = true}});
  const Target& target = rows.encoding.targets[k];
  double squares = 0;
  for (int row = 0; seen.finite && row < data.rows; ++row) {
    const double miss = decode_target(target, seen.outputs(row, k)) - decode_target(target, (*data.targets)(row, k));
    squares += square(miss / (1 - std::min(leverage(data, network, seen, row, k), kLargestTailLeverage)));
  }
  return std::sqrt(squares / data.rows);
}

}  // namespace

void take_logarithms(const Pilot& pilot, TrainingRows& rows) {
  std::vector<LogarithmTrial> trials = logarithm_trials(pilot, rows);
  if (trials.empty()) return;
  Pool pilots = pilot.train(rows);
  // A power law needs both logarithms, so a target that lost gets a second trial after the inputs.
  if (trials.front().target && !trials.back().target) trials.push_back(trials.front());
  for (const LogarithmTrial& trial : trials) {
    if (trial.target && rows.encoding.targets[trial.index].logarithm) continue;
    TrainingRows logged = rows;
    logged.encoding = (trial.target ? with_target_logarithm : with_feature_logarithm)(rows.encoding, trial.index,
                                                                                      rows.table, rows.rows);
    Pool logged_pilots = pilot.train(logged);
    if (pilot.search.run.stopped() || pilots.empty()) return;
    const double gain = logged_pilots.top_fitness() - pilots.top_fitness();
    if (!(gain > kPilotMargin)) continue;
    if (trial.target && own_error(pilot, logged, logged_pilots, trial.index) >
                            kLargestErrorRatio * own_error(pilot, rows, pilots, trial.index)) {
      continue;
    }
    pilot.search.run.notes.push_back(fmt::format(
        "Took the logarithm of {}, which gains {:.0f} nats.",
        in_quotes(trial.target ? rows.encoding.targets[trial.index].name : feature_name(rows.encoding, trial.index)),
        gain));
    pilots = std::move(logged_pilots);
    rows = std::move(logged);
  }
}

}  // namespace evinet
