#include "prepare/dependence.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "base/dot.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "rules/random.hpp"
#include "run/search.hpp"
#include "table/repeats.hpp"

namespace evinet {
namespace {

// Tuned on hard inputs.
constexpr int kRowsKeptTogether = 4;
/// To start with. Too small a ratio lets a network learn each group by heart, and then shows no fault.
constexpr double kFirstNumberRatio = 4;
constexpr double kFirstClassRatio = 0.25;

/// A longer table shows how its noise varies in the residuals of its networks.
constexpr int kMostRowsForReplicates = 120;
/// In nats, over constant noise.
constexpr double kGrowingNoiseMargin = 5;
constexpr double kKneeStep = 1.2;
/// As a share of the largest value.
constexpr double kLeastKnee = 1e-5;

/// Fewer rows' worth than this draws a warning, if the weights are the cause.
constexpr double kFewestEffectiveRows = 5;

// Not tuned: a bound on time or memory.
/// A larger tally is scaled down, since the priors would be lost to rounding beside it.
constexpr double kLargestTally = 1e7;

/// Scales the weights to sum to the number of equal ones that would give a mean as exactly (Kish). Returns their mean.
double scale_weights(std::vector<double>& weights) {
  const double largest = std::ranges::max(weights);
  double sum = 0;
  double squares = 0;
  for (double& weight : weights) {
    sum += weight /= largest;
    squares += square(weight);
  }
  for (double& weight : weights) weight *= sum / squares;
  return square(sum) / squares / static_cast<double>(weights.size());
}

/// The readings at one setting of the inputs.
struct Replicates {
  int count = 0;
  double mean = 0;
  double squares = 0;  ///< About the mean.
};

/// Of their scatter, if its sd goes as hypot(knee, mean), at the best scale and but for a constant.
double log_likelihood(std::span<const Replicates> settings, double knee) {
  double spare = 0;
  double squares = 0;
  double logs = 0;
  for (const auto& [count, mean, own] : settings) {
    const double sd = std::hypot(1, mean / knee);
    spare += count - 1;
    squares += own / square(sd);
    logs += (count - 1) * std::log(sd);
  }
  return -spare * std::log(squares) / 2 - logs;
}

}  // namespace

bool find_growing_noise(TrainingRows& rows) {
  Encoding& encoding = rows.encoding;
  const bool grouped = encoding.column_with(ColumnRole::group) != nullptr;
  if (rows.size() > kMostRowsForReplicates || encoding.targets.size() > 1 || rows.shared || encoding.sigma || grouped ||
      encoding.targets.front().kind != TargetKind::real || rows.has_sites())
    return false;
  const Matrix values = rows.observed(rows.rows).values;
  const std::vector<int> firsts = first_with_same_inputs(encoding, rows.table, rows.rows);
  std::vector<Replicates> settings(rows.size());
  for (int place = 0; const double value : values.values) {
    auto& [count, mean, squares] = settings[firsts[place++]];
    const double step = value - mean;
    mean += step / ++count;
    squares += step * (value - mean);
  }
  // Readings that agree to the last digit were rounded or clipped.
  std::vector<Replicates> scattered = settings;
  std::erase_if(scattered, [](const Replicates& own) { return own.squares == 0; });
  int replicated = 0;
  for (const Replicates& own : scattered) replicated += own.count;
  if (2 * replicated < rows.size()) return false;

  // Nothing shows that the noise shrinks on below the least value.
  const auto [least, most] =
      std::ranges::minmax(scattered, {}, [](const Replicates& own) { return std::fabs(own.mean); });
  double top = log_likelihood(scattered, INFINITY) + kGrowingNoiseMargin;
  for (double knee = std::fabs(most.mean); knee > std::max(std::fabs(least.mean), kLeastKnee * std::fabs(most.mean));) {
    knee /= kKneeStep;
    if (const double own = log_likelihood(scattered, knee); own > top)
      std::tie(top, encoding.noise_knee) = std::pair(own, knee);
  }
  if (encoding.noise_knee == 0) return false;
  encoding.sigma_rms = encoding.sigma_at(std::sqrt(dot(values.values, values.values) / rows.size()));
  std::vector<double> sigmas(rows.table.rows());
  for (int place = 0; const int row : rows.rows) sigmas[row] = encoding.sigma_at(settings[firsts[place++]].mean);
  rows.sigmas = std::make_shared<std::vector<double>>(std::move(sigmas));
  return true;
}

void find_dependence(Run& run, TrainingRows& rows, bool detects) {
  const bool classifies = rows.encoding.classifies();
  const bool named = rows.encoding.column_with(ColumnRole::group) != nullptr;
  std::vector<double> weights = row_weights(rows.encoding, rows.table, rows.rows);
  Repeats repeats =
      detects || named || !weights.empty() ? find_repeats(rows.encoding, rows.table, rows.rows) : Repeats{};
  if (!repeats.groups.empty() && (detects || named)) {
    std::vector<int> groups(rows.table.rows());
    for (int place = 0; place < rows.size(); ++place) groups[rows.rows[place]] = repeats.groups[place];
    rows.groups = std::make_shared<std::vector<int>>(std::move(groups));
    rows.group_ratios.assign(rows.encoding.targets.size(), classifies ? kFirstClassRatio : kFirstNumberRatio);
  }
  // A table of settings and classes with a whole number for each is a tally.
  const bool tally = classifies && repeats.targets_differ &&
                     std::ranges::all_of(weights, [](double weight) { return weight == std::floor(weight); });
  if (!weights.empty() && !tally) rows.counted = scale_weights(weights);
  if (const double total = std::reduce(weights.begin(), weights.end()); total > kLargestTally) {
    for (double& weight : weights) weight *= kLargestTally / total;
  }
  if (rows.counted < 0.5 && rows.counted * rows.size() < kFewestEffectiveRows) {
    run.warnings.push_back(
        phrase("The weights are so uneven that the rows are worth about {} of equal weight, too few to "
               "measure the noise. Do not trust the error bars; if the weights are precisions, use {sigma}.",
               std::lround(rows.counted * rows.size())));
  }
  if (!detects) repeats.originals = {};
  if (weights.empty() && repeats.originals.empty()) return;

  std::vector<double> counts(rows.table.rows());
  std::vector<int> copies(rows.table.rows());
  std::vector<int> kept;
  for (int place = 0; place < rows.size(); ++place) {
    const int original = repeats.originals.empty() ? place : repeats.originals[place];
    counts[rows.rows[original]] += weights.empty() ? 1 : weights[place];
    ++copies[rows.rows[original]];
    if (original == place) kept.push_back(rows.rows[place]);
  }
  if (kept.size() < rows.size()) {
    rows.copies = std::make_shared<std::vector<int>>(std::move(copies));
    run.notes.push_back(
        fmt::format("Copies of a row are not fresh evidence, so the fit rests on {} different rows.", kept.size()));
  }
  const double mean_copies = rows.size() / static_cast<double>(kept.size());
  for (double& count : counts) count /= mean_copies;
  rows.rows = std::move(kept);
  if (std::ranges::any_of(rows.rows, [&](int row) { return counts[row] != 1; })) {
    rows.counts = std::make_shared<std::vector<double>>(std::move(counts));
  }
}

void require_exact(const TrainingRows& rows) {
  const Observations observed = rows.observed(rows.rows);
  const std::vector<int> settings = first_with_same_inputs(rows.encoding, rows.table, rows.rows);
  for (int k = 0; k < observed.values.cols; ++k) {
    const std::string name = in_quotes(rows.encoding.targets[k].name);
    std::unordered_map<int, int> first_seen;
    for (int place = 0; place < rows.size(); ++place) {
      const Observation own = observed.at(place, k);
      if (own.missing()) continue;
      const std::string where = rows.table.place(rows.rows[place]);
      if (own.side != Side::exact)
        throw InputError(where, phrase("{} is censored, so it is not exact.", name), phrase("Drop {noise} none."));
      const int first = first_seen.emplace(settings[place], place).first->second;
      if (own.value == observed.values(first, k)) continue;
      throw InputError(where,
                       phrase("the inputs are those of {}, but {} differs, so the data are not exact.",
                              rows.table.place(rows.rows[first]), name),
                       phrase("Remove one of the rows, or drop {noise} none."));
    }
  }
}

void shuffle_rows(TrainingRows& rows, std::uint64_t seed) {
  Random random(derive_key(seed, Stream::row_order));
  random.shuffle(rows.rows);
  if (!rows.groups) return;
  std::vector<std::vector<int>> blocks;
  std::unordered_map<int, std::size_t> open;
  for (const int row : rows.rows) {
    const auto [block, is_new] = open.emplace((*rows.groups)[row], blocks.size());
    if (is_new) blocks.emplace_back();
    blocks[block->second].push_back(row);
    if (blocks[block->second].size() == kRowsKeptTogether) open.erase(block);
  }
  random.shuffle(blocks);
  rows.rows.clear();
  for (const std::vector<int>& block : blocks) rows.rows.insert(rows.rows.end(), block.begin(), block.end());
}

}  // namespace evinet
