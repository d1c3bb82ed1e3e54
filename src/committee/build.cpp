#include "committee/build.hpp"

#include <fmt/format.h>

#include <cmath>
#include <stdexcept>

#include "committee/local_terms.hpp"
#include "committee/weighting.hpp"
#include "run/race.hpp"

namespace evinet {
namespace {

MixtureRules mixture_rules(const CommitteePlan& plan, const NoiseRules& noise) {
  return {plan.most_members, noise.kind.degrees_of_freedom, plan.calibrate};
}

/// Nothing if too few of the networks have a posterior.
std::optional<ScoredCommittee> weigh(const Search& search, std::span<const SharedCandidate> networks,
                                     const NoiseRules& noise, const CommitteePlan& plan, bool essential = true) {
  if (networks.size() < plan.fewest_networks) return std::nullopt;
  if (plan.weighting == Weighting::class_samples) {
    search.run.notes.emplace_back("The committee is a sample from the posterior of one wide network.");
    return class_samples(search, networks);
  }
  std::vector<MemberCandidate> candidates = finish_members(search, networks, noise, essential);
  if (candidates.size() < plan.fewest_networks) return std::nullopt;
  if (plan.weighting == Weighting::class_shares) return class_shares(search.set, candidates);
  return scored(search.set, number_shares(search.set, std::move(candidates), {}, mixture_rules(plan, noise)));
}

std::vector<SharedCandidate> gather(const Findings& findings, const CommitteePlan& plan) {
  std::vector<SharedCandidate> networks;
  for (const Source& source : plan.sources) {
    std::ranges::copy(source(findings.found, *findings.best), std::back_inserter(networks));
  }
  return networks;
}

/// Kernels take their noise from a network if it is not plain, or their sites if those follow a guide.
std::vector<MemberCandidate> kernel_candidates(const Findings& findings, std::span<const MemberCandidate> networks) {
  const Search& search = findings.found.search;
  const NoiseKind& kind = findings.noise.kind;
  const bool plain = !kind.varies && kind.degrees_of_freedom == 0 && std::ranges::count(kind.skewed, true) == 0 &&
                     search.set.numbers->guides.empty();
  if (plain) return findings.kernels.members(search, nullptr);
  const auto guide = std::ranges::find_if(networks, [](const MemberCandidate& own) {
    return !TrainingSet::wants_raw_targets(own.member.network.topology);
  });
  return guide == networks.end() ? std::vector<MemberCandidate>() : findings.kernels.members(search, &*guide);
}

std::optional<ScoredCommittee> number_committee(const Findings& findings, const CommitteePlan& plan) {
  const auto& [found, encoding, best, kernels, noise] = findings;
  const Search& search = found.search;
  // More networks would only add noise to a constant or a line, and would not catch up with kernels that lead.
  const bool outdone = kernels.outdo(*best);
  const bool alone = outdone || !best->topology().has_hidden_layer();
  std::vector<SharedCandidate> networks = alone ? std::vector{best} : gather(findings, plan);
  if (std::ranges::count(networks, best) == 0) networks.push_back(best);
  if (plan.choosing) search.run.begin(*plan.choosing);
  if (search.run.interrupted()) return std::nullopt;
  std::vector<MemberCandidate> finite = finish_members(search, networks, noise);
  MixtureRules rules = mixture_rules(plan, noise);
  rules.kernel_odds = kernels.odds_against(*best);
  std::vector<MemberCandidate> infinite;
  if (rules.kernel_odds > 0) infinite = kernel_candidates(findings, finite);
  if (std::isinf(rules.kernel_odds) && !infinite.empty()) finite.clear();
  if (finite.empty() && infinite.empty()) return std::nullopt;

  Panel panel = number_shares(search.set, std::move(finite), std::move(infinite), rules);
  if (std::ranges::any_of(panel.chosen, [](const MemberCandidate& own) { return !own.member.kernels.empty(); })) {
    panel.committee.rows = first_rows(*search.set.data.inputs, search.set.rows());
  }
  if (plan.local_effort && !outdone) add_local_terms(found, encoding, *plan.local_effort, panel);
  if (panel.committee.stored_rows() == 0 && (alone || networks.size() < plan.fewest_networks)) return std::nullopt;
  return scored(search.set, std::move(panel));
}

std::optional<ScoredCommittee> class_committee(const Findings& findings, const CommitteePlan& plan) {
  Run& run = findings.found.search.run;
  // Of the search's own networks, none is better than a constant that won.
  if (plan.weighting == Weighting::class_shares && is_constant(findings.best->network())) return std::nullopt;
  const std::vector<SharedCandidate> networks = gather(findings, plan);
  if (plan.choosing) run.begin(*plan.choosing);
  if (plan.choosing && run.interrupted()) return std::nullopt;
  return weigh(findings.found.search, networks, findings.noise, plan);
}

}  // namespace

NoiseRules choose_noise(const Search& search, const Candidate& best, const NoisePlan& plan) {
  Run& run = search.run;
  NoiseKind kind = plan.rich_rounds && !run.interrupted() ? supported_noise(search, best.network()) : NoiseKind{};
  if (!plan.may_skew) kind.skewed.clear();
  if (kind.varies) run.notes.emplace_back("The noise depends on the inputs.");
  if (kind.degrees_of_freedom > 0) {
    run.notes.push_back(
        fmt::format("The noise has heavy tails: Student's t with {} degrees of freedom.", kind.degrees_of_freedom));
  }
  const bool skewed = std::ranges::count(kind.skewed, true) > 0;
  if (skewed) run.notes.emplace_back("The noise is skewed, or otherwise far from Gaussian.");
  const int fewest = search.set.is_guided() && search.set.numbers ? kGuidedRounds : 0;
  if (plan.trust_beta && fewest == 0) return {kind, 0, true};
  if (kind.varies || kind.degrees_of_freedom > 0) return {kind, std::max(*plan.rich_rounds, fewest)};
  return {kind, std::max(search.set.outputs() > 1 ? plan.rounds_for_several : 0, fewest)};
}

std::optional<ScoredCommittee> build_committee(const Findings& findings, std::span<const CommitteePlan> plans) {
  const Found& found = findings.found;
  for (const CommitteePlan& plan : plans) {
    if (found.search.run.interrupted()) break;
    if (auto chosen = (plan.weighting == Weighting::stacked ? number_committee : class_committee)(findings, plan)) {
      add_group_levels(found.search.run, found.all, found.search.set.rows(), chosen->committee);
      return chosen;
    }
  }
  return std::nullopt;
}

ScoredCommittee finish_best(const Found& found, SharedCandidate best, const NoiseRules& noise, const FinishPlan& plan) {
  Run& run = found.search.run;
  run.begin(plan.stage);
  const CommitteePlan alone{
      .weighting = found.all.family().weighting, .fewest_networks = 1, .most_members = 1, .calibrate = plan.calibrate};
  std::optional<ScoredCommittee> finished;
  if (found.all.rows() > found.search.set.rows()) {
    const Search whole = found.search.on(found.all);
    const Pool trained = trained_on(whole, {&best, 1}, plan.steps, {.score_stopped = false});
    if (trained.empty()) {
      run.notes.push_back(fmt::format("The best network was trained on only {} of the rows.", found.search.set.rows()));
    } else {
      best = trained.ranked().front();
      // The noise is fitted on the sample, where the units' values fit in memory. A stopped run has no time for more.
      if (!noise.kind.varies && noise.rounds == 0 && !found.all.data.groups && !run.stopped()) {
        finished = weigh(whole, {&best, 1}, noise, alone, false);
      }
    }
  }
  if (!finished) finished = weigh(found.search, {&best, 1}, noise, alone);
  if (!finished) throw std::runtime_error("the best network's posterior could not be computed. Try a larger --alpha.");
  add_group_levels(run, found.all, found.search.set.rows(), finished->committee);
  if (plan.warns_of_size && !finished->leave_one_out) {
    run.warnings.push_back(
        phrase("The network has too many effective weights for these rows, so its error bars may be too narrow. Choose "
               "smaller {layers}, or check with cv."));
  }
  return std::move(*finished);
}

}  // namespace evinet
