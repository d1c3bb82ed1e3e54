#include "prepare/pilot.hpp"

#include "network/topology.hpp"
#include "prepare/guide.hpp"
#include "run/race.hpp"
#include "run/starts.hpp"

namespace evinet {

Search Pilot::on(const TrainingRows& training_rows) const {
  // Tuned on hard inputs.
  constexpr int kSteps = 34;
  Search pilots = search.on(training_rows.encoded(rows));
  pilots.training.epochs = kSteps;
  pilots.scoring = {.unfinished_cost = 0};
  return pilots;
}

Pool Pilot::train(const Search& pilots) const {
  // Tuned on hard inputs.
  constexpr int kMostWeights = 160;
  constexpr std::array kShapes = {Layer{1, Activation::tanh}, Layer{2, Activation::gaussian},
                                  Layer{4, Activation::tanh}};

  const TrainingSet& set = pilots.set;
  std::vector<Restarts> groups = {{constant_job(pilots)},
                                  {fresh_job(pilots, perceptron(set.inputs(), {}, set.outputs()), 0)}};
  for (const Layer& shape : kShapes) {
    const Topology topology = perceptron(set.inputs(), {&shape, 1}, set.outputs());
    if (lines_only || topology.weight_count() > kMostWeights) continue;
    groups.push_back({fresh_job(pilots, topology, 0), fresh_job(pilots, topology, 1)});
  }
  return Pool(race(pilots, std::move(groups)));
}

std::optional<Pilot::Settled> Pilot::settle(TrainingRows& training_rows) const {
  for (int pass = 1;; ++pass) {
    const Search pilots = on(training_rows);
    const Pool pool = train(pilots);
    if (pool.empty()) return std::nullopt;
    const SharedCandidate best = pool.ranked().front();
    if (!follow(pilots, best, training_rows, false) || pass == kMostGuidedPasses) return Settled{pilots, best};
  }
}

std::vector<double> Pilot::target_precisions(const TrainingRows& training_rows) const {
  const std::vector<Target>& targets = training_rows.encoding.targets;
  if (targets.size() == 1) return {};
  std::vector<double> precisions;
  double mean_log = 0;
  for (int k = 0; k < targets.size(); ++k) {
    const Pool pool = train(training_rows.alone(k));
    if (pool.empty()) return {};
    mean_log +=
        std::log(precisions.emplace_back(pool.ranked().front()->network().beta)) / static_cast<double>(targets.size());
  }
  for (double& precision : precisions) precision /= std::exp(mean_log);
  return precisions;
}

}  // namespace evinet
