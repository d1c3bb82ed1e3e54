// Sobol's indices of functions drawn from the posterior. With A and B two sets of points, and A_i the first with input
// i from the second, the variance of a main effect is the mean of f(B) (f(A_i) - f(A)) (Saltelli and others 2010), that
// of a total effect half the mean square of the difference (Jansen 1999), and that of an interaction the mean of
// f(B) (f(A_ij) - f(A_i) - f(A_j) + f(A)), which is zero at each point if there is none.
#include "ask/explain.hpp"

#include <fmt/format.h>

#include <bit>
#include <map>
#include <set>

#include "ask/dimension.hpp"
#include "ask/function_draws.hpp"
#include "ask/picks.hpp"
#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "evinet/option_table.hpp"
#include "model/model_data.hpp"
#include "model/predictive.hpp"
#include "table/find_columns.hpp"

namespace evinet {
namespace {

using Eigen::ArrayXd;
using Eigen::ArrayXXd;

// Tuned on campaigns.
/// At most so many points are evaluated at first. They double while the integration's part of some interval reaches
/// further than this, and than the posterior's own.
constexpr int kExplainedPoints = 24'000;
constexpr int kBrieflyExplainedPoints = 8000;
constexpr int kMostDoublings = 3;
constexpr double kLargestIntegrationError = 0.025;
/// Blocks of one quasi-random sequence. Together they err less than independent ones would, so their scatter gives an
/// ample error of the integration.
constexpr int kBlocks = 8;
constexpr int kMostPairs = 6;
/// A pair is not listed if its whole interval lies below this.
constexpr double kLeastInteraction = 0.002;
constexpr int kExplainingPivots = 96;
constexpr int kMostExplainedDraws = 120;

// Not tuned: a bound on time or memory.
constexpr int kFewestExplainedDraws = 24;
constexpr int kMostDrawsTimesTargets = 2400;

/// The training table's inputs that have a range, and the names of the others, which the model does not read.
struct Explained {
  std::vector<Dimension> dimensions;
  std::vector<std::string> idle;
};

Explained explained_inputs(const Encoding& encoding, const Predictors& predictors, std::span<const Range> ranges,
                           std::vector<std::string>& warnings) {
  std::vector<const Feature*> read(encoding.columns.size());
  for (int index = 0; const bool used : used_features(predictors, encoding)) {
    const Feature& feature = encoding.features[index++];
    if (used && feature.kind != FeatureKind::missing) read[feature.column] = &feature;
  }
  std::vector<const Range*> given(encoding.columns.size());
  for (const Range& range : ranges) {
    const Range*& place = given[input_named(encoding, range.column, "range")];
    if (place != nullptr)
      throw InputError(phrase("{range} names {} twice.", in_quotes(range.column)), phrase("Name it once."));
    place = &range;
  }
  Explained inputs;
  for (int column = 0; column < read.size(); ++column) {
    const SourceColumn& source = encoding.columns[column];
    const bool category = source.kind == ColumnKind::category;
    Dimension whole = Dimension::of_levels(source.name, source.levels);
    if (!category && read[column] != nullptr) whole = {source.name, read[column]->minimum, read[column]->maximum};
    const Dimension own = given[column] == nullptr ? whole : narrowed(whole, category, *given[column], "range");
    if (read[column] == nullptr) {
      if (source.was_input()) inputs.idle.push_back(source.name);
      continue;
    }
    if (own.levels.size() > whole.levels.size()) {
      throw InputError(phrase("{range} gives {} the level {}, which training did not have.", in_quotes(own.name),
                              in_quotes(own.levels.back())),
                       phrase("Its levels are {}.", quoted_list(whole.levels)));
    }
    const double margin = kTrustedMargin * (whole.high - whole.low);
    if (own.low < whole.low - margin || own.high > whole.high + margin) {
      warnings.push_back(fmt::format("The range of {} goes beyond the training rows, which span {} to {}.",
                                     in_quotes(own.name), whole.low, whole.high));
    }
    inputs.dimensions.push_back(own);
  }
  if (inputs.dimensions.size() > kMaxAskedInputs)
    throw InputError(phrase("The model reads {} inputs, past the limit of {} that can be explained.",
                            inputs.dimensions.size(), kMaxAskedInputs),
                     phrase("Try {members} 1."));
  return inputs;
}

void warn_of_tied_inputs(const ModelData& model, std::vector<std::string>& warnings) {
  const std::optional<std::vector<int>>& tied = model.record.tied_inputs;
  if (!tied && model.encoding.features.size() > 1) {
    warnings.emplace_back(
        "This model's file does not say whether its training inputs were independent, as the "
        "indices assume. Fit it again to have that checked.");
  }
  if (!tied || tied->empty()) return;
  std::vector<std::string> names;
  names.reserve(tied->size());
  for (const int column : *tied) names.push_back(model.encoding.columns[column].name);
  warnings.push_back(fmt::format(
      "The training inputs are strongly dependent: the others largely decide {}. The indices vary all inputs "
      "independently, so they rest on combinations that the data do not hold, and may mislead.",
      quoted_list(names)));
}

using Pair = std::pair<int, int>;

/// Variances over the points of each block.
class Integrator {
 public:
  Integrator(const Encoding& encoding, Predictors predictors, std::span<const Dimension> dimensions, int points,
             int blocks, int targets)
      : dimensions_(dimensions),
        inputs_(static_cast<int>(dimensions.size())),
        size_(std::clamp<int>(std::bit_floor<unsigned>(points / kBlocks / (inputs_ + 2 + kMostPairs)), 16, 1024)),
        targets_(targets),
        points_(paired_points(blocks)),
        encode_(encoding, dimensions),
        draws_(encoding, predictors,
               encode_(points_.topLeftCorner(inputs_, std::min(kBlocks * size_, 4 * kExplainingPivots))),
               kExplainingPivots,
               std::clamp<int>(kMostDrawsTimesTargets / std::ssize(encoding.targets), kFewestExplainedDraws,
                               kMostExplainedDraws),
               0) {}

  /// For each target, a column for each draw. Its rows are the variances of the main effects, of the total effects, of
  /// the pairs' interactions, and last of the whole.
  [[nodiscard]] std::vector<ArrayXXd> variances(int block, std::span<const Pair> pairs) const {
    const auto points = points_.middleCols(Eigen::Index{block} * size_, size_);
    const auto mixed = [&](std::initializer_list<int> inputs) {
      Points own = points.topRows(inputs_);
      for (const int input : inputs) own.row(input) = points.row(inputs_ + input);
      return draws_.at(encode_(own));
    };
    const std::vector<Eigen::MatrixXd> plain = mixed({});
    std::vector<Eigen::MatrixXd> other = draws_.at(encode_(points.bottomRows(inputs_)));
    std::vector<ArrayXXd> sums(targets_, ArrayXXd(2 * inputs_ + pairs.size() + 1, plain.front().cols()));
    for (int k = 0; k < targets_; ++k) {
      const Eigen::RowVectorXd mean = (plain[k] + other[k]).colwise().mean() / 2;
      other[k].rowwise() -= mean;
      sums[k].bottomRows(1) =
          ((plain[k].rowwise() - mean).array().square() + other[k].array().square()).colwise().mean() / 2;
    }
    std::map<int, std::vector<Eigen::MatrixXd>> moves;
    for (int input = 0; input < inputs_; ++input) {
      std::vector<Eigen::MatrixXd> move = mixed({input});
      for (int k = 0; k < targets_; ++k) {
        move[k] -= plain[k];
        sums[k].row(input) = other[k].cwiseProduct(move[k]).colwise().mean();
        sums[k].row(inputs_ + input) = move[k].array().square().colwise().mean() / 2;
      }
      if (std::ranges::any_of(pairs, [&](Pair pair) { return pair.first == input || pair.second == input; }))
        moves[input] = std::move(move);
    }
    for (int row = 2 * inputs_; const auto& [first, second] : pairs) {
      const std::vector<Eigen::MatrixXd> both = mixed({first, second});
      for (int k = 0; k < targets_; ++k)
        sums[k].row(row) =
            other[k].cwiseProduct(both[k] - plain[k] - moves[first][k] - moves[second][k]).colwise().mean();
      ++row;
    }
    return sums;
  }

 private:
  [[nodiscard]] Points paired_points(int blocks) const {
    Random random(0);
    Points both = quasi_random(2 * inputs_, blocks * size_, random);
    for (int axis = 0; axis < both.rows(); ++axis) {
      for (double& value : both.row(axis)) value = dimensions_[axis % inputs_].at(value);
    }
    return both;
  }

  std::span<const Dimension> dimensions_;
  int inputs_, size_, targets_;
  Points points_;  ///< A above B.
  PointEncoder encode_;
  FunctionDraws draws_;
};

/// Over the last row. A function that does not vary has no shares.
ArrayXXd shares_of(const ArrayXXd& variances) {
  return variances.rowwise() / variances.row(variances.rows() - 1).max(1e-300);
}

/// An interaction is no larger than what either of its inputs explains beyond its main effect. One block measures
/// that roughly, so the totals count a little too.
std::vector<Pair> likeliest_pairs(std::span<const ArrayXXd> variances, int inputs) {
  ArrayXd beyond = ArrayXd::Zero(inputs);
  for (const ArrayXXd& target : variances) {
    const ArrayXd shares = shares_of(target).rowwise().mean();
    beyond =
        beyond.max((shares.segment(inputs, inputs) - shares.head(inputs)).max(0) + shares.segment(inputs, inputs) / 10);
  }
  std::vector<Pair> pairs;
  for (int first = 0; first < inputs; ++first) {
    for (int second = first + 1; second < inputs; ++second) pairs.emplace_back(first, second);
  }
  std::ranges::stable_sort(pairs, std::greater(), [&](Pair pair) { return beyond[pair.first] * beyond[pair.second]; });
  pairs.resize(std::min<std::size_t>(pairs.size(), kMostPairs));
  return pairs;
}

struct Summarised {
  std::vector<Explanation::Share> shares;
  bool is_rough = false;
};

/// The median over the draws. The posterior's interval and that of the integration are added in quadrature.
Summarised summarised(std::span<const ArrayXXd> blocks, double level) {
  const auto sum_of = [](std::span<const ArrayXXd> some) {
    ArrayXXd sum = some.front();
    for (const ArrayXXd& block : some.subspan(1)) sum += block;
    return sum;
  };
  const ArrayXXd shares = shares_of(sum_of(blocks));
  ArrayXXd means(shares.rows(), kBlocks);
  const std::size_t each = blocks.size() / kBlocks;
  for (int part = 0; part < kBlocks; ++part)
    means.col(part) = shares_of(sum_of(blocks.subspan(part * each, each))).rowwise().mean();
  const ArrayXd errors = Student(kBlocks - 1).quantile((1 + level) / 2) *
                         ((means.colwise() - means.rowwise().mean()).square().rowwise().mean() / (kBlocks - 1)).sqrt();
  Summarised result;
  for (int row = 0; row < shares.rows(); ++row) {
    std::vector<double> sorted(shares.row(row).begin(), shares.row(row).end());
    std::ranges::sort(sorted);
    const auto quantile = [&](double p) { return sorted[static_cast<std::size_t>(p * (std::ssize(sorted) - 1e-6))]; };
    const double middle = quantile(0.5);
    const double below = middle - quantile((1 - level) / 2);
    const double above = quantile((1 + level) / 2) - middle;
    result.shares.push_back({clamped(middle, 0.0, 1.0), clamped(middle - std::hypot(below, errors[row]), 0.0, 1.0),
                             clamped(middle + std::hypot(above, errors[row]), 0.0, 1.0)});
    result.is_rough = result.is_rough || errors[row] > std::max({kLargestIntegrationError, below, above});
  }
  return result;
}

std::vector<std::string> explained_names(const Encoding& encoding) {
  std::vector<std::string> names;
  for (const Target& target : encoding.targets) {
    if (target.classes.empty()) names.push_back(target.name);
    for (int label = target.classes.size() == 2 ? 1 : 0; label < target.classes.size(); ++label)
      names.push_back(target.name + "_p_" + target.classes[label]);
  }
  return names;
}

Explanation explain_with(const Model& model, const ExplainOptions& options, int points, int doublings,
                         int most_targets) {
  const Encoding& encoding = model.data().encoding;
  check_level(options.level);
  const Predictors predictors = choose_predictors(model.data(), options.members);
  Explanation result{.level = options.level};
  warn_of_tied_inputs(model.data(), result.warnings);
  warn_without_posterior(predictors, result.warnings);
  const auto [dimensions, idle] = explained_inputs(encoding, predictors, options.range, result.warnings);
  const auto inputs = static_cast<int>(dimensions.size());
  std::vector<std::string> names = explained_names(encoding);
  names.resize(std::min<std::size_t>(names.size(), most_targets));

  const Integrator integrator(encoding, predictors, dimensions, points, kBlocks << doublings,
                              static_cast<int>(names.size()));
  const std::vector<Pair> pairs = likeliest_pairs(integrator.variances(0, {}), inputs);
  std::vector<std::vector<ArrayXXd>> by_target(names.size());
  const auto is_rough = [&](const std::vector<ArrayXXd>& blocks) {
    return blocks.empty() || summarised(blocks, options.level).is_rough;
  };
  for (int done = 0; done < kBlocks << doublings && std::ranges::any_of(by_target, is_rough);
       done = std::max(2 * done, kBlocks)) {
    const int more = std::max(done, kBlocks);
    for (std::vector<ArrayXXd>& blocks : by_target) blocks.resize(done + more);
    parallel_for(more, thread_count(options.threads), [&](int index, int) {
      for (int k = 0; ArrayXXd & own : integrator.variances(done + index, pairs))
        by_target[k++][done + index] = std::move(own);
    });
  }

  for (int k = 0; k < names.size(); ++k) {
    const std::vector<Explanation::Share> shares = summarised(by_target[k], options.level).shares;
    Explanation::Target& target = result.targets.emplace_back(Explanation::Target{names[k]});
    for (const ArrayXXd& own : by_target[k]) target.sd += own.bottomRows(1).mean() / std::ssize(by_target[k]);
    target.sd = std::sqrt(target.sd);
    for (int input = 0; input < inputs; ++input) {
      Explanation::Input own{dimensions[input].name, shares[input], shares[inputs + input]};
      // A total is measured more closely, and holds the main effect.
      own.main = {std::min(own.main.value, own.total.value), std::min(own.main.lower, own.total.lower),
                  std::min(own.main.upper, own.total.upper)};
      target.inputs.push_back(own);
    }
    for (const std::string& name : idle) target.inputs.push_back({name});
    for (int row = 2 * inputs; const auto& [first, second] : pairs) {
      const Explanation::Share& share = shares[row++];
      if (share.upper > kLeastInteraction)
        target.interactions.push_back({dimensions[first].name, dimensions[second].name, share});
    }
    std::ranges::stable_sort(target.inputs, std::greater(), [](const auto& own) { return own.total.value; });
    std::ranges::stable_sort(target.interactions, std::greater(), [](const auto& own) { return own.share.value; });
  }
  return result;
}

}  // namespace

Explanation explain_briefly(const Model& model, int most_targets) {
  return explain_with(model, {}, kBrieflyExplainedPoints, 0, most_targets);
}

Explanation explain(const Model& model, const ExplainOptions& options) {
  return explain_with(model, options, kExplainedPoints, kMostDoublings, std::numeric_limits<int>::max());
}

}  // namespace evinet
