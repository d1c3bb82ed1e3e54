#include "prepare/pilot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/words.hpp"
#include "family/leverage.hpp"

namespace evinet {
namespace {

// Tuned on hard inputs.
constexpr int kMostOutliers = 5;
constexpr int kRowsPerOutlier = 8;
/// A suspect's residual, in standard deviations of the others' and as a share of the target's range. In logarithms a
/// rounding error near zero looks gross, though it is nothing in the target's own units.
constexpr double kSuspectResidual = 5;
constexpr double kLeastMiss = 0.1;
/// The nats that setting a row aside must gain, beyond what naming it costs: those of a residual of seven deviations.
constexpr double kGrossGain = 25;

struct Suspect {
  int place = 0;
  int output = 0;
  double studentised = 0;
};

/// The rows, worst first, that a pilot network predicts far worse than the rest when they are left out.
std::vector<Suspect> suspects_of(const Pilot& pilot, const TrainingSet& all, const Encoding& encoding,
                                 const Network& network, int most) {
  Run& run = pilot.search.run;
  const DataView sample = all.first(pilot.rows).data;
  const Evaluation inside = run.evaluate_one({sample, &network, {.variance = true}});
  const Evaluation everywhere = run.evaluate_one({all.data, &network, {.outputs = true}});
  std::vector<Suspect> suspects;
  for (int k = 0; inside.finite && k < all.outputs(); ++k) {
    std::vector<std::pair<double, int>> squares;
    squares.reserve(all.rows());
    for (int row = 0; row < all.rows(); ++row) {
      const double kept = row < sample.rows ? 1 - leverage(sample, network, inside, row, k) : 1.0;
      const double residual = everywhere.outputs(row, k) - (*all.data.targets)(row, k);
      squares.emplace_back(row_noise_weights(all.data, row)[k] * square(residual) / kept, row);
    }
    std::partial_sort(squares.begin(), squares.begin() + most, squares.end(), std::greater());
    double others = 1 / kMaxBeta;
    for (int rank = most; rank < all.rows(); ++rank) others += squares[rank].first / (all.rows() - most);

    const Target& target = encoding.targets[k];
    for (const auto& [own, row] : std::span(squares).first(most)) {
      const double miss =
          decode_target(target, everywhere.outputs(row, k)) - decode_target(target, (*all.data.targets)(row, k));
      if (own < square(kSuspectResidual) * others || std::abs(miss) < kLeastMiss * (target.maximum - target.minimum))
        continue;
      if (std::ranges::count(suspects, row, &Suspect::place) == 0)
        suspects.push_back({row, k, std::sqrt(own / others)});
    }
  }
  std::ranges::stable_sort(suspects, std::greater(), &Suspect::studentised);
  suspects.resize(std::min<std::size_t>(suspects.size(), most));
  return suspects;
}

/// Sets aside the fewest of the suspects that the pilot confirms. One outlier can hide another, so they are also tried
/// together. Returns how many.
int confirm(const Pilot& pilot, const std::vector<Suspect>& suspects, TrainingRows& rows) {
  // With the suspects first, the pilots with and without them see the same other rows.
  TrainingRows with = rows;
  for (int rank = 0; rank < suspects.size(); ++rank) {
    with.swap_places(
        rank, static_cast<int>(std::ranges::find(with.rows, rows.rows[suspects[rank].place]) - with.rows.begin()));
  }
  double needed = pilot.train(with).top_fitness();
  for (int count = 1; count <= suspects.size(); ++count) {
    // An outlier is any one of the rows, and lies anywhere in the target's range. Fitness leaves out each value's
    // ln(2 pi) / 2.
    const Target& target = rows.encoding.targets[suspects[count - 1].output];
    needed += std::log(rows.size() * (target.maximum - target.minimum)) + kGrossGain -
              rows.encoding.outputs() * std::log(2 * kPi) / 2;
    TrainingRows without = with;
    without.remove_first(count);
    if (!(Pilot{pilot.search, pilot.rows - count}.train(without).top_fitness() > needed) || pilot.search.run.stopped())
      continue;

    for (int rank = 0; rank < count; ++rank) {
      pilot.search.run.warnings.emplace_back(
          fmt::format("{}: {} is far from what the other rows predict, so this row was set aside. "
                      "Check it for a typing error.",
                      rows.table.place(with.rows[rank]), in_quotes(rows.encoding.targets[suspects[rank].output].name)));
    }
    rows = std::move(without);
    return count;
  }
  return 0;
}

}  // namespace

void set_outliers_aside(const Pilot& pilot, TrainingRows& rows) {
  for (int most = std::min(kMostOutliers, rows.size() / kRowsPerOutlier); most > 0;) {
    const TrainingSet all = rows.encoded();
    const Pool pool = pilot.train(rows);
    // A flexible network can bend to an outlier, so the one that shows it most clearly is heard.
    std::vector<Suspect> suspects;
    for (const SharedCandidate& candidate : pool.ranked()) {
      if (pilot.search.run.stopped()) return;
      std::vector<Suspect> own = suspects_of(pilot, all, rows.encoding, candidate->network(), most);
      if (!own.empty() && (suspects.empty() || own.front().studentised > suspects.front().studentised))
        suspects = std::move(own);
    }
    const int confirmed = suspects.empty() ? 0 : confirm(pilot, suspects, rows);
    most = confirmed == 0 ? 0 : most - confirmed;
  }
}

}  // namespace evinet
