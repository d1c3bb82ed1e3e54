#include "fit/products.hpp"

#include "base/words.hpp"
#include "front/features.hpp"
#include "front/lesson.hpp"
#include "run/relevance.hpp"

namespace evinet {
namespace {

std::vector<double> relevance_of(const Findings& findings, const Committee& committee) {
  const Found& found = findings.found;
  return input_relevance(found.search.run, found.all.first(found.search.set.rows()),
                         committee.has_draws() ? findings.unscreened : findings.encoding, committee);
}

/// The first committee only teaches if there is a limit, and leaves its wide networks to the second.
std::optional<ScoredCommittee> first_committee(const Findings& findings, const Recipe& recipe) {
  if (!recipe.committee) return std::nullopt;
  CommitteePlan plan = *recipe.committee;
  if (recipe.max_weights) plan.wide = nullptr;
  return build_committee(findings, plan);
}

/// Makes the committee anew from networks that are small enough, and keeps it if it beats the best of the front.
/// Draws and stored rows would pass any limit, and stay only if the model has to pass through the rows.
void keep_within_limit(const Findings& findings, const Recipe& recipe, Products& products) {
  const Found found = within_limit(findings.found, findings.best, *recipe.max_weights);
  const Kernels none(std::nullopt);
  const bool exact = findings.kernels.exact();
  const Findings limited{found,
                         findings.encoding,
                         findings.unscreened,
                         found.pool.best(found.search.scoring.slack),
                         exact ? findings.kernels : none,
                         findings.noise};
  std::vector<SizedNetwork>& front = products.front.networks;
  if (front.empty()) {
    front.push_back({finish_best(limited, recipe.finish),
                     input_relevance(found.search.run, found.search.set.data, limited.best->network())});
  }
  const ScoredCommittee& best = front[products.front.best].alone;

  std::optional<ScoredCommittee>& committee = products.committee;
  if (recipe.committee) {
    CommitteePlan plan = *recipe.committee;
    plan.sampling.reset();
    plan.local_effort.reset();
    committee = build_committee(limited, plan);
  }
  if (committee && !exact && best.leave_one_out &&
      (!committee->leave_one_out || excess_of(*committee->leave_one_out, *best.leave_one_out) > 0))
    committee.reset();
  products.relevance = committee ? relevance_of(findings, committee->committee) : front[products.front.best].relevance;
}

}  // namespace

Products make_products(const Findings& findings, const Recipe& recipe, Encoding& unscreened) {
  Products products{first_committee(findings, recipe)};
  std::optional<ScoredCommittee>& committee = products.committee;
  const ScoredCommittee best = finish_best(findings, recipe.finish);
  const ScoredCommittee& teacher = committee ? *committee : best;
  products.relevance = relevance_of(findings, teacher.committee);
  products.unscreened = teacher.committee.has_draws();
  if (committee && products.unscreened)
    sort_dropped_features(findings.found.all.inputs(), unscreened, committee->committee, products.relevance);

  if (recipe.front) {
    products.front = build_front(findings, {best, teacher, products.relevance, recipe.max_weights}, *recipe.front);
  } else {
    products.front.networks.push_back({best});
  }
  if (recipe.max_weights) keep_within_limit(findings, recipe, products);
  if (products.front.networks[products.front.best].taught) {
    findings.found.search.run.notes.push_back(
        fmt::format("The best network was taught to imitate a larger model. The search's own had {}.",
                    counted(live_weight_count(findings.best->network()), "weight")));
  }
  return products;
}

void store(Products products, ModelData& model) {
  const auto padded = [&](std::vector<double> relevance) {
    relevance.resize(model.encoding.features.size());
    return relevance;
  };
  std::vector<SizedNetwork>& front = products.front.networks;
  for (const SizedNetwork& own : front) {
    if (!own.relevance.empty())
      model.front.push_back({packed(own.alone.committee), own.alone.leave_one_out, padded(own.relevance)});
  }
  ScoredCommittee& best = front[products.front.best].alone;
  model.relevance = padded(std::move(products.relevance));
  model.record.leave_one_out = (products.committee ? *products.committee : best).leave_one_out;
  if (products.committee) {
    model.record.best_leave_one_out = best.leave_one_out;
    model.committee = std::move(products.committee->committee);
  }
  model.best = std::move(best.committee);
}

}  // namespace evinet
