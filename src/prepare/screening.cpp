#include "prepare/pilot.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/binomial.hpp"
#include "network/topology.hpp"
#include "run/race.hpp"
#include "run/relevance.hpp"
#include "run/starts.hpp"

namespace evinet {
namespace {

// Tuned on hard inputs.
/// With fewer features the search itself removes the idle ones at little cost.
constexpr int kFewestToScreen = 12;
constexpr int kScreeningPatience = 3;
/// As a multiple of the pilot's.
constexpr int kRowsForRanking = 4;

// Not tuned: a bound on time or memory.
/// The largest linear model in all the features that is tried on a table too wide to search.
constexpr int kMostWholeWeights = 1024;

/// The variance of the residuals that a feature explains alone: by a line, or by a step in each of a few bins.
double lone_effect(std::span<const double> x, const Matrix& residuals) {
  // Tuned on hard inputs.
  constexpr int kBins = 5;
  const int rows = residuals.rows;
  double effect = 0;
  for (int k = 0; k < residuals.cols; ++k) {
    const auto t = residuals.column(k);
    const double mean = std::accumulate(t.begin(), t.end(), 0.0) / rows;
    std::array<double, kBins> sums{};
    std::array<int, kBins> counts{};
    double xt = 0;
    double xx = 1e-9;
    double tt = 0;
    for (int row = 0; row < rows; ++row) {
      const auto bin = static_cast<int>(clamped(std::round(x[row] / 0.7), -2.0, 2.0)) + 2;
      sums[bin] += t[row] - mean;
      ++counts[bin];
      xt += x[row] * (t[row] - mean);
      xx += square(x[row]);
      tt += square(t[row] - mean);
    }
    double steps = -2.0 * (kBins - 2) * tt / rows;  // Less what its further degrees of freedom would explain anyway.
    for (int bin = 0; bin < kBins; ++bin) steps += square(sums[bin]) / std::max(counts[bin], 1);
    effect += std::max(square(xt) / xx, steps);
  }
  return effect;
}

std::vector<int> descending(const std::vector<double>& scores) {
  std::vector<int> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return scores[a] > scores[b]; });
  return order;
}

/// Forward selection: each feature is ranked by what it explains after a line in each of those before it. If the run
/// is stopped, the rest are ranked all at once.
std::vector<int> ranked_one_by_one(Run& run, const TrainingSet& set) {
  const Matrix& inputs = *set.data.inputs;
  Matrix residuals = *set.data.targets;
  std::vector<int> order(inputs.cols);
  std::iota(order.begin(), order.end(), 0);
  for (int place = 0; place < std::min(inputs.cols, kMostSearchFeatures); ++place) {
    std::vector<double> effects;
    for (int k = place; k < inputs.cols; ++k) effects.push_back(lone_effect(inputs.column(order[k]), residuals));
    if (run.stopped()) {
      const std::vector<int> rest(order.begin() + place, order.end());
      std::ranges::transform(descending(effects), order.begin() + place, [&](int index) { return rest[index]; });
      break;
    }
    std::swap(order[place], order[place + (std::max_element(effects.begin(), effects.end()) - effects.begin())]);
    const auto x = inputs.column(order[place]);
    const double xx = std::inner_product(x.begin(), x.end(), x.begin(), 1e-9);
    for (int k = 0; k < residuals.cols; ++k) {
      const auto t = residuals.column(k);
      const double slope = std::inner_product(x.begin(), x.end(), t.begin(), 0.0) / xx;
      for (int row = 0; row < residuals.rows; ++row) t[row] -= slope * x[row];
    }
  }
  return order;
}

/// By their relevance to a small network with a precision for each input. That finds features that only act together.
std::vector<int> ranked_together(const Pilot& pilot, const TrainingSet& set) {
  Search search = pilot.search.on(set);
  search.training.epochs = 68;
  search.scoring.guarded = false;
  Restarts group;
  for (const Layer& layer : {Layer{3, Activation::tanh}, Layer{2, Activation::gaussian}}) {
    group.push_back(fresh_job(search, perceptron(set.inputs(), {&layer, 1}, set.outputs()), 0));
    split_prior_by_input(group.back().network);
  }
  const SharedCandidate best = race(search, {group}).front();
  return best ? descending(input_relevance(search.run, set.data, best->network())) : std::vector<int>{};
}

TrainingRows with_features(TrainingRows rows, std::vector<int> features) {
  std::sort(features.begin(), features.end());
  rows.encoding = keep_features(rows.encoding, features);
  return rows;
}

struct Choice {
  std::vector<int> features;
  double fitness = kUnfit;
};

/// The best of the ranking's first 1, 2, 3, 4, 6, 9... features.
Choice best_prefix(const Pilot& pilot, const TrainingRows& rows, const std::vector<int>& ranking) {
  const int all = static_cast<int>(ranking.size());
  Choice best;
  for (int count = 1, misses = 0; count <= std::min(all / 2, kMostSearchFeatures) && misses < kScreeningPatience;
       count += std::max(1, count / 2)) {
    std::vector<int> features(ranking.begin(), ranking.begin() + count);
    const double fitness = pilot.train(with_features(rows, features)).top_fitness() - log_binomial(all, count);
    misses = fitness > best.fitness ? 0 : misses + 1;
    if (misses == 0) best = {std::move(features), fitness};
  }
  return best;
}

}  // namespace

void screen_features(const Pilot& pilot, TrainingRows& rows, const Advice& advice) {
  const int all = static_cast<int>(rows.encoding.features.size());
  const bool too_wide = all > kMostSearchFeatures;
  if (!too_wide && (all < kFewestToScreen || !family_of(likelihood_for(rows.encoding)).learns_prior)) return;

  const TrainingSet sample = rows.encoded(pilot.rows);
  std::vector<int> ranking = ranked_one_by_one(pilot.search.run, rows.encoded(kRowsForRanking * pilot.rows));
  Choice choice = best_prefix(pilot, rows, ranking);
  if (too_wide) {
    // Many small effects, such as a category's levels, show only together. If the run was stopped before any pilot,
    // the ranking alone decides.
    if (choice.features.empty() || ((all + 1) * sample.outputs() <= kMostWholeWeights &&
                                    pilot.train(rows).top_fitness() > choice.fitness + kPilotMargin)) {
      ranking.resize(kMostSearchFeatures);
      rows.lacks_features = true;
      rows = with_features(std::move(rows), std::move(ranking));
      return;
    }
  } else {
    const Choice other = best_prefix(pilot, rows, ranked_together(pilot, sample));
    if (other.fitness > choice.fitness) choice = other;
    if (!(choice.fitness > pilot.train(rows).top_fitness() + kPilotMargin) || pilot.search.run.stopped()) return;
    // Small effects that the sample cannot show may be plain in the table.
    const Pilot larger{pilot.search, kRowsForRanking * pilot.rows};
    if (rows.size() > pilot.rows &&
        larger.train(rows).top_fitness() > larger.train(with_features(rows, choice.features)).top_fitness() -
                                               log_binomial(all, static_cast<int>(choice.features.size()))) {
      return;
    }
    if (advice.misses_features(with_features(rows, choice.features))) return;
  }
  rows = with_features(std::move(rows), std::move(choice.features));
}

}  // namespace evinet
