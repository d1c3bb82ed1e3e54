#include "run/fitted.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"
#include "family/evaluate_member.hpp"
#include "run/group_fit.hpp"
#include "run/starts.hpp"
#include "run/target_noise.hpp"

namespace evinet {
namespace {

// Not tuned: a bound on time or memory.
constexpr int kLeaveOneOutRows = 4000;
constexpr int kRowsWithUnits = 16'384;

// Tuned on regression.
constexpr int kStepsPerNoiseRound = 12;
constexpr int kMostRowsForNoiseKinds = 2000;
/// The nats that a richer noise must gain. Varying noise must for each target, since each has its own chance to fit
/// luck.
constexpr double kNoiseKindMargin = 3;
/// The same for bumps, which have several parameters.
constexpr double kSkewMargin = 8;

Unfinished begin_member(const TrainingSet& set, const Network& network, double fitness) {
  Unfinished own{{.network = network}, fitness, set.view_for(network.topology)};
  if (!set.numbers) return own;
  // Centring puts a constant at zero, where its prior collapses. The mean is uncertain all the same.
  if (is_constant(network)) {
    for (Precision& precision : own.member.network.precisions) precision = {kMinAlpha, true};
  }
  own.member.scales = set.numbers->scales;
  if (TrainingSet::wants_raw_targets(network.topology)) own.member.scales.assign(set.outputs(), {});
  if (!set.numbers->guides.empty()) own.guides = first_rows(set.numbers->guides, set.rows());
  return own;
}

/// Drops those that cannot be evaluated.
void evaluate_all(const Search& search, std::vector<Unfinished>& members, bool units, bool last, bool essential) {
  const TrainingSet& set = search.set;
  const bool grouped = set.data.groups && (set.numbers || last);
  const Wanted wanted{.outputs = true,
                      .units = units || (set.numbers && !set.numbers->guides.empty()),
                      .evidence = true,
                      .posterior = true,
                      .variance = true,
                      .tangents = grouped};
  std::vector<EvaluateJob> jobs;
  jobs.reserve(members.size());
  for (const Unfinished& own : members) jobs.push_back({own.data, &own.member.network, wanted});
  std::vector<Evaluation> seen = search.run.evaluate(jobs, essential);
  for (int index = 0; index < members.size(); ++index) members[index].seen = std::move(seen[index]);
  std::erase_if(members, [](const Unfinished& own) { return !own.seen.finite; });
  if (!grouped) return;
  parallel_for(static_cast<int>(members.size()), search.run.threads(), [&](int index, int) {
    Unfinished& own = members[index];
    const double beta = own.member.network.beta;
    if (last) own.groups_left_out = leave_groups_out(own.data, beta, own.seen, std::min(set.rows(), kLeaveOneOutRows));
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
    if (results[index].status != TrainStatus::diverged)
      members[index].member.network = std::move(results[index].network);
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
  for (const SharedCandidate& candidate : networks) {
    members.push_back(begin_member(set, candidate->network(), candidate->fitness));
    members.back().member.log_evidence = candidate->log_evidence;
  }
  for (int round = 0;; ++round) {
    const bool last = !set.numbers || round == rules.rounds || search.run.stopped();
    evaluate_all(search, members, rules.kind.varies, last, essential);
    if (!set.numbers) break;
    parallel_for(static_cast<int>(members.size()), search.run.threads(), [&](int index, int) {
      fit_own_noise(members[index], set, rules);
      if (!last) renew_sites(members[index], set, rules.kind);
    });
    if (last) break;
    retrain(search, members);
  }
  std::vector<MemberCandidate> fitted;
  fitted.reserve(members.size());
  for (Unfinished& own : members) fitted.push_back(finish(own, set, rules));
  return fitted;
}

NoiseKind supported_noise(const Search& search, const Network& network) {
  if (search.set.values() < kFewestRowsForNoiseKinds * search.set.outputs()) return {};
  const Search sample = search.on(search.set.first(std::min(search.set.rows(), kMostRowsForNoiseKinds)));
  const TrainingSet& set = sample.set;
  std::vector<Unfinished> own = {begin_member(set, network, 0)};
  evaluate_all(sample, own, true, false, true);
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

MemberRows member_rows(Run& run, const DataView& data, const Member& member, const Matrix& stored) {
  const Matrix blank(data.rows, member.network.topology.outputs());
  MemberRows all{.outputs = blank, .noise = blank};
  if (!member.shapes.empty()) all.zero = all.one = blank;
  for (int first = 0; first < data.rows; first += kRowsWithUnits) {
    std::vector<int> rows(std::min(kRowsWithUnits, data.rows - first));
    std::iota(rows.begin(), rows.end(), first);
    const DataView chunk{.inputs = std::make_shared<Matrix>(select_rows(*data.inputs, rows)),
                         .rows = static_cast<int>(rows.size()),
                         .likelihood = data.likelihood};
    const MemberRows part = evaluate_member(run, member, stored, chunk, false).value_or(MemberRows{});
    for (Matrix MemberRows::*field : {&MemberRows::outputs, &MemberRows::noise, &MemberRows::zero, &MemberRows::one}) {
      for (int k = 0; k < (part.*field).cols; ++k) std::ranges::copy((part.*field).column(k), &(all.*field)(first, k));
    }
  }
  return all;
}

}  // namespace evinet
