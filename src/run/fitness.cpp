#include "run/fitness.hpp"

#include <algorithm>
#include <cmath>

#include "network/topology.hpp"

namespace evinet {
namespace {

/// The most weights that `values` distinct target values may determine, so that some are left to measure the noise.
double most_determined(double values) { return values - std::max(std::min(3.0, values / 3), 0.1 * values); }

bool has_evidence(const TrainResult& trained) {
  return trained.status != TrainStatus::diverged && trained.status != TrainStatus::stopped;
}

double own_log_evidence(const TrainResult& trained, const TrainingSet& set) {
  return trained.evidence.log_evidence + set.evidence_shift(trained.network.topology);
}

double evidence_fitness(const TrainResult& trained, const TrainingSet& set, const Scoring& scoring) {
  const Likelihood likelihood = set.data.likelihood;
  double gamma = trained.evidence.gamma;
  if (scoring.guarded) {
    if (set.family().has_noise && gamma > most_determined(set.values()) && !is_constant(trained.network)) return kUnfit;
    gamma = std::max(gamma, 2.0);
  }
  const double values = scoring.guarded ? std::max(set.values(), gamma + 1) : set.values();
  const double dropped_constant = set.family().has_noise ? set.values() * std::log(2 * kPi) / 2 : 0.0;
  return own_log_evidence(trained, set) + dropped_constant + hyperparameter_width(likelihood, gamma, values) -
         scoring.weight_cost * live_weight_count(trained.network) -
         scoring.unit_cost * trained.network.topology.hidden_units() -
         scoring.depth_cost * depth(trained.network.topology) -
         (trained.status == TrainStatus::unfinished ? scoring.unfinished_cost : 0.0);
}

double bic_fitness(const TrainResult& trained, const TrainingSet& set) {
  return set.family().bic(trained.evidence.data_error, set.evidence_shift(trained.network.topology),
                          live_weight_count(trained.network), set.rows(), set.outputs());
}

}  // namespace

double standardised_error(double data_error, const TrainingSet& set, const Topology& topology) {
  return data_error * (TrainingSet::wants_raw_targets(topology) ? std::exp(-2 * set.log_scale / set.outputs()) : 1.0);
}

bool is_constant(const Network& network) { return live_weight_count(network) <= network.topology.outputs(); }

double fitness_of(const TrainResult& trained, const TrainingSet& set, const Scoring& scoring) {
  if (!has_evidence(trained)) return kUnfit;
  const double fitness = scoring.fitness == Fitness::evidence ? evidence_fitness(trained, set, scoring)
                         : scoring.fitness == Fitness::bic
                             ? bic_fitness(trained, set)
                             : -standardised_error(trained.evidence.data_error, set, trained.network.topology);
  if (!std::isfinite(fitness)) return kUnfit;
  return fitness;
}

Candidate score(TrainResult trained, const TrainingSet& set, const Scoring& scoring) {
  Candidate candidate{std::move(trained)};
  if (has_evidence(candidate.trained)) candidate.log_evidence = own_log_evidence(candidate.trained, set);
  candidate.fitness = fitness_of(candidate.trained, set, scoring);
  return candidate;
}

}  // namespace evinet
