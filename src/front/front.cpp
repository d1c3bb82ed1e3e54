#include "front/front.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "front/features.hpp"
#include "front/first_pupils.hpp"
#include "front/ladder.hpp"
#include "network/topology.hpp"
#include "run/relevance.hpp"

namespace evinet {
namespace {

// Tuned on the front.
/// The excess of the search's best network over the committee, and the nats that this must come to over all the rows,
/// for larger networks to be taught.
constexpr double kClearExcess = 0.03;
constexpr double kClearNats = 3;
/// Nats a value that a committee's density gains on a network that is as accurate.
constexpr double kMixtureGain = 0.1;
/// A committee whose excess over the best network passes this does not teach.
constexpr double kWorstLag = 0.7;
/// With more effective weights than this for each value, a large network can swing between the rows, which flatter it
/// when they are left out. The search's best must then sit the exam instead.
constexpr double kMostTrustedShare = 0.2;
/// A network joins the front if its excess is this much less than the last one's.
constexpr double kLeastStep = 0.003;
/// The best network's excess is within this of the least.
constexpr double kSlack = 0.01;
constexpr int kFewestTopWeights = 40;
constexpr int kMostFeatures = 100;

/// The excess of the search's best network over the committee on the table's own rows; 0 if it may be chance.
double clear_lead(const Teaching& teaching, const TrainingSet& set) {
  const std::optional<LeaveOneOut>& own = teaching.best.leave_one_out;
  const std::optional<LeaveOneOut>& other = teaching.committee.leave_one_out;
  if (!own || !other) return 0;
  const double gain = other->log_likelihood - own->log_likelihood;
  double excess = excess_of(*own, *other);
  // Where the noise varies, a few rows decide the squared error. The density shows a lead on all the others.
  if (set.numbers && excess > -kWorstLag) excess = std::max(excess, gain / set.outputs() - kMixtureGain);
  const double nats = set.numbers ? excess * set.values() : gain * set.rows();
  return std::fabs(excess) > kClearExcess && std::fabs(nats) > kClearNats ? excess : 0;
}

bool is_flattered(const ScoredCommittee& best, const TrainingSet& set) {
  return best.committee.members.front().effective_weights >
         std::max(kMostTrustedShare * set.values(), 1.0 * kFewestTopWeights);
}

/// Each pupil that is better than the smaller ones, finished and judged. The best go first, in case the run stops.
std::vector<SizedNetwork> finish_all(const Findings& findings, const Lesson& lesson, std::vector<Pupil> pupils) {
  const TrainingSet rows = with_first_features(findings.found, lesson.study().inputs());
  std::ranges::stable_sort(pupils, {}, &Pupil::error);
  std::vector<Pupil> useful;
  for (Pupil& pupil : pupils) {
    if (useful.empty() || pupil.weights() < useful.back().weights()) useful.push_back(std::move(pupil));
  }
  Run& run = findings.found.search.run;
  const std::size_t batch = finishing_batch(run);
  std::vector<SizedNetwork> networks;
  for (std::size_t first = 0; first < useful.size() && !run.stopped(); first += batch) {
    std::vector<SizedNetwork> some =
        finish_pupils(findings, rows, std::span(useful).subspan(first, std::min(batch, useful.size() - first)));
    parallel_for(static_cast<int>(some.size()), run.threads(), [&](int index, int) {
      ScoredCommittee& own = some[index].alone;
      Lesson::Verdict verdict = lesson.judge(own.committee);
      // The exam says nothing of error bars, so the rows' own verdict on them counts where there is one.
      if (verdict.leave_one_out && own.leave_one_out)
        verdict.leave_one_out->log_likelihood = own.leave_one_out->log_likelihood;
      own.leave_one_out = verdict.leave_one_out;
      some[index].excess = verdict.excess;
    });
    std::ranges::move(some, std::back_inserter(networks));
  }
  return networks;
}

/// Those that are clearly better than all smaller ones.
std::vector<SizedNetwork> undominated(std::vector<SizedNetwork> networks) {
  std::ranges::stable_sort(networks, {}, [](const SizedNetwork& own) { return std::pair(own.weights(), own.excess); });
  std::vector<SizedNetwork> kept;
  for (SizedNetwork& own : networks) {
    if (kept.empty() || own.excess < kept.back().excess - kLeastStep) kept.push_back(std::move(own));
  }
  return kept;
}

/// The size to teach from. Unless the teacher leads, nothing as large as the search's best is wanted.
int top_rung(const Teaching& teaching, const FrontPlan& plan, const TrainingSet& set, int searched, bool climbs) {
  const int limit = teaching.max_weights.value_or(kMaxNetworkWeights);
  if (searched > limit) return limit;
  const int supported =
      std::max(kFewestTopWeights, rung_of(static_cast<int>(std::min(set.values() / 2, 1.0 * plan.top))));
  return std::min({climbs ? supported : rung_below(searched), plan.top, limit});
}

}  // namespace

Front build_front(const Findings& findings, const Teaching& teaching, const FrontPlan& plan) {
  const Found& found = findings.found;
  const Search& search = found.search;
  const Network& best = teaching.best.committee.members.front().network;
  SizedNetwork searched{teaching.best, input_relevance(search.run, search.set.data, best)};
  const double lead = clear_lead(teaching, search.set);
  const bool flattered = &teaching.committee != &teaching.best && is_flattered(teaching.best, search.set);
  const bool climbs = plan.may_climb && (lead > 0 || flattered);
  const ScoredCommittee& teacher = lead < -kWorstLag && !climbs ? teaching.best : teaching.committee;
  // Unless the rows show that the teacher is better, it cannot overrule the evidence.
  searched.excess = climbs ? lead : -HUGE_VAL;
  const int top = top_rung(teaching, plan, search.set, searched.weights(), climbs);

  Front front;
  search.run.begin(plan.teaching);
  if (top >= search.set.outputs() && !search.run.stopped()) {
    // The groups' terms are fitted from the search's features alone.
    const bool unscreened = climbs && teacher.committee.has_draws() && !found.all.data.groups;
    const int features = std::max(found.all.inputs(), unscreened ? std::min(found.all.all_features, kMostFeatures) : 0);
    const Lesson lesson(found, findings.unscreened, teacher,
                        {rows_to_teach(std::min(top, plan.top), search.set.outputs()), features});
    if (climbs && flattered) searched.excess = lesson.judge(searched.alone.committee).excess;
    const std::vector<double> worth = feature_worth(findings.unscreened, teaching.relevance);
    std::vector<Pupil> starts =
        fresh_pupils(search, std::span(worth).first(features), top, climbs ? plan.paths : 0, plan.activations);
    std::ranges::move(trained_pupils(found, best, top), std::back_inserter(starts));
    std::vector<Pupil> pupils = descend(search, lesson, std::move(starts), {top, plan.paths, plan.steps});
    search.run.begin(plan.measuring);
    front.networks = finish_all(findings, lesson, std::move(pupils));
  }
  if (searched.weights() <= teaching.max_weights.value_or(kMaxNetworkWeights))
    front.networks.push_back(std::move(searched));
  front.networks = undominated(std::move(front.networks));
  const auto near_top = [&](const SizedNetwork& own) { return own.excess <= front.networks.back().excess + kSlack; };
  front.best = static_cast<int>(std::ranges::find_if(front.networks, near_top) - front.networks.begin());
  return front;
}

}  // namespace evinet
