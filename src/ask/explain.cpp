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
constexpr int kExplainedPoints = 40'000;
/// Independent sets of points, whose scatter gives the error of the integration.
constexpr int kReplicates = 8;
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
    if (place != nullptr) throw InputError(phrase("{range} names {} twice.", in_quotes(range.column)), phrase("Name it once."));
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
      throw InputError(phrase("{range} gives {} the level {}, which training did not have.", in_quotes(own.name), in_quotes(own.levels.back())),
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
    throw InputError(phrase("The model reads {} inputs, past the limit of {} that can be explained.", inputs.dimensions.size(), kMaxAskedInputs),
                     phrase("Try {members} 1."));
  return inputs;
}

void warn_of_tied_inputs(const ModelData& model, std::vector<std::string>& warnings) {
  const std::optional<std::vector<int>>& tied = model.record.tied_inputs;
  if (!tied && model.encoding.features.size() > 1) {
    warnings.emplace_back("This model's file does not say whether its training inputs were independent, as the "
                          "indices assume. Fit it again to have that checked.");
  }
  if (!tied || tied->empty()) return;
  std::vector<std::string> names;
  names.reserve(tied->size());
  for (const int column : *tied) names.push_back(model.encoding.columns[column].name);
  warnings.push_back(fmt::format(
      "The training inputs are strongly dependent: the others largely decide {}. The indices vary all inputs "
      "independently, so they rest on combinations that the data do not hold, and may mislead.", quoted_list(names)));
}

using Pair = std::pair<int, int>;

/// Variances over the points of each replicate.
class Integrator {
 public:
  Integrator(const Encoding& encoding, Predictors predictors, std::span<const Dimension> dimensions, int points, int targets)
      : dimensions_(dimensions),
        inputs_(static_cast<int>(dimensions.size())),
        size_(std::clamp<int>(std::bit_floor<unsigned>(points / kReplicates / (inputs_ + 2 + kMostPairs)), 16, 1024)),
        targets_(targets),
        encode_(encoding, dimensions),
        draws_(encoding, predictors, encode_(points_of(kReplicates, 4 * kExplainingPivots).first), kExplainingPivots,
               std::clamp<int>(kMostDrawsTimesTargets / std::ssize(encoding.targets), kFewestExplainedDraws, kMostExplainedDraws), 0) {}

  /// For each target, a column for each draw. Its rows are the variances of the main effects, of the total effects, of
  /// the pairs' interactions, and last of the whole.
  [[nodiscard]] std::vector<ArrayXXd> variances(int replicate, std::span<const Pair> pairs) const {
    const std::pair<Points, Points> points = points_of(replicate, size_);
    const auto mixed = [&](std::initializer_list<int> inputs) {
      Points own = points.first;
      for (const int input : inputs) own.row(input) = points.second.row(input);
      return draws_.at(encode_(own));
    };
    const std::vector<Eigen::MatrixXd> plain = mixed({});
    std::vector<Eigen::MatrixXd> other = draws_.at(encode_(points.second));
    std::vector<ArrayXXd> sums(targets_, ArrayXXd(2 * inputs_ + pairs.size() + 1, plain.front().cols()));
    for (int k = 0; k < targets_; ++k) {
      const Eigen::RowVectorXd mean = (plain[k] + other[k]).colwise().mean() / 2;
      other[k].rowwise() -= mean;
      sums[k].bottomRows(1) = ((plain[k].rowwise() - mean).array().square() + other[k].array().square()).colwise().mean() / 2;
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
        sums[k].row(row) = other[k].cwiseProduct(both[k] - plain[k] - moves[first][k] - moves[second][k]).colwise().mean();
      ++row;
    }
    return sums;
  }

 private:
  [[nodiscard]] std::pair<Points, Points> points_of(int replicate, int count) const {
    Random random(replicate);
    Points both = quasi_random(2 * inputs_, count, random);
    for (int axis = 0; axis < both.rows(); ++axis) {
      for (double& value : both.row(axis)) value = dimensions_[axis % inputs_].at(value);
    }
    return {both.topRows(inputs_), both.bottomRows(inputs_)};
  }

  std::span<const Dimension> dimensions_;
  int inputs_, size_, targets_;
  PointEncoder encode_;
  FunctionDraws draws_;
};

/// Over the last row. A function that does not vary has no shares.
ArrayXXd shares_of(const ArrayXXd& variances) {
  return variances.rowwise() / variances.row(variances.rows() - 1).max(1e-300);
}

/// An interaction is no larger than what either of its inputs explains beyond its main effect. One replicate measures
/// that roughly, so the totals count a little too.
std::vector<Pair> likeliest_pairs(std::span<const ArrayXXd> variances, int inputs) {
  ArrayXd beyond = ArrayXd::Zero(inputs);
  for (const ArrayXXd& target : variances) {
    const ArrayXd shares = shares_of(target).rowwise().mean();
    beyond = beyond.max((shares.segment(inputs, inputs) - shares.head(inputs)).max(0) + shares.segment(inputs, inputs) / 10);
  }
  std::vector<Pair> pairs;
  for (int first = 0; first < inputs; ++first) {
    for (int second = first + 1; second < inputs; ++second) pairs.emplace_back(first, second);
  }
  std::ranges::stable_sort(pairs, std::greater(), [&](Pair pair) { return beyond[pair.first] * beyond[pair.second]; });
  pairs.resize(std::min<std::size_t>(pairs.size(), kMostPairs));
  return pairs;
}

/// The median over the draws. The posterior's interval and that of the integration are added in quadrature.
std::vector<Explanation::Share> summarised(std::span<const ArrayXXd> replicates, double level) {
  ArrayXXd sum = replicates.front() * 0;
  ArrayXXd means(sum.rows(), replicates.size());
  for (int index = 0; const ArrayXXd& replicate : replicates) {
    sum += replicate;
    means.col(index++) = shares_of(replicate).rowwise().mean();
  }
  const ArrayXd errors = Student(kReplicates - 1).quantile((1 + level) / 2) *
                         ((means.colwise() - means.rowwise().mean()).square().rowwise().mean() / (kReplicates - 1)).sqrt();
  const ArrayXXd shares = shares_of(sum);
  std::vector<Explanation::Share> result;
  for (int row = 0; row < shares.rows(); ++row) {
    std::vector<double> sorted(shares.row(row).begin(), shares.row(row).end());
    std::ranges::sort(sorted);
    const auto quantile = [&](double p) { return sorted[static_cast<std::size_t>(p * std::ssize(sorted))]; };
    const double middle = quantile(0.5);
    const auto end = [&](double side) {
      return std::clamp(middle + side * std::hypot(quantile((1 + side * level) / 2) - middle, errors[row]), 0.0, 1.0);
    };
    result.push_back({std::clamp(middle, 0.0, 1.0), end(-1), end(1)});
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

}  // namespace

Explanation explain_with(const Model& model, const ExplainOptions& options, int points, int most_targets) {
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

  const Integrator integrator(encoding, predictors, dimensions, points, static_cast<int>(names.size()));
  const std::vector<Pair> pairs = likeliest_pairs(integrator.variances(kReplicates, {}), inputs);
  std::vector<std::vector<ArrayXXd>> by_target(names.size(), std::vector<ArrayXXd>(kReplicates));
  parallel_for(kReplicates, thread_count(options.threads), [&](int replicate, int) {
    for (int k = 0; ArrayXXd & own : integrator.variances(replicate, pairs)) by_target[k++][replicate] = std::move(own);
  });

  for (int k = 0; k < names.size(); ++k) {
    const std::vector<Explanation::Share> shares = summarised(by_target[k], options.level);
    Explanation::Target& target = result.targets.emplace_back(Explanation::Target{names[k]});
    for (const ArrayXXd& own : by_target[k]) target.sd += own.bottomRows(1).mean() / kReplicates;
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
      if (share.upper > kLeastInteraction) target.interactions.push_back({dimensions[first].name, dimensions[second].name, share});
    }
    std::ranges::stable_sort(target.inputs, std::greater(), [](const auto& own) { return own.total.value; });
    std::ranges::stable_sort(target.interactions, std::greater(), [](const auto& own) { return own.share.value; });
  }
  return result;
}

Explanation explain(const Model& model, const ExplainOptions& options) {
  return explain_with(model, options, kExplainedPoints, std::numeric_limits<int>::max());
}

}  // namespace evinet
