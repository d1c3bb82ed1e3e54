#include "committee/members.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "family/leverage.hpp"
#include "run/starts.hpp"

namespace evinet {
namespace {

// Not tuned: a bound on time or memory.
constexpr int kLeaveOneOutRows = 4000;

// Tuned on regression.
constexpr int kStepsPerNoiseRound = 12;

// Not tuned: a bound on time or memory.
/// Networks whose units are in memory at once.
constexpr int kFinishingBatch = 8;

// Tuned on regression.
constexpr int kFewestRowsForNoiseKinds = 40;
constexpr int kMostRowsForNoiseKinds = 2000;
/// The nats that a richer noise must gain. Varying noise must for each target, since each has its own chance to fit
/// luck.
constexpr double kNoiseKindMargin = 3;

/// A network on its way to being a member. Its view's noise weights are those that it was last trained with.
struct Unfinished {
  const Candidate* candidate;
  Network network;
  DataView data;
  Evaluation seen;
  std::vector<NoiseModel> noise;

  [[nodiscard]] double residual(int row, int k) const { return (*data.targets)(row, k) - seen.outputs(row, k); }
  /// The share of the left-out residual that the residual is.
  [[nodiscard]] double kept(int row, int k) const { return 1 - leverage(data, network, seen, row, k); }
};

void evaluate_all(const Search& search, std::span<Unfinished> members, bool units, bool essential = true) {
  std::vector<EvaluateJob> jobs;
  jobs.reserve(members.size());
  for (const Unfinished& own : members) {
    jobs.push_back({own.data,
                    &own.network,
                    {.outputs = true, .units = units, .evidence = true, .posterior = true, .variance = true}});
  }
  std::vector<Evaluation> seen = search.run.evaluate(jobs, essential);
  for (int index = 0; index < members.size(); ++index) members[index].seen = std::move(seen[index]);
}

std::vector<double> corrected_squares(const Unfinished& own, const TrainingSet& set, int k) {
  std::vector<double> squares(set.rows());
  for (int row = 0; row < set.rows(); ++row) {
    squares[row] = set.known_precision(row) * square(own.residual(row, k)) / own.kept(row, k);
  }
  return squares;
}

/// The noise may depend on any unit but an input that the network itself has dropped.
std::vector<bool> usable_units(const Network& network) {
  std::vector<bool> usable = used_inputs(network);
  usable.resize(network.topology.unit_count(), true);
  return usable;
}

void fit_own_noise(Unfinished& own, const TrainingSet& set, const NoiseRules& rules) {
  own.noise.clear();
  for (int k = 0; k < set.outputs(); ++k) {
    const double level = -std::log(own.network.beta * set.target_precision(k));
    own.noise.push_back(
        rules.trust_beta
            ? NoiseModel{level, {}, level, level}
            : fit_noise(corrected_squares(own, set, k), rules.kind, own.seen.units, usable_units(own.network)).model);
  }
}

/// Weights each row by its noise precision, and by Student's t for how far out it lies.
void reweight(Unfinished& own, const TrainingSet& set, int degrees_of_freedom) {
  Matrix weights(set.rows(), set.outputs());
  for (int k = 0; k < weights.cols; ++k) {
    const std::vector<double> squares = corrected_squares(own, set, k);
    for (int row = 0; row < weights.rows; ++row) {
      const double variance = noise_variance(own.noise[k], own.seen.units, row);
      const double given = row_noise_weights(set.data, row)[k] / set.target_precision(k);
      weights(row, k) = given * tail_weight(degrees_of_freedom, squares[row] / variance) / variance;
    }
  }
  own.data.noise_weights = std::make_shared<Matrix>(std::move(weights));
  own.network.beta = 1;
}

void retrain(const Search& search, std::span<Unfinished> members) {
  std::vector<TrainJob> jobs;
  jobs.reserve(members.size());
  for (const Unfinished& own : members) {
    TrainJob& job = jobs.emplace_back(warm_job(search, own.network));
    job.data = own.data;
    job.schedule.update_beta = false;
    job.schedule.update_every *= 2;
    job.budget = kStepsPerNoiseRound;
  }
  std::vector<TrainResult> results = search.run.train(jobs, {.retraining = true});
  for (int index = 0; index < members.size(); ++index) {
    if (results[index].status != TrainStatus::diverged) members[index].network = std::move(results[index].network);
  }
}

/// Sets the member's scales, and its typical noise in the targets' units.
void add_target_units(const Unfinished& own, const Encoding& encoding, const Student& student, Member& member) {
  for (int k = 0; k < encoding.targets.size(); ++k) {
    const Target& target = encoding.targets[k];
    const OutputScale scale =
        TrainingSet::wants_raw_targets(own.network.topology) ? OutputScale{} : OutputScale{target.centre, target.scale};
    double sum = 0;
    for (int row = 0; row < own.data.rows; ++row) {
      const double slope = target.logarithm ? std::exp(scale.offset + scale.scale * own.seen.outputs(row, k)) : 1.0;
      sum += square(slope * scale.scale) * noise_variance(own.noise[k], own.seen.units, row);
    }
    member.scales.push_back(scale);
    member.noise_sd.push_back(std::sqrt(student.variance() * sum / own.data.rows));
  }
}

MemberCandidate as_candidate(Unfinished& own, const TrainingSet& set, const Encoding& encoding,
                             const NoiseRules& rules) {
  const int rows = std::min(set.rows(), kLeaveOneOutRows);
  MemberCandidate candidate{.member = {.network = own.network,
                                       .posterior = std::move(own.seen.posterior),
                                       .noise = own.noise,
                                       .effective_weights = own.seen.evidence.gamma,
                                       .log_evidence = own.candidate->log_evidence},
                            .fitness = own.candidate->fitness,
                            .left_out = set.family().leave_out(own.data, own.network, own.seen, rows)};
  if (!set.family().has_noise) return candidate;
  add_target_units(own, encoding, Student(rules.kind.degrees_of_freedom), candidate.member);
  candidate.noise = Matrix(rows, set.outputs());
  for (int k = 0; k < set.outputs(); ++k) {
    for (int row = 0; row < rows; ++row) {
      candidate.noise(row, k) = noise_variance(own.noise[k], own.seen.units, row) / set.known_precision(row);
    }
  }
  return candidate;
}

Unfinished begin_member(const Search& search, const Candidate& candidate) {
  Unfinished own{&candidate, candidate.network(), search.set.view_for(candidate.topology())};
  // Centring puts a constant at zero, where its prior collapses. The mean is uncertain all the same.
  if (search.set.family().has_noise && is_constant(own.network)) {
    for (Precision& precision : own.network.precisions) precision = {kMinAlpha, true};
  }
  return own;
}

}  // namespace

NoiseKind supported_noise(const Search& search, const Candidate& candidate) {
  if (search.set.rows() < kFewestRowsForNoiseKinds) return {};
  const Search sample = search.on(search.set.first(std::min(search.set.rows(), kMostRowsForNoiseKinds)));
  Unfinished own = begin_member(sample, candidate);
  evaluate_all(sample, {&own, 1}, true);
  if (!own.seen.finite) return {};

  constexpr std::array<NoiseKind, 6> kKinds = {{{false, 0}, {false, 8}, {false, 4}, {true, 0}, {true, 8}, {true, 4}}};
  std::array<double, kKinds.size()> evidence{};
  parallel_for(kKinds.size(), search.run.threads(), [&](int index, int) {
    const NoiseKind kind = kKinds[index];
    evidence[index] =
        -kNoiseKindMargin * ((kind.varies ? sample.set.outputs() : 0) + (kind.degrees_of_freedom > 0 ? 1 : 0));
    for (int k = 0; k < sample.set.outputs(); ++k) {
      evidence[index] +=
          fit_noise(corrected_squares(own, sample.set, k), kind, own.seen.units, usable_units(own.network))
              .log_evidence;
    }
  });
  return kKinds[std::max_element(evidence.begin(), evidence.end()) - evidence.begin()];
}

std::vector<MemberCandidate> finish_members(const Search& search, const Encoding& encoding,
                                            std::span<const SharedCandidate> networks, const NoiseRules& rules,
                                            bool essential) {
  const TrainingSet& set = search.set;
  const int batch = std::max(kFinishingBatch, search.run.threads());
  const auto count = static_cast<double>(networks.size());
  std::vector<MemberCandidate> candidates;
  for (int first = 0; first < networks.size() && (first == 0 || !search.run.stopped()); first += batch) {
    search.run.advance(first / count, std::min(1.0, (first + batch) / count));
    std::vector<Unfinished> members;
    for (int index = first; index < std::min<int>(first + batch, std::ssize(networks)); ++index) {
      members.push_back(begin_member(search, *networks[index]));
    }
    for (int round = 0;; ++round) {
      evaluate_all(search, members, rules.kind.varies, essential);
      std::erase_if(members, [](const Unfinished& own) { return !own.seen.finite; });
      if (!set.family().has_noise) break;
      const bool last = round == rules.rounds || search.run.stopped();
      parallel_for(static_cast<int>(members.size()), search.run.threads(), [&](int index, int) {
        fit_own_noise(members[index], set, rules);
        if (!last) reweight(members[index], set, rules.kind.degrees_of_freedom);
      });
      if (last) break;
      retrain(search, members);
    }
    for (Unfinished& own : members) candidates.push_back(as_candidate(own, set, encoding, rules));
  }
  return candidates;
}

}  // namespace evinet
