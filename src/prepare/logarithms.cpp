#include "prepare/pilot.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/words.hpp"

namespace evinet {
namespace {

// Tuned on hard inputs.
constexpr int kMostLogarithmTrials = 8;
/// How many times its low values a column's high values must be.
constexpr double kWideRange = 30;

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

/// The features that span decades, the widest first.
std::vector<int> wide_features(const Pilot& pilot, const TrainingRows& rows) {
  const Encoding& encoding = rows.encoding;
  const TrainingSet sample = rows.encoded(pilot.rows);
  std::vector<double> spreads(encoding.features.size());
  std::vector<int> wide;
  for (int index = 0; index < encoding.features.size(); ++index) {
    if (!can_log_feature(encoding, index)) continue;
    const auto column = sample.data.inputs->column(index);
    spreads[index] =
        spread_of({column.begin(), column.end()}, encoding.features[index].centre, encoding.features[index].scale);
    if (spreads[index] > kWideRange) wide.push_back(index);
  }
  std::ranges::stable_sort(wide, std::greater(), [&](int index) { return spreads[index]; });
  wide.resize(std::min<std::size_t>(wide.size(), kMostLogarithmTrials));
  return wide;
}

}  // namespace

void take_logarithms(const Pilot& pilot, TrainingRows& rows) {
  const std::vector<int> wide = wide_features(pilot, rows);
  double fitness = wide.empty() ? kUnfit : pilot.train(rows).top_fitness();
  for (const int index : wide) {
    TrainingRows logged = rows;
    logged.encoding = with_feature_logarithm(rows.encoding, index, rows.table, rows.rows);
    const double gain = pilot.train(logged).top_fitness() - fitness;
    if (pilot.search.run.stopped() || fitness == kUnfit) return;
    if (!(gain > kPilotMargin)) continue;
    pilot.search.run.notes.push_back(fmt::format("Took the logarithm of {}, which gains {:.0f} nats.",
                                                 in_quotes(feature_name(rows.encoding, index)), gain));
    fitness += gain;
    rows = std::move(logged);
  }
}

}  // namespace evinet
