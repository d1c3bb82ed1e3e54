#include "committee/sources/wide_design.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/principal_axes.hpp"

namespace evinet {
namespace {

// Not tuned: a bound on time or memory.
/// Inputs that find no room are left out. Those that screening kept come first.
constexpr int kMostSlots = 8192;
constexpr int kMostSegments = 48;
constexpr int kRowsForKnots = 4000;
constexpr int kRowsForComponents = 500;
constexpr double kLeastKnotGap = 1e-9;

// Tuned on tables.
/// A number's line is z / sqrt(1 + (z / this)^2), so a far value cannot swamp the other inputs.
constexpr double kSoftLimit = 3;
/// It gives way to the number's rank as their squared correlation falls from the first of these to the second.
constexpr double kEvenEnough = 0.9;
constexpr double kLopsided = 0.8;
constexpr double kTailShare = 0.01;
constexpr int kFewestCollinear = 8;
constexpr int kMostComponents = 12;
/// Numbers are collinear if they span this many times fewer directions than independent ones would.
constexpr double kCollinearity = 3;
constexpr double kLeastComponent = 1e-6;  // Of the first one's variance.
/// A component's line goes with this power of its variance. At a half the prior would be that of a ridge.
constexpr double kComponentPower = 0.35;
constexpr double kSegmentsPerCubeRoot = 1.5;
constexpr double kRowsForASegment = 2;
/// The typical sizes of sums, where the inputs' lines together give 1: of all a broken line's steps over its own line,
/// of a bias, of the second layer's, of a logit, and of an output's earlier taps over its last.
constexpr float kWalkScale = 0.7F;
constexpr float kBiasScale = 0.5F;
constexpr float kSecondLayerScale = 2;
constexpr float kLogitScale = 3;
constexpr float kShortcutScale = 0.25F;
constexpr float kScaleLogSd = 1;

/// An input, and its line at each knot.
struct Lined {
  WideInput input;
  std::vector<double> line;
};

/// One straight segment, far past the values.
Lined straight(WideInput input, double low, double high, double slope) {
  input.knots = {low - 2 * (high - low), high + 2 * (high - low)};
  std::vector<double> line = {slope * input.knots[0], slope * input.knots[1]};
  return {std::move(input), std::move(line)};
}

/// A number's line, whose mean over its sorted values is zero. Where most of them crowd at one end, a straight one
/// would hardly tell them apart.
class Line {
 public:
  explicit Line(const std::vector<double>& sorted) : sorted_(sorted) {
    Eigen::ArrayXd softs(sorted.size());
    Eigen::ArrayXd ranks(sorted.size());
    for (int index = 0; const double value : sorted) {
      softs[index] = soft(value);
      ranks[index++] = rank(value);
    }
    mean_ = softs.mean();
    const double variance = ranks.square().mean();
    const double agreement = square((softs * ranks).mean()) / (variance * (softs - mean_).square().mean());
    if (!(variance > 0 && agreement < kEvenEnough)) return;
    ranked_ = std::min((kEvenEnough - agreement) / (kEvenEnough - kLopsided), 1.0);
    rank_sd_ = std::sqrt(variance);
  }

  [[nodiscard]] double operator()(double z) const { return std::lerp(soft(z) - mean_, rank(z) / rank_sd_, ranked_); }

 private:
  [[nodiscard]] static double soft(double z) { return z / std::sqrt(1 + square(z / kSoftLimit)); }
  /// The share of the values below it, less the share above.
  [[nodiscard]] double rank(double z) const {
    const auto [first, last] = std::ranges::equal_range(sorted_, z);
    return static_cast<double>((first - sorted_.begin()) - (sorted_.end() - last)) / std::ssize(sorted_);
  }

  const std::vector<double>& sorted_;
  double mean_ = 0;
  double ranked_ = 0;
  double rank_sd_ = 1;
};

/// Knots at each value if there are few, or else at quantiles. Two more lie a whole range beyond the data, where the
/// draws then part as the prior lets them.
Lined broken(WideInput input, std::vector<double> values, double low, double high, int segments) {
  std::ranges::sort(values);
  std::vector<double> distinct;
  std::ranges::unique_copy(values, std::back_inserter(distinct));
  std::vector<double>& knots = input.knots = {low - (high - low), low, high, high + (high - low)};
  const auto add_quantile = [&](const std::vector<double>& sorted, double share) {
    knots.push_back(sorted[std::lround(share * (std::ssize(sorted) - 1))]);
  };
  if (std::ssize(distinct) <= 2 * segments) knots.insert(knots.end(), distinct.begin(), distinct.end());
  for (int end = 1; end < segments; ++end) add_quantile(values, 1.0 * end / segments);
  for (const double share : {kTailShare, 1 - kTailShare}) add_quantile(values, share);
  const auto tidy = [&] {
    std::ranges::sort(knots);
    knots.erase(std::unique(knots.begin(), knots.end(), [](double a, double b) { return b - a < kLeastKnotGap; }),
                knots.end());
  };
  tidy();
  // Where one value takes most of the quantiles, the other values get some of their own.
  const int lacking = segments - static_cast<int>(knots.size());
  for (int end = 1; end < lacking; ++end) add_quantile(distinct, 1.0 * end / lacking);
  tidy();

  const Line at(values);
  std::vector<double> line;
  line.reserve(knots.size());
  for (const double knot : knots) line.push_back(at(knot));
  // Beyond the data the line keeps the mean slope of that half of their range.
  line.front() = 3 * at(low) - 2 * at((low + high) / 2);
  line.back() = 3 * at(high) - 2 * at((low + high) / 2);
  return {std::move(input), std::move(line)};
}

std::vector<Lined> components_of(const Matrix& sample, const std::vector<int>& numbers) {
  const auto count = static_cast<double>(numbers.size());
  if (count < kFewestCollinear) return {};
  const int rows = count > kRowsForComponents ? std::min(sample.rows, kRowsForComponents) : sample.rows;
  const Axes axes = principal_axes(
      Eigen::MatrixXd::Map(sample.values.data(), sample.rows, sample.cols).topRows(rows)(Eigen::all, numbers));
  const double spanned = square(axes.squares.sum()) / axes.squares.squaredNorm();
  if (!(kCollinearity * spanned < count * rows / (count + rows))) return {};
  std::vector<Lined> components;
  for (int c = 0; c < std::min<Eigen::Index>(kMostComponents, axes.squares.size()); ++c) {
    const double share = axes.squares[c] / axes.squares[0];
    if (share < kLeastComponent) break;
    const Eigen::VectorXd loadings = axes.directions.col(c) / std::sqrt(axes.squares[c] / rows);
    WideInput input{numbers, {loadings.begin(), loadings.end()}};
    const auto [low, high] = std::ranges::minmax(input.values(sample));
    components.push_back(straight(std::move(input), low, high, std::pow(share, kComponentPower)));
  }
  return components;
}

/// The numbers, and then the categories.
std::vector<Lined> inputs_of(const TrainingSet& set, const Encoding& encoding) {
  const int features = static_cast<int>(encoding.features.size());
  std::vector<int> rows(std::min({set.rows(), kRowsForKnots, rows_at_once(features)}));
  std::iota(rows.begin(), rows.end(), 0);
  const Matrix sample = set.every_feature(rows);
  std::vector<int> numbers;
  for (int index = 0; index < features; ++index) {
    if (encoding.features[index].kind == FeatureKind::number) numbers.push_back(index);
  }
  std::vector<Lined> inputs = components_of(sample, numbers);
  const bool only_components = !inputs.empty() && std::ssize(numbers) > set.rows();
  const auto segments = static_cast<int>(std::min<double>(
      {kSegmentsPerCubeRoot * std::cbrt(set.rows()), set.rows() / (kRowsForASegment * std::ssize(numbers) + 1),
       kMostSlots / (2.0 * std::ssize(numbers) + 1), kMostSegments}));

  std::map<int, WideInput> categories;
  int slots = 2 * static_cast<int>(inputs.size());
  for (int index = 0; index < features && slots < kMostSlots; ++index) {
    const Feature& feature = encoding.features[index];
    const auto standard = [&](double value) { return (value - feature.centre) / feature.scale; };
    if (feature.kind == FeatureKind::level && encoding.columns[feature.column].levels.size() > 2) {
      // Above what a missing or unknown level is given.
      categories[feature.column].features.push_back(index);
      categories[feature.column].knots.push_back(standard((1 + feature.imputed) / 2));
      ++slots;
      continue;
    }
    const FeatureRange range = feature.kind == FeatureKind::number ? training_range(feature) : FeatureRange();
    const double low = standard(range.low);
    const double high = standard(range.high);
    if (!(high - low > kLeastKnotGap) || (only_components && feature.kind == FeatureKind::number)) continue;
    WideInput input{{index}, {1}};
    const std::vector<double> values = input.values(sample);
    const bool binary = std::ranges::all_of(values, [&](double z) { return z == low || z == high; });
    if (feature.kind != FeatureKind::number || binary) {
      // A rare flag's effect is no larger for being rare.
      inputs.push_back(straight(std::move(input), low, high, 2 / (high - low)));
    } else {
      inputs.push_back(segments > 1 ? broken(std::move(input), values, low, high, segments)
                                    : straight(std::move(input), low, high, 1));
    }
    slots += inputs.back().input.slots();
  }
  for (auto& [column, input] : categories) {
    const int count = input.slots();
    inputs.push_back({std::move(input), std::vector<double>(count)});
  }
  return inputs;
}

void add_inner_blocks(SampleProblem& problem, Likelihood likelihood) {
  const WideShape shape = problem.shape;
  const float per_unit = 1 / std::sqrt(static_cast<float>(kWideUnits));
  const float output = likelihood == Likelihood::gaussian ? 1 : kLogitScale;
  problem.blocks.push_back({shape.bias_row(0), 2, kNoMiddle, kBiasScale});
  problem.blocks.push_back({shape.unit_row(0), kWideUnits, kNoMiddle, kSecondLayerScale * per_unit, kScaleLogSd});
  for (int tap = 0; tap < kWideTaps; ++tap) {
    const float share = tap + 1 < kWideTaps ? kShortcutScale : 1;
    problem.blocks.push_back({shape.tap_row(tap, 0), shape.outputs, kNoMiddle, share * output * per_unit, kScaleLogSd});
  }
  const int biases = shape.tap_row(kWideTaps, 0);
  problem.blocks.push_back({biases, shape.rows() - biases, kNoMiddle, output});
}

}  // namespace

WideDesign design_wide_network(const TrainingSet& set, const Encoding& encoding, const std::function<bool()>& stopped) {
  WideDesign design;
  SampleProblem& problem = design.problem;
  std::vector<Lined> inputs = inputs_of(set, encoding);
  const float scale = 1 / std::sqrt(static_cast<float>(inputs.size()));
  for (auto& [input, line] : inputs) {
    WideBlock block{static_cast<int>(problem.line.size()), input.slots(), kNoMiddle, scale, kScaleLogSd};
    if (!input.is_category()) {
      ++problem.numbers;
      block.middle = static_cast<int>(std::ranges::min_element(line, {}, square<double>) - line.begin());
      if (block.count > 2) block.step_scale = kWalkScale * scale / std::sqrt(static_cast<float>(block.count - 3));
    }
    problem.blocks.push_back(block);
    problem.line.insert(problem.line.end(), line.begin(), line.end());
    design.draws.inputs.push_back(std::move(input));
  }
  problem.inputs = static_cast<int>(inputs.size());
  problem.shape = design.draws.shape(set.outputs());
  add_inner_blocks(problem, set.data.likelihood);

  Matrix places(set.rows(), problem.inputs);
  for (const std::vector<int>& rows : row_chunks(set.rows(), static_cast<int>(encoding.features.size()))) {
    if (stopped()) return {};
    put_rows(design.draws.places(set.every_feature(rows)), rows.front(), places);
  }
  design.places = std::make_shared<Matrix>(std::move(places));
  return design;
}

}  // namespace evinet
