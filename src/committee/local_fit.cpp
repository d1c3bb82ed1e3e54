#include "committee/local_fit.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/dot.hpp"
#include "base/parallel.hpp"
#include "rules/random.hpp"

namespace evinet {
namespace {

// Not tuned: a bound on time or memory.
constexpr int kMostStoredNumbers = 600'000;
/// Of one search, in rows compared times their features, where a comparison costs kComparisonCost features more.
constexpr double kMostSearchWork = 45'000;
constexpr int kComparisonCost = 4;
/// In the sample that fits the lengths.
constexpr int kMostSampledNumbers = 100'000;
constexpr int kProbedRows = 32;
constexpr int kRowsBetweenStops = 16'384;
constexpr double kShortestLength = 1e-5;
constexpr double kLongestLength = 100;

// Tuned on regression.
constexpr int kLengthSample = 2000;
constexpr int kLengthRounds = 10;
constexpr int kStepsInRound = 5;
/// Of a logarithm.
constexpr double kFirstLogStep = 0.25;
constexpr double kLargestLogStep = 0.5;
/// The mean squared distance of the neighbours at the start.
constexpr double kFirstSquare = 3;
constexpr double kFirstStrength = 1;
/// The share that a set of weights must remove of the squared error, and of the predictive variance.
constexpr double kLeastLocalGain = 0.03;

// Tuned on hard inputs.
constexpr double kLargestResidual = 6;
constexpr double kLeastNugget = 0.01;
/// A gain's squared t statistic must exceed kChanceMargin, and kChancePerNumber for each number that was fitted.
constexpr double kChanceMargin = 8;
constexpr double kChancePerNumber = 0.6;
/// After this round, the search goes on only while it has come as far towards the margin as through its rounds.
constexpr int kFirstJudgedRound = 2;

/// A row that was left out, and stands for `count` rows.
struct LocalCase {
  double residual = 0;
  LocalEffect before;
  LocalPull pull;
  int count = 1;

  [[nodiscard]] double squared_error(LocalTrust trust) const {
    return square(residual - blended(before, pull, trust).shift);
  }
};

double squared_errors(std::span<const LocalCase> cases, LocalTrust trust) {
  double sum = 0;
  for (const LocalCase& one : cases) sum += one.count * one.squared_error(trust);
  return sum;
}

/// The fall in squared error over the least that counts, so above 1 if the pulls are worth having. They get no credit
/// for what a constant would gain. The t statistic is of each row's own gain, so a few outliers cannot pass.
double merit(std::span<const LocalCase> cases, LocalTrust trust, int fitted_numbers) {
  double mean = 0;
  for (const LocalCase& one : cases) mean += (one.residual - one.before.shift) / std::ssize(cases);
  double rows = 0;
  double total = 0;
  double gain = 0;
  double gain_squares = 0;
  for (const LocalCase& one : cases) {
    const double before = square(one.residual - one.before.shift - mean);
    const double own_gain = one.count * (before - one.squared_error(trust));
    rows += one.count;
    total += one.count * before;
    gain += own_gain;
    gain_squares += square(own_gain);
  }
  if (gain <= 0) return 0;
  const double least_gain = kLeastLocalGain * std::max(total, rows);
  return std::min(gain / least_gain, square(gain) / gain_squares / (kChanceMargin + kChancePerNumber * fitted_numbers));
}

/// The value of least cost from `low` to `high`, in steps of a fifth.
double cheapest_on_grid(double low, double high, const std::function<double(double)>& cost) {
  std::pair best(cost(high), high);
  for (int step = 1; high / std::pow(1.2, step) >= low; ++step) {
    const double value = high / std::pow(1.2, step);
    best = std::min(best, {cost(value), value});
  }
  return best.second;
}

double mean_square_residual(std::span<const LocalCase> cases) {
  double mean = 0;
  for (const LocalCase& one : cases) mean += square(one.residual) / std::ssize(cases);
  return mean;
}

/// The nugget of the highest Gaussian likelihood, where each error also has the variance `unseen`. Residuals that
/// outgrow their sd are scaled down, since the intervals' calibration is not this term's job.
double likeliest_nugget(std::span<const LocalCase> cases, double strength, double unseen) {
  const double scale = std::max(1.0, mean_square_residual(cases));
  return cheapest_on_grid(kLeastNugget, 1, [&](double nugget) {
    double cost = 0;
    for (const LocalCase& one : cases) {
      const double factor = blended(one.before, one.pull, {strength, nugget}).variance_factor;
      cost += one.count * ((one.squared_error({strength}) + unseen) / (scale * factor) + std::log(factor));
    }
    return cost;
  });
}

/// Resilient propagation (Riedmiller and Braun, 1993). It reads only the slope's sign, so it does not mind that the
/// neighbours change between steps.
struct ResilientLog {
  double value = 1;
  double step = kFirstLogStep;
  double last_slope = 0;

  void descend(double slope) {
    const double agreement = slope * last_slope;
    if (agreement != 0) step = std::min(step * (agreement > 0 ? 1.2 : 0.5), kLargestLogStep);
    last_slope = agreement < 0 ? 0 : slope;
    if (last_slope != 0) value *= std::exp(last_slope > 0 ? -step : step);
  }
};

/// Works on the rows in a random order, so that any first few of them are a fair sample.
class LocalFitter {
 public:
  explicit LocalFitter(const LocalProblem& problem) : problem_(problem), order_(problem.inputs.rows) {
    std::iota(order_.begin(), order_.end(), 0);
    Random(0).shuffle(order_);
    std::map<int, int> numbers;
    for (const int column : problem.columns)
      length_of_.push_back(numbers.emplace(column, numbers.size()).first->second);
    lengths_.resize(numbers.size());
  }

  std::optional<LocalFit> fit() {
    const bool promising = fit_lengths();
    if (!promising && !many_rows_recur()) return std::nullopt;
    const NeighbourTree tree = store_rows();

    std::vector<LocalCase> near(order_.size());
    for (int first = 0; first < std::ssize(near); first += kRowsBetweenStops) {
      if (stopped()) return std::nullopt;
      parallel_for_small(std::min<int>(kRowsBetweenStops, near.size() - first), problem_.threads, [&](int offset) {
        const int place = first + offset;
        near[place] = {residual(place), {}, near_pull(term_, neighbours(tree, place))};
      });
    }
    const double strength = strength_.value;
    if (promising && merit(near, {strength}, fitted_numbers()) > 1) {
      // A new row has variance 1. What the committee has absorbed of that on its own rows, no neighbour can explain.
      term_.near = {strength, likeliest_nugget(near, strength, std::max(0.0, 1 - mean_square_residual(near)))};
    }
    if (many_rows_recur()) term_.same = trust_in_same(tree);
    if (term_.near.strength == 0 && term_.same.strength == 0) return std::nullopt;

    std::vector<LocalEffect> left_out(order_.size());
    for (int place = 0; place < std::ssize(near); ++place) {
      left_out[order_[place]] = blended({}, near[place].pull, term_.near);
    }
    return LocalFit{std::move(term_), std::move(left_out)};
  }

 private:
  [[nodiscard]] bool stopped() const { return problem_.stopped && problem_.stopped(); }
  [[nodiscard]] int fitted_numbers() const { return std::ssize(lengths_) + 1; }
  [[nodiscard]] int group(int place) const { return problem_.groups.empty() ? place : problem_.groups[order_[place]]; }
  [[nodiscard]] double residual(int place) const {
    return std::clamp(problem_.residuals[order_[place]], -kLargestResidual, kLargestResidual);
  }
  [[nodiscard]] Neighbours neighbours(const NeighbourTree& tree, int place) const {
    return tree.find(problem_.inputs, order_[place], group(place));
  }

  /// Under groups, a row's copies say nothing about a new group.
  [[nodiscard]] bool many_rows_recur() const {
    double all = 0;
    double recurring = 0;
    for (const int count : problem_.counts) {
      all += count;
      recurring += count > 1 ? count : 0;
    }
    return problem_.groups.empty() && recurring > kLeastLocalGain * all;
  }

  /// A stored row, of which one copy is left out while the others stay.
  [[nodiscard]] LocalCase without_one_copy(const NeighbourTree& tree, int place) const {
    Neighbours found = neighbours(tree, place);
    const auto count = static_cast<int>(term_.counts[place]);
    if (count > 1) found.insert(place, 0);
    LocalPull pull = same_pull(term_, found);
    if (count > 1) pull.add(sameness(found.squares.back()) - 1, residual(place));
    return {problem_.residuals[order_[place]], blended({}, near_pull(term_, found), term_.near), pull, count};
  }

  /// That n rows all agreed with their copies leaves a chance of about 1 / n that the next does not, which bounds the
  /// strength.
  [[nodiscard]] LocalTrust trust_in_same(const NeighbourTree& tree) const {
    std::vector<LocalCase> cases(term_.rows.rows);
    parallel_for_small(term_.rows.rows, problem_.threads,
                       [&](int place) { cases[place] = without_one_copy(tree, place); });
    const double matched = std::ranges::count_if(cases, [](const LocalCase& one) { return one.pull.weight > 0; });
    if (matched == 0) return {};
    const double strength =
        cheapest_on_grid(1 / matched, matched, [&](double value) { return squared_errors(cases, {value}); });
    const LocalTrust trust{strength, likeliest_nugget(cases, strength, 0)};
    // It is judged alone, because the near rows include the copies and so take much of the gain.
    for (LocalCase& one : cases) one.before = {};
    return merit(cases, trust, 1) > 1 ? trust : LocalTrust{};
  }

  /// Bounds the lengths, and gives them to the term.
  void copy_lengths() {
    for (ResilientLog& length : lengths_) length.value = std::clamp(length.value, kShortestLength, kLongestLength);
    term_.lengths.clear();
    for (const int index : length_of_) term_.lengths.push_back(lengths_[index].value);
  }

  /// Gives the term the present lengths, and as many rows as its size and the work of a search allow.
  NeighbourTree store_rows() {
    copy_lengths();
    const int features = problem_.inputs.cols;
    const int probes = std::min(kProbedRows, problem_.inputs.rows);
    int count = std::min(most_local_rows(features), problem_.inputs.rows);
    while (true) {
      term_.rows = select_rows(problem_.inputs, std::span(order_).first(count));
      term_.residuals.resize(count);
      term_.counts.resize(count);
      std::vector<int> groups(count);
      for (int place = 0; place < count; ++place) {
        term_.residuals[place] = residual(place);
        term_.counts[place] = problem_.counts.empty() ? 1 : problem_.counts[order_[place]];
        groups[place] = group(place);
      }
      NeighbourTree tree(term_.rows, term_.lengths, groups);
      double work = 0;
      for (int place = 0; place < probes; ++place) work += neighbours(tree, place).compared;
      work *= static_cast<double>(features + kComparisonCost) / probes;
      if (work <= kMostSearchWork || count == kNeighbours) return tree;
      count = std::max(kNeighbours, static_cast<int>(0.9 * count * kMostSearchWork / work));
    }
  }

  /// Lowers the squared error of a sample of rows by the lengths and the strength. Each round finds the neighbours
  /// anew. Returns false as soon as the gain falls behind.
  bool fit_lengths() {
    const int sample = std::min(kLengthSample, kMostSampledNumbers / problem_.inputs.cols);
    const int count = std::clamp<double>(sample * problem_.effort, kNeighbours, problem_.inputs.rows);
    std::vector<Neighbours> found(count);
    std::vector<LocalCase> cases(count);
    for (int round = 0; round < kLengthRounds; ++round) {
      if (stopped()) return false;
      const NeighbourTree tree = store_rows();
      parallel_for_small(count, problem_.threads, [&](int place) {
        found[place] = neighbours(tree, place);
        cases[place] = {residual(place), {}, near_pull(term_, found[place])};
      });
      if (round == 0) scale_lengths(found);
      if (round >= kFirstJudgedRound && merit(cases, {strength_.value}, fitted_numbers()) * kLengthRounds < round) {
        return false;
      }
      for (int step = 0; step < kStepsInRound; ++step) descend(found);
    }
    return true;
  }

  /// Brings the neighbours within reach of `closeness`.
  void scale_lengths(std::span<const Neighbours> found) {
    double mean = 0;
    for (const Neighbours& some : found) {
      for (const double value : some.squares) mean += std::isfinite(value) ? value / kNeighbours / found.size() : 0;
    }
    for (ResilientLog& length : lengths_) length.value = std::sqrt(mean / kFirstSquare);
  }

  void descend(std::span<const Neighbours> found) {
    copy_lengths();
    Matrix slopes(fitted_numbers(), std::ssize(found));
    parallel_for_small(slopes.cols, problem_.threads,
                       [&](int place) { add_slopes(place, found[place], slopes.column(place)); });
    for (int index = 0; index < slopes.rows; ++index) {
      double slope = 0;
      for (int place = 0; place < slopes.cols; ++place) slope += slopes(index, place);
      (index < std::ssize(lengths_) ? lengths_[index] : strength_).descend(slope);
    }
  }

  /// The derivatives of half a row's squared error by the logarithm of each length and, last, of the strength s:
  ///
  ///   d shift / d w_j = s (residual_j - shift) / (1 + s sum w),   d q_j / d log length = -2 (its part of q_j)
  void add_slopes(int place, Neighbours found, std::span<double> slopes) const {
    Matrix parts(kNeighbours, term_.rows.cols);
    for (double& value : found.squares) value = std::isfinite(value) ? 0 : value;
    for (int feature = 0; feature < parts.cols; ++feature) {
      const double own = problem_.inputs(order_[place], feature);
      const double scale = 1 / term_.lengths[feature];
      for (int k = 0; k < kNeighbours; ++k) {
        parts(k, feature) = square((own - term_.rows(found.rows[k], feature)) * scale);
        found.squares[k] += parts(k, feature);
      }
    }
    // The lengths have moved since the search, so another neighbour may now be the farthest.
    const int farthest = std::ranges::max_element(found.squares) - found.squares.begin();
    std::swap(found.squares[farthest], found.squares.back());
    std::swap(found.rows[farthest], found.rows.back());

    const LocalPull pull = near_pull(term_, found);
    const double shift = blended({}, pull, {strength_.value}).shift;
    const double error = (shift - residual(place)) / (1 + strength_.value * pull.weight);
    slopes.back() = error * shift;

    std::array<double, kNeighbours> by_square{};
    for (int k = 0; k < kNeighbours - 1; ++k) {
      const double by_weight = error * strength_.value * (term_.residuals[found.rows[k]] - shift);
      by_square[k] = by_weight * closeness_slope(found.squares[k]);
      by_square.back() -= by_weight * closeness_slope(found.squares.back());
    }
    std::swap(by_square[farthest], by_square.back());
    for (int feature = 0; feature < parts.cols; ++feature) {
      slopes[length_of_[feature]] -= 2 * dot(by_square, parts.column(feature));
    }
  }

  const LocalProblem& problem_;
  std::vector<int> order_;      ///< The row at each place.
  std::vector<int> length_of_;  ///< Each feature's index in `lengths_`.
  std::vector<ResilientLog> lengths_;
  ResilientLog strength_{kFirstStrength};
  LocalTerm term_;
};

}  // namespace

int most_local_rows(int features) { return std::max(kMostStoredNumbers / (features + 2), kNeighbours); }

std::optional<LocalFit> fit_local_term(const LocalProblem& problem) {
  if (problem.inputs.rows <= kNeighbours || problem.inputs.cols == 0) return std::nullopt;
  return LocalFitter(problem).fit();
}

}  // namespace evinet
