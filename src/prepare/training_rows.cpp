#include "prepare/training_rows.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "table/moments.hpp"

namespace evinet {
namespace {

Site exact_site(Law law, const Observation& observed) {
  return site_at(law, 0, {.noise = square(observed.sigma)}, observed, false);
}

/// The sites' values in their own units, if bounded output activations could fit them as they are.
std::shared_ptr<const Matrix> raw_targets_of(const TrainingSet& set) {
  const NumericTargets& numbers = *set.numbers;
  Matrix raw = *set.data.targets;
  for (int k = 0; k < raw.cols; ++k) {
    const OutputScale& scale = numbers.scales[k];
    if (numbers.laws[k] != Law::student || set.is_guided() || scale.scale < 0.05) return nullptr;
    for (double& value : raw.column(k)) value = scale.offset + scale.scale * value;
    const auto inside = std::ranges::count_if(raw.column(k), [](double value) { return std::abs(value) <= 1.5; });
    if (static_cast<double>(inside) < 0.95 * raw.rows) return nullptr;
  }
  return std::make_shared<Matrix>(std::move(raw));
}

/// Numbers the groups as they first come.
void add_groups(const TrainingRows& rows, std::span<const int> used, TrainingSet& set) {
  const SourceColumn* column = rows.encoding.column_with(ColumnRole::group);
  std::vector<int> of_level(column != nullptr ? column->levels.size() : 0, kNewGroup);
  std::unordered_map<int, int> numbers;
  std::vector<int> groups;
  for (const int row : used) {
    const int own = (*rows.groups)[row];
    groups.push_back(numbers.emplace(own, numbers.size()).first->second);
    if (own < of_level.size()) of_level[own] = groups.back();
  }
  set.data.groups = std::make_shared<std::vector<int>>(std::move(groups));
  set.group_of_level = std::make_shared<std::vector<int>>(std::move(of_level));
}

/// Classes have no shared error in training. A group's rows are weighted down to what they are worth together.
void add_classes(const TrainingRows& rows, std::span<const int> used, TrainingSet& set) {
  set.data.targets = std::make_shared<Matrix>(encode_classes(rows.encoding, rows.table, used));
  if (!set.counts && !set.data.groups) return;
  std::vector<double> sizes(set.rows());
  for (int row = 0; set.data.groups && row < set.rows(); ++row) sizes[(*set.data.groups)[row]] += set.count(row);
  Matrix weights(set.rows(), set.outputs());
  for (int row = 0; row < set.rows(); ++row) {
    const double ratio = set.data.groups ? rows.group_ratios.front() : 0;
    const double worth =
        set.data.groups ? (1 + ratio) / (1 + ratio * std::max(sizes[(*set.data.groups)[row]], 1.0)) : 1;
    for (int k = 0; k < weights.cols; ++k) weights(row, k) = set.count(row) * worth;
  }
  set.data.noise_weights = std::make_shared<Matrix>(std::move(weights));
}

void add_numbers(const TrainingRows& rows, std::span<const int> used, TrainingSet& set) {
  const Encoding& encoding = rows.encoding;
  NumericTargets numbers{.observed = rows.observed(used)};
  Matrix targets(set.rows(), encoding.outputs());
  Matrix weights = targets;
  if (rows.has_sites()) numbers.guides = targets;
  if (rows.shared) numbers.loadings = rows.shared->loadings;
  numbers.log_factors.resize(set.rows());
  numbers.counted.resize(set.rows());
  set.target_precisions = rows.target_precisions;
  for (int k = 0; k < targets.cols; ++k) {
    const Target& target = encoding.targets[k];
    const Law law = numbers.laws.emplace_back(law_of(encoding, k));
    numbers.scales.push_back({target.centre, target.scale, target.knee});
    numbers.guided.push_back(rows.sites[k] != nullptr);
    set.log_scale += std::log(target.scale);
    for (int row = 0; row < set.rows(); ++row) {
      const Observation observed = numbers.observed.at(row, k);
      const Site site = rows.sites[k] ? (*rows.sites[k])[used[row]] : exact_site(law, observed);
      if (rows.sites[k]) numbers.guides(row, k) = site.guide;
      if (site.presence == 0) continue;
      targets(row, k) = (site.value - target.centre) / target.scale;
      weights(row, k) = set.target_precision(k) * site.precision * set.count(row);
      const double counted = rows.counted * site.presence;
      numbers.counted[row] += counted;
      const double unit = target.scale * (law == Law::log_normal ? observed.value : 1);
      numbers.log_factors[row] += counted * std::log(std::sqrt(site.precision / site.presence) / unit);
    }
    if (set.data.groups) set.data.group_ratios.push_back(rows.group_ratios[k] / set.target_precision(k));
  }
  set.data.targets = std::make_shared<Matrix>(std::move(targets));
  if (std::ranges::any_of(weights.values, [](double weight) { return weight != 1; })) {
    set.data.noise_weights = std::make_shared<Matrix>(std::move(weights));
  }
  set.numbers = std::make_shared<NumericTargets>(std::move(numbers));
  set.raw_targets = raw_targets_of(set);
}

/// Sets the target's range from its values, and its centre and scale from its sites.
void standardise(TrainingRows& rows, int k, const Observations& observed) {
  Target& target = rows.encoding.targets[k];
  const ColumnMoments plain = moments_of(observed.values.column(k));
  target.minimum = plain.minimum;
  target.maximum = plain.maximum;
  std::vector<double> values;
  std::vector<double> weights;
  const Law law = law_of(rows.encoding, k);
  for (int place = 0; place < rows.size(); ++place) {
    const Site site = rows.sites[k] ? (*rows.sites[k])[rows.rows[place]] : exact_site(law, observed.at(place, k));
    if (site.presence == 0) continue;
    values.push_back(site.value);
    weights.push_back(site.precision);
  }
  const ColumnMoments moments = moments_of(values);
  target.centre = moments.mean;
  target.scale = moments.scale;
  if (!rows.sites[k] || !moments.varies) return;
  // A site with next to no precision may lie anywhere.
  const auto average = [&](const auto& term) {
    return std::transform_reduce(values.begin(), values.end(), weights.begin(), 0.0, std::plus(),
                                 [&](double value, double weight) { return weight * term(value); }) /
           std::reduce(weights.begin(), weights.end());
  };
  target.centre = average(std::identity());
  target.scale = std::sqrt(average([&](double value) { return square(value - target.centre); }));
}

template <class T>
TrainingRows::ByRow<T> of_rows(const TrainingRows::ByRow<T>& all, std::span<const int> used) {
  if (!all) return nullptr;
  std::vector<T> own;
  own.reserve(used.size());
  for (const int row : used) own.push_back((*all)[row]);
  return std::make_shared<std::vector<T>>(std::move(own));
}

}  // namespace

Observations TrainingRows::observed(std::span<const int> used) const {
  if (scores.empty()) {
    Observations own = observe(encoding, table, used);
    if (sigmas) own.sigma = *of_rows(sigmas, used);
    return own;
  }
  const int count = static_cast<int>(scores.size());
  Observations own{Matrix(static_cast<int>(used.size()), count), std::vector<std::vector<Side>>(count)};
  for (int k = 0; k < count; ++k) std::ranges::copy(*of_rows(scores[k], used), own.values.column(k).begin());
  return own;
}

TrainingSet TrainingRows::encoded(int count) const {
  count = std::min(count, size());
  const auto used = std::span(rows).first(count);
  TrainingSet set;
  set.data = {.inputs = std::make_shared<Matrix>(encode_inputs(encoding, table, used).values),
              .rows = count,
              .likelihood = likelihood_for(encoding)};
  set.counts = of_rows(counts, used);
  set.copies = of_rows(copies, used);
  if (groups) add_groups(*this, used, set);
  (encoding.classifies() ? add_classes : add_numbers)(*this, used, set);
  return set.first(count);
}

TrainingRows TrainingRows::alone(int k) const {
  TrainingRows own = *this;
  own.encoding.targets = {encoding.targets[k]};
  own.sites = {sites[k]};
  if (!scores.empty()) own.scores = {scores[k]};
  own.target_precisions = {};
  if (groups) own.group_ratios = {group_ratios[k]};
  const Observations observed = own.observed(rows);
  own.rows.clear();
  for (int place = 0; place < size(); ++place) {
    if (!observed.at(place, 0).missing()) own.rows.push_back(rows[place]);
  }
  return own;
}

void TrainingRows::set_sites(int k, std::vector<Site> own) {
  TrainingRows one = *this;  // Reading every target for each would take their number squared.
  one.encoding.targets = {encoding.targets[k]};
  if (!scores.empty()) one.scores = {scores[k]};
  const Observations observed = one.observed(rows);
  const Law law = law_of(encoding, k);
  one.sites = {nullptr};
  if (!has_exact_sites(law, observed, 0)) {
    if (own.empty()) {
      own = first_sites(law, observed, 0);
      for (Site& site : own) site = unbent(encoding.targets[k].knee, site);
    }
    const double typical = typical_precision(own);
    std::vector<Site> by_row(table.rows());
    for (int place = 0; place < size(); ++place) (by_row[rows[place]] = own[place]).precision /= typical;
    one.sites = {std::make_shared<std::vector<Site>>(std::move(by_row))};
  }
  standardise(one, 0, observed);
  sites.resize(encoding.targets.size());
  sites[k] = one.sites.front();
  encoding.targets[k] = one.encoding.targets.front();
}

void TrainingRows::remove_first(int count) {
  rows.erase(rows.begin(), rows.begin() + count);
  for (int k = 0; k < sites.size(); ++k) set_sites(k);
}

}  // namespace evinet
