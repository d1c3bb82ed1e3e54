#include "fit/outliers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace evinet {
namespace {

constexpr int kMostOutliers = 5;
constexpr int kFewestRowsForOutliers = 12;
/// In standard deviations of the other rows' residuals.
constexpr double kGrossResidual = 10;
/// As a share of the target's range.
constexpr double kLeastMiss = 0.1;

struct Suspect {
  int place = 0;
  int output = 0;
  double studentised = 0;
  double predicted = 0;
};

/// The row that a pilot network predicts worst when that row is left out.
Suspect worst_row(const Pilot& pilot, const TrainingSet& all, const Network& network) {
  Run& run = pilot.search.run;
  const DataView sample = all.first(pilot.rows).data;
  const Evaluation inside = run.evaluate_one({sample, &network, {.variance = true}});
  const Evaluation everywhere = run.evaluate_one({all.data, &network, {.outputs = true}});
  Suspect worst;
  for (int k = 0; inside.finite && k < all.outputs(); ++k) {
    double squares = 0;
    double worst_own = 0;
    Suspect suspect{.output = k};
    for (int row = 0; row < all.rows(); ++row) {
      const double weight = all.data.noise_weights ? (*all.data.noise_weights)(row, k) : 1.0;
      const double leverage = row < sample.rows ? std::min(network.beta * weight * inside.variance(row, k), 0.9) : 0.0;
      const double own = weight * square(everywhere.outputs(row, k) - (*all.data.targets)(row, k)) / (1 - leverage);
      squares += own;
      if (own <= worst_own) continue;
      worst_own = own;
      suspect.place = row;
      suspect.predicted = everywhere.outputs(row, k);
    }
    const double others = std::max((squares - worst_own) / (all.rows() - 1), 1 / kMaxBeta);
    suspect.studentised = std::sqrt(worst_own / others);
    if (suspect.studentised > worst.studentised) worst = suspect;
  }
  return worst;
}

/// `rows` without one, with the same features but their centres and scales learned from the rest.
TrainingRows without_row(TrainingRows rows, int place, const FitOptions& options) {
  rows.remove(place);
  const Encoding fresh = learn_encoding(rows.table.select_rows(rows.rows), options);
  for (int k = 0; k < rows.encoding.targets.size() && !fresh.classifies(); ++k) {
    const bool logarithm = rows.encoding.targets[k].logarithm;
    rows.encoding.targets[k] = fresh.targets[k];
    if (logarithm) rows.encoding = with_target_logarithm(rows.encoding, k, rows.table, rows.rows);
  }
  return rows;
}

}  // namespace

void set_outliers_aside(const Pilot& pilot, const FitOptions& options, TrainingRows& rows,
                        std::vector<std::string>& warnings) {
  for (int found = 0; found < kMostOutliers && rows.size() >= kFewestRowsForOutliers; ++found) {
    const TrainingSet all = rows.encoded();
    const Pool pool = pilot.fly(rows);
    if (pool.empty()) return;
    Suspect suspect;
    for (const SharedCandidate& candidate : pool.ranked()) {
      const Suspect worst = worst_row(pilot, all, candidate->network());
      if (worst.studentised > suspect.studentised) suspect = worst;
    }
    if (suspect.studentised < kGrossResidual / 2) return;

    // In logarithms a rounding error near zero looks gross, though it is nothing in the target's own units.
    const Target& target = rows.encoding.targets[suspect.output];
    const double miss = decode_target(target, suspect.predicted) - decode_target(target, (*all.data.targets)(suspect.place, suspect.output));
    if (std::abs(miss) < kLeastMiss * (target.maximum - target.minimum)) return;

    // Both flights see the same other rows.
    TrainingRows with = rows;
    with.swap_places(0, suspect.place);
    TrainingRows without = without_row(with, 0, options);
    const Pilot shorter{pilot.search, pilot.rows - 1};
    const double before = suspect.place < pilot.rows ? pool.top_fitness() : pilot.fly(with).top_fitness();
    const double after = shorter.fly(without).top_fitness() + all.outputs() * std::log(2 * kPi) / 2;
    // An outlier is any one of the rows, and lies anywhere in the target's range.
    const double cost = std::log(rows.size() * (target.maximum - target.minimum));
    if (pilot.search.run.stopped() || !(after - before - cost > square(kGrossResidual) / 4)) return;

    warnings.push_back(
        fmt::format("{}: \"{}\" is far from what the other rows predict, so this row was set aside. "
                    "Check it for a typing error.",
                    rows.table.place(with.rows.front()), target.name));
    rows = std::move(without);
  }
}

}  // namespace evinet
