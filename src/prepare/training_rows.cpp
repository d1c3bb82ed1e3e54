#include "prepare/training_rows.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <set>

#include "rules/random.hpp"
#include "run/search.hpp"

namespace evinet {
namespace {

/// Whether bounded output activations could fit these targets as they are.
bool fits_bounded_outputs(const Matrix& raw, const Encoding& encoding) {
  for (int k = 0; k < raw.cols; ++k) {
    const auto inside = std::ranges::count_if(raw.column(k), [](double value) { return std::abs(value) <= 1.5; });
    const Target& target = encoding.targets[k];
    if (target.logarithm || static_cast<double>(inside) < 0.95 * raw.rows || target.scale < 0.05) return false;
  }
  return true;
}

/// Sets what follows from the targets' units.
void add_units(const Encoding& encoding, TrainingSet& set, std::vector<double>& log_factors) {
  Matrix raw = *set.data.targets;
  for (int k = 0; k < raw.cols; ++k) {
    const Target& target = encoding.targets[k];
    set.log_scale += std::log(target.scale);
    for (int row = 0; row < raw.rows; ++row) {
      raw(row, k) = target.centre + target.scale * raw(row, k);
      if (target.logarithm) log_factors[row] -= raw(row, k);
    }
  }
  for (double& factor : log_factors) factor -= set.log_scale;
  if (fits_bounded_outputs(raw, encoding)) set.raw_targets = std::make_shared<Matrix>(std::move(raw));
}

bool has_few_values(const Matrix& targets) {
  // Tuned on hard inputs.
  constexpr std::size_t kFew = 10;
  std::set<double> values;
  for (const double value : targets.values) {
    if (values.insert(value).second && values.size() > kFew) return false;
  }
  return true;
}

}  // namespace

TrainingSet TrainingRows::encoded(int count) const {
  count = std::min(count, size());
  const auto used = std::span(rows).first(count);
  TrainingSet set;
  set.data = {std::make_shared<Matrix>(encode_inputs(encoding, table, used).values),
              std::make_shared<Matrix>(encode_targets(encoding, table, used)), nullptr, count,
              likelihood_for(encoding)};
  if (!set.family().has_noise) return set;

  std::vector<double> log_factors(count, 0.0);
  add_units(encoding, set, log_factors);
  std::vector<double> precisions = encode_sigma(encoding, table, used);
  for (int row = 0; row < precisions.size(); ++row) {
    log_factors[row] -= set.outputs() * std::log(precisions[row]);
    precisions[row] = 1 / square(precisions[row]);
  }
  if (!precisions.empty()) set.known_precisions = std::make_shared<std::vector<double>>(std::move(precisions));
  set.target_precisions = target_precisions;
  if (set.known_precisions || !copies.empty() || !target_precisions.empty()) {
    const double mean_copies = copies.empty() ? 1.0 : std::accumulate(copies.begin(), copies.end(), 0.0) / size();
    Matrix weights(count, set.outputs());
    for (int k = 0; k < weights.cols; ++k) {
      for (int row = 0; row < count; ++row) {
        weights(row, k) =
            set.target_precision(k) * set.known_precision(row) * (copies.empty() ? 1 : copies[row]) / mean_copies;
      }
    }
    set.data.noise_weights = std::make_shared<Matrix>(std::move(weights));
  }
  set.log_factors = std::make_shared<std::vector<double>>(std::move(log_factors));
  return set.first(count);
}

void TrainingRows::merge_copies() {
  std::vector<std::pair<std::uint64_t, int>> hashes(size());
  for (int place = 0; place < size(); ++place) hashes[place].second = place;
  const auto mix_in = [&](std::span<const double> column) {
    for (int place = 0; place < size(); ++place) {
      hashes[place].first = derive_key(hashes[place].first, std::bit_cast<std::uint64_t>(column[place] + 0.0));
    }
  };
  for (int feature = 0; feature < encoding.features.size(); ++feature) {
    mix_in(encode_feature(encoding, feature, table, rows));
  }
  std::vector<std::uint64_t> settings(size());
  for (int place = 0; place < size(); ++place) settings[place] = hashes[place].first;
  std::ranges::sort(settings);
  settings.erase(std::ranges::unique(settings).begin(), settings.end());
  const Matrix targets = encode_targets(encoding, table, rows);
  for (int k = 0; k < targets.cols; ++k) mix_in(targets.column(k));
  std::sort(hashes.begin(), hashes.end());

  std::vector<int> counts(size(), 0);
  int distinct = 0;
  for (int index = 0, first = 0; index < size(); ++index) {
    if (hashes[index].first != hashes[first].first) first = index;
    distinct += counts[hashes[first].second]++ == 0 ? 1 : 0;
  }
  if (distinct == size() || (3 * distinct <= size() && has_few_values(targets))) return;
  // Where the same inputs often give different targets, those that agree do so by chance, as rounded values will.
  if (4 * static_cast<std::int64_t>(distinct) >= 5 * std::ssize(settings)) return;
  for (int place = 0; place < counts.size(); ++place) {
    if (counts[place] == 0) continue;
    rows[copies.size()] = rows[place];
    copies.push_back(counts[place]);
  }
  rows.resize(distinct);
}

void TrainingRows::shuffle(std::uint64_t seed) {
  const std::uint64_t key = derive_key(seed, Stream::row_order);
  Random(key).shuffle(rows);
  Random(key).shuffle(copies);
}

void TrainingRows::swap_places(int first, int second) {
  std::swap(rows[first], rows[second]);
  if (!copies.empty()) std::swap(copies[first], copies[second]);
}

void TrainingRows::remove_first(int count) {
  rows.erase(rows.begin(), rows.begin() + count);
  if (!copies.empty()) copies.erase(copies.begin(), copies.begin() + count);
  encoding = with_targets_measured_on(std::move(encoding), table, rows);
}

}  // namespace evinet
