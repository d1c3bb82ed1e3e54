#include "committee/build.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "committee/weighting.hpp"
#include "run/race.hpp"

namespace evinet {
namespace {

/// Nothing if too few of the networks have a posterior.
std::optional<ScoredCommittee> weigh(const Search& search, std::span<const SharedCandidate> networks,
                                     const NoiseRules& noise, const CommitteePlan& plan, bool essential = true) {
  if (networks.size() < plan.fewest_networks) return std::nullopt;
  const auto finished = [&](const auto& combine) -> std::optional<ScoredCommittee> {
    const std::vector<MemberCandidate> candidates = finish_members(search, networks, noise, essential);
    if (candidates.size() < plan.fewest_networks) return std::nullopt;
    return combine(candidates);
  };
  switch (plan.weighting) {
    case Weighting::equal_mixture:
      return finished([&](const auto& candidates) {
        return equal_mixture(search.set, candidates,
                             {plan.most_members, noise.kind.degrees_of_freedom, plan.calibrate});
      });
    case Weighting::class_shares:
      return finished([&](const auto& candidates) { return class_shares(search.set, candidates); });
    case Weighting::class_samples:
      search.run.notes.emplace_back("The committee is a sample from the posterior of one wide network.");
      return class_samples(search, networks);
  }
  __builtin_unreachable();
}

}  // namespace

NoiseRules choose_noise(const Search& search, const Candidate& best, const NoisePlan& plan) {
  Run& run = search.run;
  const NoiseKind kind = plan.rich_rounds && !run.interrupted() ? supported_noise(search, best.network()) : NoiseKind{};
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

std::optional<ScoredCommittee> build_committee(const Found& found, const Candidate& best, const NoiseRules& noise,
                                               std::span<const CommitteePlan> plans) {
  Run& run = found.search.run;
  for (const CommitteePlan& plan : plans) {
    const bool alone = plan.line_stands_alone ? !best.topology().has_hidden_layer() : is_constant(best.network());
    if (alone || run.interrupted()) break;
    std::vector<SharedCandidate> networks;
    for (const Source& source : plan.sources) {
      const std::vector<SharedCandidate> own = source(found, best);
      networks.insert(networks.end(), own.begin(), own.end());
    }
    if (plan.choosing) run.begin(*plan.choosing);
    if (plan.choosing && run.interrupted()) break;
    if (auto chosen = weigh(found.search, networks, noise, plan)) {
      add_group_levels(run, found.all, found.search.set.rows(), chosen->committee);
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
