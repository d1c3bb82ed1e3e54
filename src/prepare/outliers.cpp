#include "prepare/pilot.hpp"

#include <algorithm>
#include <cmath>

#include "base/words.hpp"
#include "family/leverage.hpp"
#include "run/fitted.hpp"
#include "table/moments.hpp"

namespace evinet {
namespace {

// Tuned on hard inputs.
constexpr int kMostOutliers = 5;
constexpr int kRowsPerOutlier = 8;
/// A suspect's residual, in standard deviations of the others' and as a share of the target's range. In logarithms a
/// rounding error near zero looks gross, though it is nothing in the target's own units.
constexpr double kSuspectResidual = 5;
constexpr double kLeastMiss = 0.1;
/// And as a multiple of the largest of the others'. The end of a long tail does not stand apart.
constexpr double kStandsApart = 2.5;
/// A prediction that lies this part of the target's range beyond all its values is the one to doubt. The row is then
/// far from the others in its inputs, and is all that is known of that place.
constexpr double kFarPrediction = 0.25;
/// The nats that setting a row aside must gain, beyond what naming it costs: those of a residual of seven deviations.
constexpr double kGrossGain = 25;
/// One of a row's nearest neighbours agrees with it if it misses the same way by this share, or more.
constexpr int kNeighbours = 4;
constexpr double kAgreement = 0.25;
/// A miss of less than this many standard deviations of the neighbours' targets may be the function's own doing.
constexpr double kNeighbourScatter = 2;
/// A gross error is most of its target's variance, so it shows in a component that holds this many targets' worth.
constexpr double kLeastComponentVariance = 0.5;

struct Suspect {
  int place = 0;
  int output = 0;
  double studentised = 0;
};

/// Whether the rows nearest to a row, in the inputs that the network uses, speak for its residual.
bool neighbours_agree(const TrainingSet& all, const Network& network, const Matrix& outputs, int row, int k) {
  const Matrix& inputs = *all.data.inputs;
  const std::vector<bool> used = is_constant(network) ? std::vector(inputs.cols, true) : used_inputs(network);
  std::vector<std::pair<double, int>> others;
  for (int other = 0; other < all.rows(); ++other) {
    if (other == row || all.count(other, k) == 0) continue;
    double distance = 0;
    for (int col = 0; col < inputs.cols; ++col) {
      if (used[col]) distance += square(inputs(other, col) - inputs(row, col));
    }
    others.emplace_back(distance, other);
  }
  const int count = std::min<int>(kNeighbours, std::ssize(others));
  std::ranges::partial_sort(others, others.begin() + count);
  const auto target = all.data.targets->column(k);
  const double miss = target[row] - outputs(row, k);
  std::vector<double> values;
  for (const auto& [distance, other] : std::span(others).first(count)) {
    if ((target[other] - outputs(other, k)) / miss > kAgreement) return true;
    values.push_back(target[other]);
  }
  const ColumnMoments moments = moments_of(values);
  return moments.varies && std::fabs(miss) < kNeighbourScatter * moments.scale;
}

/// The rows, worst first, that a pilot network predicts far worse than the rest when they are left out.
std::vector<Suspect> suspects_of(const Pilot& pilot, const TrainingSet& all, const TrainingRows& rows,
                                 const Network& network, int most_in_all) {
  Run& run = pilot.search.run;
  const DataView sample = all.first(pilot.rows).data;
  const Evaluation inside = run.evaluate_one({sample, &network, {.variance = true}});
  const Evaluation everywhere = run.evaluate_one({all.data, &network, {.outputs = true}});
  std::vector<Suspect> suspects;
  for (int k = 0; inside.finite && k < all.outputs(); ++k) {
    const Target& target = rows.encoding.targets[k];
    if (rows.shared && square(target.scale) < kLeastComponentVariance) continue;
    std::vector<std::pair<double, int>> squares;
    squares.reserve(all.rows());
    for (int row = 0; row < all.rows(); ++row) {
      if (all.count(row, k) == 0 || all.numbers->observed.at(row, k).side != Side::exact) continue;
      const double kept = row < sample.rows ? 1 - leverage(sample, network, inside, row, k) : 1.0;
      const double residual = everywhere.outputs(row, k) - (*all.data.targets)(row, k);
      squares.emplace_back(row_noise_weights(all.data, row)[k] * square(residual) / kept, row);
    }
    const int exact = static_cast<int>(squares.size());
    const int most = std::min(most_in_all, exact / kRowsPerOutlier);
    if (most == 0) continue;
    std::partial_sort(squares.begin(), squares.begin() + most + 1, squares.end(), std::greater());
    double others = 1 / kMaxBeta;
    for (int rank = most; rank < exact; ++rank) others += squares[rank].first / (exact - most);

    const Law law = all.numbers->laws[k];
    for (const auto& [own, row] : std::span(squares).first(most)) {
      const Observation observed = all.numbers->observed.at(row, k);
      if (own < std::max(square(kSuspectResidual) * others, square(kStandsApart) * squares[most].first)) continue;
      const Component part{.location = bent(target.knee, target.centre + target.scale * everywhere.outputs(row, k)) +
                                       exposure_offset(law, observed.exposure),
                           .trials = observed.exposure};
      const double miss = Distribution(law, 0).of(part).moments().mean - observed.value;
      const double range = target.maximum - target.minimum;
      const double beyond = std::max(observed.value + miss - target.maximum, target.minimum - observed.value - miss);
      if (std::abs(miss) < kLeastMiss * range || beyond > kFarPrediction * range ||
          neighbours_agree(all, network, everywhere.outputs, row, k)) {
        continue;
      }
      if (std::ranges::count(suspects, row, &Suspect::place) == 0)
        suspects.push_back({row, k, std::sqrt(own / others)});
    }
  }
  std::ranges::stable_sort(suspects, std::greater(), &Suspect::studentised);
  suspects.resize(std::min<std::size_t>(suspects.size(), most_in_all));
  return suspects;
}

/// Whether the law that is fitted without the suspects puts each of them far out in its tail. They come first in
/// `with`.
bool lie_beyond_the_tail(const Pilot& pilot, const TrainingRows& with, TrainingRows& without,
                         std::span<const Suspect> suspects) {
  const std::optional<Pilot::Settled> settled = pilot.settle(without);
  if (!settled) return false;
  const std::vector<MemberCandidate> fitted =
      fit_members(settled->search, {&settled->best, 1}, {.rounds = kGuidedRounds});
  if (fitted.empty()) return false;
  const TrainingSet set = with.encoded(static_cast<int>(suspects.size()));
  const MemberRows at = member_rows(pilot.search.run, set, fitted.front().member);
  for (int row = 0; row < set.rows(); ++row) {
    const int k = suspects[row].output;
    const Law law = set.numbers->laws[k];
    const Observation observed = set.numbers->observed.at(row, k);
    Distribution distribution(law, 0);
    distribution.of(member_component({}, fitted.front().member, law, at, row, k, observed));
    const bool low = observed.value < distribution.moments().mean;
    const double tail = distribution.tail(low ? observed.value : observed.value - 1e-9 * std::fabs(observed.value),
                                          low ? Side::below : Side::above);
    if (!(tail * with.size() < std::exp(-kGrossGain))) return false;
  }
  return true;
}

/// Sets aside the fewest of the suspects that the pilot confirms. One outlier can hide another, so they are also tried
/// together. Returns how many.
int confirm(const Pilot& pilot, const std::vector<Suspect>& suspects, TrainingRows& rows) {
  // With the suspects first, the pilots with and without them see the same other rows.
  TrainingRows with = rows;
  for (int rank = 0; rank < suspects.size(); ++rank) {
    std::iter_swap(with.rows.begin() + rank, std::ranges::find(with.rows, rows.rows[suspects[rank].place]));
  }
  // The evidence of sites that follow a guide says little about a law's tails.
  const bool guided = rows.has_sites();
  double needed = guided ? 0 : pilot.train(with).top_fitness();
  for (int count = 1; count <= suspects.size(); ++count) {
    // An outlier is any one of the rows, and lies anywhere in the target's range. Fitness leaves out each value's
    // ln(2 pi) / 2.
    const Target& target = rows.encoding.targets[suspects[count - 1].output];
    needed += std::log(rows.size() * (target.maximum - target.minimum)) + kGrossGain -
              rows.encoding.outputs() * std::log(2 * kPi) / 2;
    TrainingRows without = with;
    without.remove_first(count);
    // The few events among zeros are what there is to predict.
    const Target& left = without.encoding.targets[suspects[count - 1].output];
    if (left.minimum == 0 && left.maximum == 0) break;
    const Pilot fewer{pilot.search, pilot.rows - count};
    const bool confirmed = guided ? lie_beyond_the_tail(fewer, with, without, std::span(suspects).first(count))
                                  : fewer.train(without).top_fitness() > needed;
    if (!confirmed || pilot.search.run.stopped()) continue;

    for (int rank = 0; rank < count; ++rank) {
      pilot.search.run.warnings.emplace_back(
          phrase("{}: {} is far from what the other rows predict, so this row was set aside. "
                 "Check it for a typing error, or keep it with {outliers} keep.",
                 rows.table.place(with.rows[rank]),
                 rows.shared ? "a target" : in_quotes(rows.encoding.targets[suspects[rank].output].name)));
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
      std::vector<Suspect> own = suspects_of(pilot, all, rows, candidate->network(), most);
      if (!own.empty() && (suspects.empty() || own.front().studentised > suspects.front().studentised))
        suspects = std::move(own);
    }
    const int confirmed = suspects.empty() ? 0 : confirm(pilot, suspects, rows);
    most = confirmed == 0 ? 0 : most - confirmed;
  }
}

}  // namespace evinet
