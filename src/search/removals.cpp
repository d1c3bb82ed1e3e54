#include "search/removals.hpp"

#include <algorithm>
#include <cmath>

#include "base/matrix.hpp"
#include "network/edit.hpp"
#include "network/topology.hpp"

namespace evinet {
namespace {

// Tuned on regression.
/// The least gain, in nats, for which something is removed. Choosing among many removals flatters the best of them.
constexpr double kLeastGain = 1;

/// Places in a Belief.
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
      if (column[j] == 0) continue;
      const double share = j == weight ? 1.0 : column[j] / column[weight];
      mean[j] -= share * value;
      double* entries = covariance.column(j).data();
#pragma omp simd
      for (std::size_t i = 0; i < column.size(); ++i) entries[i] -= share * column[i];
      entries[weight] = 0;
    }
  }
};

/// A network as it loses weights, with a belief about those that were free at first.
class Pruner {
 public:
  Pruner(const Network& network, const std::vector<double>& posterior) : network_(network) {
    for_each_weight(network.topology, [&](const WeightPlace& place) {
      if (network.held(place.index)) return;
      places_.push_back(place);
      belief_.mean.push_back(network.weights[place.index]);
      belief_.alpha.push_back(network.precisions[network.group(place.index)].alpha);
    });
    const int size = static_cast<int>(places_.size());
    belief_.covariance = Matrix(size, size);
    std::vector<double> row(size);
    for (int k = 0; k < size; ++k) {
      for (int j = 0; j <= k; ++j) row[j] = posterior[packed_index(places_[k].index, places_[j].index)];
      for (int j = 0; j <= k; ++j) {
        double* entries = belief_.covariance.column(j).data();
#pragma omp simd
        for (int i = 0; i <= k; ++i) entries[i] += row[i] * row[j];
      }
    }
  }

  [[nodiscard]] const Network& network() const { return network_; }

  /// The live weights that leave each unit, inputs included; or each live weight alone.
  [[nodiscard]] std::vector<Removal> removals(bool whole_units) const {
    std::vector<Removal> all(whole_units ? network_.topology.unit_count() : places_.size());
    for (int at = 0; at < places_.size(); ++at) {
      const WeightPlace& place = places_[at];
      if (place.is_bias() || network_.held(place.index)) continue;
      const int from = network_.topology.first_unit(place.from_layer) + place.from_unit;
      all[whole_units ? from : at].push_back(at);
    }
    std::erase_if(all, [](const Removal& removal) { return removal.empty(); });
    return all;
  }

  /// Makes the one of `removals` that gains most and takes it off the list, unless it gains no more than `least`.
  bool remove_best(std::vector<Removal>& removals, double least) {
    std::vector<double> gains;
    gains.reserve(removals.size());
    for (const Removal& removal : removals) gains.push_back(belief_.gain(removal));
    const auto best = std::max_element(gains.begin(), gains.end()) - gains.begin();
    if (removals.empty() || !(gains[best] > least)) return false;
    for (const int at : removals[best]) {
      belief_.fix_at_zero(at);
      prune(network_, places_[at].index);
    }
    for (int at = 0; at < places_.size(); ++at) {
      if (!network_.held(places_[at].index)) network_.weights[places_[at].index] = belief_.mean[at];
    }
    removals.erase(removals.begin() + best);
    return true;
  }

 private:
  Network network_;
  std::vector<WeightPlace> places_;
  Belief belief_;
};

}  // namespace

std::vector<Network> removal_path(const Network& network, const std::vector<double>& posterior, bool whole_units) {
  Pruner pruner(network, posterior);
  std::vector<Removal> removals = pruner.removals(whole_units);
  std::vector<Network> path;
  while (pruner.remove_best(removals, kLeastGain)) path.push_back(pruner.network());
  return path;
}

Network pruned_to(const Network& network, const std::vector<double>& posterior, int most_weights) {
  Pruner pruner(network, posterior);
  std::vector<Removal> removals = pruner.removals(false);
  Network left = network;
  while (live_weight_count(left) > most_weights && pruner.remove_best(removals, -HUGE_VAL))
    left = without_dead_units(pruner.network());
  return left;
}

}  // namespace evinet
