#include "search/simplify.hpp"

#include <algorithm>
#include <cmath>

#include "network/edit.hpp"
#include "network/topology.hpp"
#include "run/race.hpp"
#include "run/starts.hpp"

namespace evinet {
namespace {

// Tuned on regression.
/// The least gain, in nats, for which something is removed. Choosing among many removals flatters the best of them.
constexpr double kLeastGain = 1;
constexpr int kSimplifyRounds = 3;
constexpr int kSimplifySteps = 40;

using Removal = std::vector<int>;

/// A Gaussian over some weights, and their priors' precisions.
struct Belief {
  std::vector<double> mean;
  std::vector<double> alpha;
  Matrix covariance;

  [[nodiscard]] Belief marginal(const Removal& weights) const {
    const int size = static_cast<int>(weights.size());
    Belief part{.covariance = Matrix(size, size)};
    for (int i = 0; i < size; ++i) {
      part.mean.push_back(mean[weights[i]]);
      part.alpha.push_back(alpha[weights[i]]);
      for (int j = 0; j < size; ++j) part.covariance(j, i) = covariance(weights[j], weights[i]);
    }
    return part;
  }

  /// What the log evidence gains if this weight is zero; nothing if it is zero already.
  [[nodiscard]] double gain(int weight) const {
    const double variance = covariance(weight, weight);
    return variance > 0 ? -(square(mean[weight]) / variance + std::log(variance * alpha[weight])) / 2 : 0.0;
  }

  [[nodiscard]] double gain(const Removal& weights) const {
    if (weights.size() == 1) return gain(weights.front());
    Belief part = marginal(weights);
    double sum = 0;
    for (int i = 0; i < weights.size(); ++i) {
      sum += part.gain(i);
      part.fix_at_zero(i);
    }
    return sum;
  }

  void fix_at_zero(int weight) {
    const std::vector<double> column(covariance.column(weight).begin(), covariance.column(weight).end());
    if (!(column[weight] > 0)) return;
    const double value = mean[weight];
    for (int j = 0; j < column.size(); ++j) {
      const double share = j == weight ? 1.0 : column[j] / column[weight];
      mean[j] -= share * value;
      double* entries = covariance.column(j).data();
#pragma omp simd
      for (std::size_t i = 0; i < column.size(); ++i) entries[i] -= share * column[i];
    }
  }
};

Belief belief_about(const Network& network, const std::vector<double>& factor) {
  const int size = static_cast<int>(network.weights.size());
  Belief belief{network.weights, {}, Matrix(size, size)};
  for (int k = 0; k < size; ++k) {
    belief.alpha.push_back(network.held(k) ? 1.0 : network.precisions[network.group(k)].alpha);
    const double* row = &factor[packed_index(k, 0)];
    for (int j = 0; j <= k; ++j) {
      double* entries = belief.covariance.column(j).data();
#pragma omp simd
      for (int i = 0; i <= k; ++i) entries[i] += row[i] * row[j];
    }
  }
  return belief;
}

/// The live weights that leave each unit, inputs included; or each live weight alone.
std::vector<Removal> possible_removals(const Network& network, bool whole_units) {
  std::vector<Removal> removals(whole_units ? network.topology.unit_count() : network.weights.size());
  for_each_weight(network.topology, [&](const WeightPlace& place) {
    if (place.is_bias() || network.held(place.index)) return;
    const int from = network.topology.first_unit(place.from_layer) + place.from_unit;
    removals[whole_units ? from : place.index].push_back(place.index);
  });
  std::erase_if(removals, [](const Removal& removal) { return removal.empty(); });
  return removals;
}

/// The network after each removal of a greedy sequence, its other weights moved to make up for it.
std::vector<Network> removal_path(Network network, Belief belief, bool whole_units) {
  std::vector<Removal> removals = possible_removals(network, whole_units);
  std::vector<Network> path;
  while (!removals.empty()) {
    std::vector<double> gains;
    gains.reserve(removals.size());
    for (const Removal& removal : removals) gains.push_back(belief.gain(removal));
    const auto best = std::max_element(gains.begin(), gains.end()) - gains.begin();
    if (!(gains[best] > kLeastGain)) break;
    for (const int weight : removals[best]) {
      belief.fix_at_zero(weight);
      prune(network, weight);
    }
    for (int i = 0; i < network.weights.size(); ++i) network.weights[i] = network.held(i) ? 0 : belief.mean[i];
    path.push_back(network);
    removals.erase(removals.begin() + best);
  }
  return path;
}

/// The fittest of the path's end and of points part of the way along, retrained; null if none is fitter.
SharedCandidate after_removals(const Search& search, const Candidate& candidate, bool whole_units) {
  const Network& network = candidate.network();
  const Evaluation seen =
      search.run.evaluate_one({search.set.view_for(network.topology), &network, {.posterior = true}});
  if (!seen.finite) return nullptr;
  const std::vector<Network> path = removal_path(network, belief_about(network, seen.posterior), whole_units);
  Restarts group;
  for (auto length = path.size(); length > 0 && group.size() < 4; length /= 2) {
    group.push_back(warm_job(search, without_dead_units(path[length - 1])));
    group.back().budget = std::min(group.back().budget, kSimplifySteps);
  }
  const SharedCandidate best = race(search, {group}).front();
  return best && best->fitness > candidate.fitness ? best : nullptr;
}

}  // namespace

SharedCandidate simplified(const Search& search, SharedCandidate candidate) {
  Search lenient = search;
  lenient.scoring.unfinished_cost = 0;
  SharedCandidate current = std::make_shared<const Candidate>(score(candidate->trained, search.set, lenient.scoring));
  for (const bool whole_units : {true, false}) {
    for (int round = 0; round < kSimplifyRounds && !search.run.stopped(); ++round) {
      const SharedCandidate smaller = after_removals(lenient, *current, whole_units);
      if (!smaller) break;
      candidate = current = smaller;
    }
  }
  return candidate;
}

}  // namespace evinet
