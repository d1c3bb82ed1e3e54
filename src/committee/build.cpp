#include "committee/build.hpp"

#include <fmt/format.h>

#include <cmath>
#include <stdexcept>

#include "committee/local_terms.hpp"
#include "committee/weighting.hpp"
#include "run/race.hpp"

namespace evinet {
namespace {

// Tuned on tables.
/// In left-out log likelihood, for each value: more than networks are flattered by.
constexpr double kClearGain = 0.1;
/// With fewer rows, draws of numbers add nothing to kernels and small networks that see the same features.
constexpr int kFewestRowsToSample = 150;

/// The best network as a committee of one. Nothing if it has no posterior.
std::optional<ScoredCommittee> weigh_alone(const TrainingSet& set, std::vector<MemberCandidate> one,
                                           const NoiseRules& noise, bool calibrate) {
  if (one.empty()) return std::nullopt;
  return alone(set, std::move(one.front()), noise.kind, calibrate);
}

std::optional<MemberCandidate> sample(const Findings& findings, const CommitteePlan& plan,
                                      std::span<const MemberCandidate> best) {
  if (!plan.sampling || best.empty()) return std::nullopt;
  return sample_member(findings.found, findings.unscreened, best.front(), findings.noise.kind, *plan.sampling);
}

/// The other sources' networks, finished, after the best one.
void add_networks(const Findings& findings, const CommitteePlan& plan, std::vector<MemberCandidate>& finite) {
  const Search& search = findings.found.search;
  if (!plan.searched) return;
  std::vector<SharedCandidate> networks = plan.searched(findings.found, *findings.best);
  if (plan.wide) std::ranges::copy(plan.wide(findings.found, *findings.best), std::back_inserter(networks));
  std::erase(networks, findings.best);
  search.run.begin(plan.choosing);
  if (!search.run.stopped())
    std::ranges::move(finish_members(search, networks, findings.noise, false), std::back_inserter(finite));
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
  const auto& [found, encoding, unscreened, best, kernels, noise, finished] = findings;
  const Search& search = found.search;
  std::vector<MemberCandidate> finite = findings.best_member();
  // Chains take rows to be independent, and cannot follow exact data as closely as kernels do.
  const bool samples =
      !search.set.data.groups && !kernels.finds_no_noise() &&
      (search.set.rows() >= kFewestRowsToSample || unscreened.features.size() > encoding.features.size());
  std::optional<MemberCandidate> sampled = samples ? sample(findings, plan, finite) : std::nullopt;
  // More networks would only add noise to a constant or a line, and would not catch up with kernels that lead.
  const bool outdone = kernels.outdo(*best);
  if (!outdone && best->topology().has_hidden_layer()) add_networks(findings, plan, finite);
  search.run.begin(plan.choosing);
  if (search.run.interrupted()) return std::nullopt;
  const bool several = finite.size() > 1;
  MixtureRules rules{plan.most_members, noise.kind.degrees_of_freedom, plan.calibrate};
  rules.kernel_odds = kernels.odds_against(*best);
  std::vector<MemberCandidate> infinite;
  if (rules.kernel_odds > 0) infinite = kernel_candidates(findings, finite);
  if (std::isinf(rules.kernel_odds) && !infinite.empty()) finite.clear();
  if (finite.empty() && infinite.empty()) return std::nullopt;

  Panel panel = number_shares(search.set, std::move(finite), std::move(infinite), rules);
  const auto completed = [&](Panel own) {
    if (std::ranges::any_of(own.chosen, [](const MemberCandidate& one) { return !one.member.kernels.empty(); }))
      own.committee.rows = first_rows(*search.set.data.inputs, search.set.rows());
    if (plan.local_effort && !outdone) add_local_terms(found, encoding, *plan.local_effort, own);
    return scored(search.set, std::move(own));
  };
  Panel without_draws;
  if (sampled) {
    without_draws = panel;
    add_draws(found.all.first(search.set.rows()), std::move(*sampled), plan.most_members, panel);
  }
  ScoredCommittee chosen = completed(std::move(panel));
  // Draws learn by heart some of what neighbours share, which a local term alone may hold better.
  if (chosen.committee.has_draws() && !chosen.committee.local.empty() && !search.run.stopped()) {
    ScoredCommittee plain = completed(std::move(without_draws));
    if (plain.leave_one_out && chosen.leave_one_out &&
        plain.leave_one_out->log_likelihood > chosen.leave_one_out->log_likelihood + kClearGain * search.set.outputs())
      chosen = std::move(plain);
  }
  if (!several && chosen.committee.stored_rows() == 0 && !chosen.committee.has_draws()) return std::nullopt;
  return chosen;
}

std::optional<ScoredCommittee> class_committee(const Findings& findings, const CommitteePlan& plan) {
  const Search& search = findings.found.search;
  std::vector<MemberCandidate> finite = findings.best_member();
  const std::optional<MemberCandidate> sampled = sample(findings, plan, finite);
  // Of the search's own networks, none is better than a constant that won.
  if (!is_constant(findings.best->network())) add_networks(findings, plan, finite);
  if (finite.empty() || search.run.interrupted()) return std::nullopt;
  std::ranges::stable_sort(finite, std::greater(), &MemberCandidate::fitness);
  finite.resize(std::min<std::size_t>(finite.size(), plan.most_members - (sampled ? 1 : 0)));
  ScoredCommittee chosen = class_shares(search.set, finite, sampled ? &*sampled : nullptr);
  if (finite.size() == 1 && !chosen.committee.has_draws()) return std::nullopt;
  return chosen;
}

}  // namespace

std::vector<MemberCandidate> Findings::best_member() const {
  if (finished) return *finished;
  std::vector<MemberCandidate> own = finish_members(found.search, {&best, 1}, noise);
  // A later stage may have the time that this one lacked.
  if (!found.search.run.stopped()) finished = own;
  return own;
}

ScoredCommittee alone(const TrainingSet& set, MemberCandidate network, const NoiseKind& kind, bool calibrate) {
  if (set.family().weighting == Weighting::class_shares) return class_shares(set, {&network, 1});
  return scored(set, number_shares(set, {std::move(network)}, {}, {1, kind.degrees_of_freedom, calibrate}));
}

NoiseRules choose_noise(const Search& search, const Candidate& best, const NoisePlan& plan) {
  Run& run = search.run;
  NoiseKind kind = plan.rich_rounds && !run.interrupted() ? supported_noise(search, best) : NoiseKind{};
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

std::optional<ScoredCommittee> build_committee(const Findings& findings, const CommitteePlan& plan) {
  const Found& found = findings.found;
  if (found.search.run.interrupted()) return std::nullopt;
  const bool stacked = found.all.family().weighting == Weighting::stacked;
  std::optional<ScoredCommittee> chosen = (stacked ? number_committee : class_committee)(findings, plan);
  if (chosen) add_group_levels(found.search.run, found.all, found.search.set.rows(), chosen->committee);
  return chosen;
}

ScoredCommittee finish_best(const Findings& findings, const FinishPlan& plan) {
  const Found& found = findings.found;
  const NoiseRules& noise = findings.noise;
  SharedCandidate best = findings.best;
  Run& run = found.search.run;
  run.begin(plan.stage);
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
        finished = weigh_alone(whole.set, finish_members(whole, {&best, 1}, noise, false), noise, plan.calibrate);
      }
    }
  }
  if (!finished) {
    finished =
        weigh_alone(found.search.set,
                    best == findings.best ? findings.best_member() : finish_members(found.search, {&best, 1}, noise),
                    noise, plan.calibrate);
  }
  if (!finished) throw std::runtime_error("the best network's posterior could not be computed. Try a larger --alpha.");
  add_group_levels(run, found.all, found.search.set.rows(), finished->committee);
  if (const Network& network = best->network();
      finished->committee.members.front().posterior.empty() && !is_constant(network)) {
    run.notes.emplace_back(
        "The best network's posterior would take too long, so its own error bars do not widen away from the rows.");
  }
  if (plan.warns_of_size && !finished->leave_one_out) {
    run.warnings.push_back(
        phrase("The network has too many effective weights for these rows, so its error bars may be too narrow. Choose "
               "smaller {layers}, or check with cv."));
  }
  return std::move(*finished);
}

}  // namespace evinet
