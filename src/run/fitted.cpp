#include "run/fitted.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "family/evaluate_member.hpp"
#include "family/leverage.hpp"
#include "run/group_fit.hpp"
#include "run/output_biases.hpp"
#include "run/starts.hpp"
#include "run/target_noise.hpp"

namespace evinet {
namespace {

// Not tuned: a bound on time or memory.
constexpr int kLeaveOneOutRows = 4000;
/// Of the targets, for which kinds of noise are still compared once a stage's time is up.
constexpr int kMostLateValues = 20'000;

// Tuned on regression.
constexpr int kStepsPerNoiseRound = 12;
constexpr int kMostRowsForNoiseKinds = 2000;
/// The nats that a richer noise must gain. Varying noise must for each target, since each has its own chance to fit
/// luck.
constexpr double kNoiseKindMargin = 3;
/// The same for bumps, which have several parameters.
constexpr double kSkewMargin = 8;

Unfinished begin_member(const TrainingSet& set, const Candidate& candidate) {
  const Network& network = candidate.network();
  Unfinished own{
      {.network = network, .log_evidence = candidate.log_evidence}, candidate.fitness, set.view_for(network.topology)};
  own.gamma = candidate.trained.evidence.gamma;
  if (!set.numbers) return own;
  if (is_constant(network)) free_output_biases(own.member.network, set.rows());
  own.member.scales = set.numbers->scales;
  if (TrainingSet::wants_raw_targets(network.topology)) own.member.scales.assign(set.outputs(), {});
  if (!set.numbers->guides.empty()) own.guides = first_rows(set.numbers->guides, set.rows());
  return own;
}

/// In place of a posterior: the one variance at which the leverages add up to gamma.
void evaluate_evenly(Run& run, Unfinished& own, bool units) {
  own.seen = run.evaluate_one({own.data, &own.member.network, {.outputs = true, .units = units}});
  if (!own.seen.finite) return;
  double information = 0;
  for (int row = 0; row < own.data.rows; ++row) {
    const HostRowLikelihood likelihood = likelihood_of_row(own.data, row, row_values(own.seen.outputs, row));
    for (int k = 0; k < likelihood.count; ++k) information += own.member.network.beta * likelihood.curvature(k, k);
  }
  own.seen.variance = Matrix(own.data.rows, own.seen.outputs.cols, own.gamma / std::max(information, 1.0));
  own.seen.evidence.gamma = own.gamma;
}

/// Drops those that cannot be evaluated.
void evaluate_all(const Search& search, std::vector<Unfinished>& members, bool units, bool essential) {
  const TrainingSet& set = search.set;
  const bool grouped = set.data.groups != nullptr;
  const Wanted wanted{.outputs = true,
                      .units = units || (set.numbers && !set.numbers->guides.empty()),
                      .evidence = true,
                      .posterior = true,
                      .variance = true,
                      .tangents = grouped};
  std::vector<EvaluateJob> jobs;
  double work = 0;
  for (Unfinished& own : members) {
    if (own.last_round && set.numbers && search.training.schedule.update_every > 0)
      free_output_biases(own.member.network, set.rows());
    const double each = variance_work(own.member.network.topology);
    own.even_leverage = each > kMostVarianceWork && !set.data.groups;
    if (own.even_leverage) continue;
    jobs.push_back({own.data, &own.member.network, wanted});
    work += each * set.rows();
  }
  std::vector<Evaluation> seen = search.run.evaluate(jobs, essential && (set.data.groups || work < kMostUnbrokenWork));
  for (int index = 0; Unfinished & own : members) {
    if (!own.even_leverage) own.seen = std::move(seen[index++]);
    own.even_leverage =
        own.even_leverage || (essential && !own.seen.finite && !set.data.groups && search.run.stopped());
    if (own.even_leverage) evaluate_evenly(search.run, own, wanted.units);
  }
  std::erase_if(members, [](const Unfinished& own) { return !own.seen.finite; });
  if (!grouped) return;
  parallel_for(static_cast<int>(members.size()), search.run.threads(), [&](int index, int) {
    Unfinished& own = members[index];
    const double beta = own.member.network.beta;
    if (own.last_round)
      own.groups_left_out = leave_groups_out(own.data, beta, own.seen, std::min(set.rows(), kLeaveOneOutRows));
    if (set.numbers) own.member.groups = take_in_groups(own.data, beta, own.seen);
    own.seen.tangents = {};
  });
}

void fit_own_noise(Unfinished& own, const TrainingSet& set, const NoiseRules& rules) {
  Member& member = own.member;
  member.noise.clear();
  member.shapes.clear();
  for (int k = 0; k < set.outputs(); ++k) {
    const double level = -std::log(member.network.beta * set.target_precision(k));
    TargetNoise noise =
        rules.trust_beta ? TargetNoise{{{level, {}, level, level}}} : fit_target_noise(own, set, rules.kind, k);
    member.noise.push_back(std::move(noise.size.model));
    if (noise.shape.bumps.empty() && !noise.shape.zero && !noise.shape.one) continue;
    member.shapes.resize(set.outputs());
    member.shapes[k] = std::move(noise.shape);
  }
}

void retrain(const Search& search, std::span<Unfinished> members) {
  std::vector<TrainJob> jobs;
  jobs.reserve(members.size());
  for (const Unfinished& own : members) {
    TrainJob& job = jobs.emplace_back(warm_job(search, own.member.network));
    job.data = own.data;
    job.schedule.update_beta = false;
    job.schedule.update_every *= 2;
    job.budget = kStepsPerNoiseRound;
  }
  std::vector<TrainResult> results = search.run.train(jobs, {.retraining = true});
  for (int index = 0; index < members.size(); ++index) {
    if (results[index].status == TrainStatus::diverged) continue;
    members[index].member.network = std::move(results[index].network);
    if (results[index].status != TrainStatus::stopped) members[index].gamma = results[index].evidence.gamma;
  }
}

MemberCandidate finish(Unfinished& own, const TrainingSet& set, const NoiseRules& rules) {
  Member& member = own.member;
  member.posterior = std::move(own.seen.posterior);
  member.effective_weights = own.seen.evidence.gamma;
  MemberRows left_out = set.data.groups ? std::move(own.groups_left_out)
                                        : set.family().leave_out(own.data, member.network, own.seen,
                                                                 std::min(set.rows(), kLeaveOneOutRows));
  if (!set.numbers) return {std::move(member), own.fitness, std::move(left_out), own.data};

  const Committee tails{.degrees_of_freedom = rules.kind.degrees_of_freedom};
  for (int k = 0; k < set.outputs(); ++k) {
    // Noise measured from few residuals is itself uncertain. Where Student's tails cannot say so, it gets their
    // variance.
    const auto widening = [](double spare) { return 1 + 2 / (std::max(spare, 3.0) - 2); };
    if (own.even_leverage) {
      // The noise stands in for the doubt about the weights.
      widen(member.noise[k], 1 / (1 - std::min(own.gamma / set.values(), kLargestLeverage)));
      std::ranges::fill(left_out.variance.column(k), 0);
    }
    if (set.data.groups) member.groups[k].variance *= widening(group_count(set.data) - 1);
    if (set.numbers->laws[k] == Law::student && !is_skewed(member, k)) continue;
    widen(member.noise[k], widening((set.values() - member.effective_weights) / set.outputs()));
  }
  add_noise(member, own.seen.units, left_out);
  for (int k = 0; k < set.outputs(); ++k) {
    const Law law = set.numbers->laws[k];
    Distribution distribution(law, tails_of(tails, member, law, k));
    double sum = 0;
    for (int row = 0; row < left_out.outputs.rows; ++row) {
      Component part =
          member_component({}, member, law, left_out, row, k, {.exposure = set.numbers->observed.at(row, k).exposure});
      part.model = 0;
      sum += distribution.of(part).moments().noise_variance;
    }
    member.noise_sd.push_back(std::sqrt(sum / left_out.outputs.rows));
  }
  return {std::move(member), own.fitness, std::move(left_out), own.data};
}

}  // namespace

std::vector<MemberCandidate> fit_members(const Search& search, std::span<const SharedCandidate> networks,
                                         const NoiseRules& rules, bool essential) {
  const TrainingSet& set = search.set;
  std::vector<Unfinished> members;
  members.reserve(networks.size());
  for (const SharedCandidate& candidate : networks) members.push_back(begin_member(set, *candidate));
  for (int round = 0;; ++round) {
    const bool last = !set.numbers || round == rules.rounds || search.run.stopped();
    for (Unfinished& own : members) own.last_round = last;
    evaluate_all(search, members, rules.kind.varies, essential);
    if (!set.numbers) break;
    parallel_for(static_cast<int>(members.size()), search.run.threads(), [&](int index, int) {
      fit_own_noise(members[index], set, rules);
      if (!last) renew_sites(members[index], set, rules.kind);
    });
    if (last) break;
    retrain(search, members);
  }
  std::vector<MemberCandidate> fitted(members.size());
  parallel_for(static_cast<int>(members.size()), search.run.threads(),
               [&](int index, int) { fitted[index] = finish(members[index], set, rules); });
  return fitted;
}

std::vector<std::optional<MemberCandidate>> fit_taught(const Search& search, std::span<const TaughtNetwork> networks,
                                                       const NoiseRules& rules) {
  constexpr int kMostRounds = 8;
  const TrainingSet& set = search.set;
  const int fewest = set.data.groups ? kGuidedRounds : 1;
  std::vector<Unfinished> going;
  for (const auto& [candidate, inputs] : networks) {
    Unfinished& own = going.emplace_back(begin_member(set, candidate));
    own.data.inputs = inputs;
    own.place = static_cast<int>(going.size()) - 1;
    own.last_round = !set.is_guided();
  }
  std::vector<std::optional<MemberCandidate>> fitted(networks.size());
  for (int round = 1; !going.empty(); ++round) {
    evaluate_all(search, going, rules.kind.varies, false);
    parallel_for(static_cast<int>(going.size()), search.run.threads(), [&](int index, int) {
      Unfinished& own = going[index];
      fit_own_noise(own, set, rules);
      if (own.last_round) {
        fitted[own.place] = finish(own, set, rules);
      } else {
        own.last_round = (level_biases(own, set, rules.kind) && round >= fewest) || round == kMostRounds;
      }
    });
    std::erase_if(going, [&](const Unfinished& own) { return fitted[own.place].has_value(); });
  }
  return fitted;
}

MemberCandidate fit_to_unseen(const Search& search, Member member, DataView data, const MemberRows& unseen,
                              const NoiseKind& kind) {
  const TrainingSet& set = search.set;
  data.rows = set.rows();
  member.scales = set.numbers->scales;
  member.network.beta = 1;
  Unfinished own{std::move(member), kUnfit, std::move(data)};
  own.seen = search.run.evaluate_one({set.data, &own.member.network, {.units = true}});
  // What a linear model with these left-out predictions would have made of the rows themselves.
  own.seen.outputs = unseen.outputs;
  own.seen.variance = unseen.variance;
  for (int k = 0; k < set.outputs(); ++k) {
    for (int row = 0; row < set.rows(); ++row) {
      const double kept =
          std::max(1 / (1 + row_noise_weights(own.data, row)[k] * unseen.variance(row, k)), 1 - kLargestLeverage);
      own.seen.outputs(row, k) = std::lerp((*own.data.targets)(row, k), unseen.outputs(row, k), kept);
      own.seen.variance(row, k) *= kept;
    }
  }
  fit_own_noise(own, set, {kind});
  return finish(own, set, {kind});
}

NoiseKind supported_noise(const Search& search, const Candidate& network) {
  if (search.set.values() < kFewestRowsForNoiseKinds * search.set.outputs()) return {};
  const Search sample = search.on(search.set.first(std::min(search.set.rows(), kMostRowsForNoiseKinds)));
  const TrainingSet& set = sample.set;
  if (set.values() > kMostLateValues && search.run.stopped()) return {};
  std::vector<Unfinished> own = {begin_member(set, network)};
  evaluate_all(sample, own, true, true);
  if (own.empty()) return {};

  const NumericTargets& numbers = *set.numbers;
  bool censored = false;
  for (int k = 0; k < set.outputs(); ++k) censored = censored || numbers.observed.censors(k);
  // For constant noise and then for varying: the fits of each target under each of these, and with bumps.
  constexpr std::array kTails = {0, 8, 4};
  constexpr int kForms = kTails.size() + 1;
  std::vector<std::array<std::optional<TargetNoise>, std::size_t{2} * kForms>> fits(set.outputs());
  parallel_for(2 * kForms, search.run.threads(), [&](int index, int) {
    const int form = index % kForms;
    const bool skewed = form == kTails.size();
    const NoiseKind kind{index >= kForms, skewed ? 0 : kTails.at(form), std::vector(set.outputs(), skewed)};
    for (int k = 0; k < set.outputs(); ++k) {
      const bool allowed = skewed ? numbers.exact(k) : form == 0 || (numbers.laws[k] == Law::student && !censored);
      if (allowed) fits[k].at(index) = fit_target_noise(own.front(), set, kind, k);
    }
  });

  NoiseKind best;
  double top = kUnfit;
  for (const bool varies : {false, true}) {
    for (int form = 0; form < kTails.size(); ++form) {
      NoiseKind kind{varies, kTails.at(form)};
      double evidence = -kNoiseKindMargin * ((varies ? set.outputs() : 0) + (form > 0 ? 1 : 0));
      for (int k = 0; k < set.outputs(); ++k) {
        const auto fit = std::span(fits[k]).subspan(varies ? kForms : 0, kForms);
        const double even = (fit[form] ? fit[form] : fit[0])->size.log_evidence;
        const double skewed = fit.back() ? fit.back()->size.log_evidence - kSkewMargin : kUnfit;
        // Noise that does not lean is left to Student's t, where that may be used.
        kind.skewed.push_back(fit.back() && skewed > even && (!fit[1] || fit.back()->asymmetry > kSkewMargin));
        evidence += kind.skewed.back() ? skewed : even;
      }
      if (evidence > top) std::tie(top, best) = std::pair(evidence, kind);
    }
  }
  return best;
}

MemberRows member_rows(Run& run, const TrainingSet& set, const Member& member, const Matrix& stored) {
  const Matrix blank(set.rows(), member.network.topology.outputs());
  MemberRows all{.outputs = blank, .noise = blank};
  if (!member.shapes.empty()) all.zero = all.one = blank;
  for (const std::vector<int>& rows : row_chunks(set.rows(), member.draws ? set.all_features : set.inputs())) {
    const DataView chunk{.inputs = std::make_shared<Matrix>(member.draws ? set.every_feature(rows)
                                                                         : select_rows(*set.data.inputs, rows)),
                         .rows = static_cast<int>(rows.size()),
                         .likelihood = set.data.likelihood};
    const MemberRows part = evaluate_member(run, member, stored, chunk, Doubts::none).value_or(MemberRows{});
    for (Matrix MemberRows::*field : {&MemberRows::outputs, &MemberRows::noise, &MemberRows::zero, &MemberRows::one})
      put_rows(part.*field, rows.front(), all.*field);
  }
  return all;
}

}  // namespace evinet
