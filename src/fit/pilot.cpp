#include "fit/pilot.hpp"

#include "network/topology.hpp"
#include "search/race.hpp"
#include "search/starts.hpp"

namespace evinet {

Pool Pilot::fly(const TrainingRows& training_rows) const {
  constexpr int kSteps = 34;
  constexpr int kMostWeights = 160;
  constexpr std::array kShapes = {Layer{1, Activation::tanh}, Layer{2, Activation::gaussian},
                                  Layer{4, Activation::tanh}};

  Search flight = search.on(training_rows.encoded(rows));
  flight.training.epochs = kSteps;
  flight.scoring = {.unfinished_cost = 0};
  const TrainingSet& set = flight.set;
  std::vector<Heat> heats = {{constant_job(flight)},
                             {fresh_job(flight, perceptron(set.inputs(), {}, set.outputs()), 0)}};
  for (const Layer& shape : kShapes) {
    const Topology topology = perceptron(set.inputs(), {&shape, 1}, set.outputs());
    if (topology.weight_count() > kMostWeights) continue;
    heats.push_back({fresh_job(flight, topology, 0), fresh_job(flight, topology, 1)});
  }
  Pool pool;
  for (const SharedCandidate& winner : race(flight, std::move(heats))) pool.add(winner);
  return pool;
}

std::vector<double> Pilot::target_precisions(const TrainingRows& training_rows) const {
  const std::vector<Target>& targets = training_rows.encoding.targets;
  if (targets.size() == 1) return {};
  std::vector<double> precisions;
  double mean_log = 0;
  for (const Target& target : targets) {
    TrainingRows alone = training_rows;
    alone.encoding.targets = {target};
    const Pool pool = fly(alone);
    if (pool.empty()) return {};
    mean_log +=
        std::log(precisions.emplace_back(pool.ranked().front()->network().beta)) / static_cast<double>(targets.size());
  }
  for (double& precision : precisions) precision /= std::exp(mean_log);
  return precisions;
}

}  // namespace evinet
