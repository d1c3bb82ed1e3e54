#include "fit/members.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "fit/leverage.hpp"
#include "model/predictive.hpp"
#include "search/starts.hpp"

namespace evinet {
namespace {

constexpr int kLeaveOneOutRows = 4000;
constexpr int kStepsPerNoiseRound = 12;
/// Networks whose units are in memory at once.
constexpr int kFinishingBatch = 8;
constexpr int kFewestRowsForNoiseKinds = 40;
constexpr int kMostRowsForNoiseKinds = 2000;
/// The nats that a richer noise must gain. Varying noise must for each target, since each has its own chance to fit
/// luck.
constexpr double kNoiseKindMargin = 3;

/// A network on its way to being a member. Its view's noise weights are those that it was last trained with.
struct Draft {
  const Candidate* candidate;
  Network network;
  DataView data;
  Evaluation seen;
  std::vector<NoiseModel> noise;

  [[nodiscard]] double residual(int row, int k) const { return (*data.targets)(row, k) - seen.outputs(row, k); }
  /// The share of the left-out residual that the residual is.
  [[nodiscard]] double kept(int row, int k) const { return 1 - leverage(data, network, seen, row, k); }
};

void look_at(const Search& search, std::span<Draft> drafts, bool units, bool essential = true) {
  std::vector<EvaluateJob> jobs;
  jobs.reserve(drafts.size());
  for (const Draft& draft : drafts) {
    jobs.push_back({draft.data,
                    &draft.network,
                    {.outputs = true, .units = units, .evidence = true, .posterior = true, .variance = true}});
  }
  std::vector<Evaluation> seen = search.run.evaluate(jobs, essential);
  for (int index = 0; index < drafts.size(); ++index) drafts[index].seen = std::move(seen[index]);
}

std::vector<double> corrected_squares(const Draft& draft, const TrainingSet& set, int k) {
  std::vector<double> squares(set.rows());
  for (int row = 0; row < set.rows(); ++row) {
    squares[row] = set.known_precision(row) * square(draft.residual(row, k)) / draft.kept(row, k);
  }
  return squares;
}

/// The noise may depend on any unit but an input that the network itself has dropped.
std::vector<bool> usable_units(const Network& network) {
  std::vector<bool> usable = used_inputs(network);
  usable.resize(network.topology.unit_count(), true);
  return usable;
}

void fit_draft_noise(Draft& draft, const TrainingSet& set, const Finishing& finishing) {
  draft.noise.clear();
  for (int k = 0; k < set.outputs(); ++k) {
    const double level = -std::log(draft.network.beta * set.target_precision(k));
    draft.noise.push_back(finishing.trust_beta ? NoiseModel{level, {}, level, level}
                                               : fit_noise(corrected_squares(draft, set, k), finishing.noise,
                                                           draft.seen.units, usable_units(draft.network))
                                                     .model);
  }
}

/// Weights each row by its noise precision, and by Student's t for how far out it lies.
void reweight(Draft& draft, const TrainingSet& set, int degrees_of_freedom) {
  Matrix weights(set.rows(), set.outputs());
  for (int k = 0; k < weights.cols; ++k) {
    const std::vector<double> squares = corrected_squares(draft, set, k);
    for (int row = 0; row < weights.rows; ++row) {
      const double variance = noise_variance(draft.noise[k], draft.seen.units, row);
      const double given = row_noise_weights(set.data, row)[k] / set.target_precision(k);
      weights(row, k) = given * tail_weight(degrees_of_freedom, squares[row] / variance) / variance;
    }
  }
  draft.data.noise_weights = std::make_shared<Matrix>(std::move(weights));
  draft.network.beta = 1;
}

void retrain(const Search& search, std::span<Draft> drafts) {
  std::vector<TrainJob> jobs;
  jobs.reserve(drafts.size());
  for (const Draft& draft : drafts) {
    TrainJob& job = jobs.emplace_back(warm_job(search, draft.network));
    job.data = draft.data;
    job.schedule.update_beta = false;
    job.schedule.update_every *= 2;
    job.budget = kStepsPerNoiseRound;
  }
  std::vector<TrainResult> results = search.run.train(jobs, {.retraining = true});
  for (int index = 0; index < drafts.size(); ++index) {
    if (results[index].status != TrainStatus::diverged) drafts[index].network = std::move(results[index].network);
  }
}

void leave_out_classes(const Draft& draft, Nominee& nominee) {
  for (int row = 0; row < nominee.outputs.rows; ++row) {
    const HostRowLikelihood likelihood = likelihood_of_row(draft.data, row, row_values(draft.seen.outputs, row));
    for (int k = 0; k < nominee.outputs.cols; ++k) {
      const double variance = draft.seen.variance(row, k);
      nominee.variance(row, k) = variance / (1 - std::min(variance * likelihood.curvature(k, k), kLargestLeverage));
      nominee.outputs(row, k) = draft.seen.outputs(row, k) + nominee.variance(row, k) * likelihood.slope(k);
    }
  }
}

void leave_out_numbers(const Draft& draft, const TrainingSet& set, Nominee& nominee) {
  nominee.noise = nominee.outputs;
  for (int k = 0; k < nominee.outputs.cols; ++k) {
    for (int row = 0; row < nominee.outputs.rows; ++row) {
      const double kept = draft.kept(row, k);
      nominee.outputs(row, k) = (*draft.data.targets)(row, k) - draft.residual(row, k) / kept;
      nominee.variance(row, k) = draft.seen.variance(row, k) / kept;
      nominee.noise(row, k) = noise_variance(draft.noise[k], draft.seen.units, row) / set.known_precision(row);
    }
  }
}

/// Sets the member's scales, and its typical noise in the targets' units.
void add_target_units(const Draft& draft, const Encoding& encoding, const Student& student, Member& member) {
  for (int k = 0; k < encoding.targets.size(); ++k) {
    const Target& target = encoding.targets[k];
    const OutputScale scale = TrainingSet::wants_raw_targets(draft.network.topology)
                                  ? OutputScale{}
                                  : OutputScale{target.centre, target.scale};
    double sum = 0;
    for (int row = 0; row < draft.data.rows; ++row) {
      const double slope = target.logarithm ? std::exp(scale.offset + scale.scale * draft.seen.outputs(row, k)) : 1.0;
      sum += square(slope * scale.scale) * noise_variance(draft.noise[k], draft.seen.units, row);
    }
    member.scales.push_back(scale);
    member.noise_sd.push_back(std::sqrt(student.variance() * sum / draft.data.rows));
  }
}

Nominee nominate(Draft& draft, const TrainingSet& set, const Encoding& encoding, const Finishing& finishing) {
  const Matrix room(std::min(set.rows(), kLeaveOneOutRows), set.outputs());
  Nominee nominee{.member = {.network = draft.network,
                             .posterior = std::move(draft.seen.posterior),
                             .noise = draft.noise,
                             .effective_weights = draft.seen.evidence.gamma,
                             .log_evidence = draft.candidate->log_evidence},
                  .fitness = draft.candidate->fitness,
                  .outputs = room,
                  .variance = room};
  if (set.regression()) {
    leave_out_numbers(draft, set, nominee);
    add_target_units(draft, encoding, Student(finishing.noise.degrees_of_freedom), nominee.member);
  } else {
    leave_out_classes(draft, nominee);
  }
  return nominee;
}

Draft draft_of(const Search& search, const Candidate& candidate) {
  Draft draft{&candidate, candidate.network(), search.set.view_for(candidate.topology())};
  // Centring puts a constant at zero, where its prior collapses. The mean is uncertain all the same.
  if (search.set.regression() && is_constant(draft.network)) {
    for (Precision& precision : draft.network.precisions) precision = {kMinAlpha, true};
  }
  return draft;
}

}  // namespace

NoiseKind supported_noise(const Search& search, const Candidate& candidate) {
  if (search.set.rows() < kFewestRowsForNoiseKinds) return {};
  const Search sample = search.on(search.set.first(std::min(search.set.rows(), kMostRowsForNoiseKinds)));
  Draft draft = draft_of(sample, candidate);
  look_at(sample, {&draft, 1}, true);
  if (!draft.seen.finite) return {};

  constexpr std::array<NoiseKind, 6> kKinds = {{{false, 0}, {false, 8}, {false, 4}, {true, 0}, {true, 8}, {true, 4}}};
  std::array<double, kKinds.size()> evidence{};
  parallel_for(kKinds.size(), search.run.threads(), [&](int index, int) {
    const NoiseKind kind = kKinds[index];
    evidence[index] =
        -kNoiseKindMargin * ((kind.varies ? sample.set.outputs() : 0) + (kind.degrees_of_freedom > 0 ? 1 : 0));
    for (int k = 0; k < sample.set.outputs(); ++k) {
      evidence[index] +=
          fit_noise(corrected_squares(draft, sample.set, k), kind, draft.seen.units, usable_units(draft.network))
              .log_evidence;
    }
  });
  return kKinds[std::max_element(evidence.begin(), evidence.end()) - evidence.begin()];
}

std::vector<Nominee> finish_members(const Search& search, const Encoding& encoding,
                                    std::span<const SharedCandidate> candidates, const Finishing& finishing) {
  const TrainingSet& set = search.set;
  const int batch = std::max(kFinishingBatch, search.run.threads());
  const auto count = static_cast<double>(candidates.size());
  std::vector<Nominee> nominees;
  for (int first = 0; first < candidates.size() && (first == 0 || !search.run.stopped()); first += batch) {
    search.run.advance(first / count, std::min(1.0, (first + batch) / count));
    std::vector<Draft> drafts;
    for (int index = first; index < std::min<int>(first + batch, std::ssize(candidates)); ++index) {
      drafts.push_back(draft_of(search, *candidates[index]));
    }
    for (int round = 0;; ++round) {
      look_at(search, drafts, finishing.noise.varies, finishing.essential);
      std::erase_if(drafts, [](const Draft& draft) { return !draft.seen.finite; });
      if (!set.regression()) break;
      const bool last = round == finishing.rounds || search.run.stopped();
      parallel_for(static_cast<int>(drafts.size()), search.run.threads(), [&](int index, int) {
        fit_draft_noise(drafts[index], set, finishing);
        if (!last) reweight(drafts[index], set, finishing.noise.degrees_of_freedom);
      });
      if (last) break;
      retrain(search, drafts);
    }
    for (Draft& draft : drafts) nominees.push_back(nominate(draft, set, encoding, finishing));
  }
  return nominees;
}

}  // namespace evinet
