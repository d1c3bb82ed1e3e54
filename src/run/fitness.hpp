#pragma once
#include <limits>
#include <memory>

#include "evinet/options.hpp"
#include "run/training_set.hpp"

namespace evinet {

constexpr double kUnfit = -std::numeric_limits<double>::infinity();

// Tuned on hard inputs.
/// How networks are ranked. A search exploits eq. (32) as printed: it finds useless networks for which gamma tends to
/// zero, networks that interpolate, and idle weights that cost nothing. The guards and the costs, in nats, stop that.
struct Scoring {
  Fitness fitness = Fitness::evidence;
  bool guarded = true;
  double weight_cost = 0.1;
  double unit_cost = 0;
  double depth_cost = 1;
  double unfinished_cost = 5;
  /// The best network is the smallest whose fitness is within this of the top.
  double slack = 1;
};

constexpr Scoring kAsPrinted{Fitness::evidence, false, 0, 0, 0, 0, 0};
constexpr Scoring kGrowthScoring{.weight_cost = 0, .unit_cost = 1, .depth_cost = 0, .unfinished_cost = 0};

/// A trained and scored network.
struct Candidate {
  TrainResult trained;
  double log_evidence = kUnfit;  ///< Eq. (27), for the targets in their own units.
  double fitness = kUnfit;       ///< kUnfit if training failed or a guard rejects it.

  [[nodiscard]] const Network& network() const { return trained.network; }
  [[nodiscard]] const Topology& topology() const { return trained.network.topology; }
  [[nodiscard]] bool fit() const { return fitness > kUnfit; }
};

using SharedCandidate = std::shared_ptr<const Candidate>;

/// kUnfit if training failed or a guard rejects the network.
[[nodiscard]] double fitness_of(const TrainResult& trained, const TrainingSet& set, const Scoring& scoring);

[[nodiscard]] Candidate score(TrainResult trained, const TrainingSet& set, const Scoring& scoring);

/// A network's E_D, on the scale of the standardised targets.
[[nodiscard]] double standardised_error(double data_error, const TrainingSet& set, const Topology& topology);

/// Whether only the output biases are left.
[[nodiscard]] bool is_constant(const Network& network);

}  // namespace evinet
