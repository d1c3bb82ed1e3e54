#include "table/repeats.hpp"

#include <algorithm>
#include <bit>

#include "table/observations.hpp"

namespace evinet {
namespace {

// Tuned on hard inputs.
constexpr int kFewTargetValues = 10;
constexpr int kFewestSettings = 10;
/// A grid of settings has this many for each weight of a linear model, and this many values of some input, before a
/// specimen's own error can be told from the function.
constexpr int kRichGrid = 4;

/// Tells rows apart by the columns that it has been given.
class RowHashes {
 public:
  explicit RowHashes(std::size_t rows) : hashes_(rows) {}

  void add(const auto& column) {
    for (std::size_t row = 0; row < column.size(); ++row) {
      std::uint64_t& hash = hashes_[row];
      hash = (hash ^ std::bit_cast<std::uint64_t>(static_cast<double>(column[row]) + 0.0)) * 0x9e3779b97f4a7c15ULL + 1;
      hash = (hash ^ (hash >> 32U)) * 0xbf58476d1ce4e5b9ULL;
      hash ^= hash >> 29U;
    }
  }

  void add_inputs(const Encoding& encoding, const Table& table, std::span<const int> rows) {
    for (int feature = 0; feature < encoding.features.size(); ++feature)
      add(encode_feature(encoding, feature, table, rows));
  }

  /// For each row, the place of the first that is like it.
  [[nodiscard]] std::vector<int> firsts() const {
    std::vector<std::pair<std::uint64_t, int>> sorted;
    sorted.reserve(hashes_.size());
    for (const std::uint64_t hash : hashes_) sorted.emplace_back(hash, sorted.size());
    std::ranges::sort(sorted);
    std::vector<int> firsts(sorted.size());
    for (std::size_t index = 0, first = 0; index < sorted.size(); ++index) {
      if (sorted[index].first != sorted[first].first) first = index;
      firsts[sorted[index].second] = sorted[first].second;
    }
    return firsts;
  }

 private:
  std::vector<std::uint64_t> hashes_;
};

std::int64_t count_firsts(const std::vector<int>& firsts) {
  std::int64_t count = 0;
  for (int row = 0; row < firsts.size(); ++row) count += firsts[row] == row ? 1 : 0;
  return count;
}

std::int64_t count_values(std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  std::ranges::sort(values);
  return std::unique(values.begin(), values.end()) - values.begin();
}

/// The most different values that any input takes.
std::int64_t most_values(const Encoding& encoding, const Table& table, std::span<const int> rows) {
  std::int64_t most = 2;
  for (int feature = 0; feature < encoding.features.size(); ++feature) {
    if (encoding.features[feature].kind != FeatureKind::number) continue;
    most = std::max(most, count_values(encode_feature(encoding, feature, table, rows)));
  }
  return most;
}

}  // namespace

std::vector<int> first_with_same_inputs(const Encoding& encoding, const Table& table, std::span<const int> rows) {
  RowHashes hashes(rows.size());
  hashes.add_inputs(encoding, table, rows);
  return hashes.firsts();
}

Repeats find_repeats(const Encoding& encoding, const Table& table, std::span<const int> rows) {
  Repeats repeats;
  RowHashes hashes(rows.size());
  const SourceColumn* group = encoding.column_with(ColumnRole::group);
  if (group != nullptr) {
    repeats.groups = row_groups(encoding, table, rows);
    hashes.add(repeats.groups);
    for (int next = static_cast<int>(group->levels.size()); int& own : repeats.groups) own = own < 0 ? next++ : own;
  }
  hashes.add_inputs(encoding, table, rows);
  std::vector<int> by_setting = hashes.firsts();
  const std::int64_t settings = count_firsts(by_setting);
  if (settings == std::ssize(rows)) return repeats;

  const Observations observed = observe(encoding, table, rows);
  const Matrix targets = encoding.classifies() ? encode_classes(encoding, table, rows) : observed.values;
  for (int k = 0; k < targets.cols; ++k) hashes.add(targets.column(k));
  for (const std::vector<Side>& sides : observed.sides) hashes.add(sides);
  hashes.add(observed.exposure);
  std::vector<int> originals = hashes.firsts();
  const std::int64_t distinct = count_firsts(originals);

  const std::int64_t values = most_values(encoding, table, rows);
  // Measured inputs do not recur by chance, as the settings of a grid or a truth table do.
  const bool measured = settings >= kFewestSettings && 3 * values > settings;
  // Where the same inputs often give different targets, those that agree do so by chance, as rounded values will.
  repeats.targets_differ = 4 * distinct >= 5 * settings;
  if (repeats.targets_differ) {
    const bool rich =
        values >= kRichGrid &&
        settings >= std::max<std::int64_t>(kFewestSettings, kRichGrid * (std::ssize(encoding.features) + 1));
    if (group == nullptr && !encoding.classifies() && (measured || rich)) repeats.groups = std::move(by_setting);
    return repeats;
  }
  const bool by_chance =
      encoding.classifies() || (3 * distinct <= std::ssize(rows) && count_values(targets.values) <= kFewTargetValues);
  // One setting whose targets differ shows that the others' trials were really repeated.
  if (distinct < std::ssize(rows) && (!by_chance || (measured && distinct == settings)))
    repeats.originals = std::move(originals);
  return repeats;
}

}  // namespace evinet
