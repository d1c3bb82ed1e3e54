#include "run/race.hpp"

#include <algorithm>
#include <iterator>

#include "base/parallel.hpp"
#include "base/prefetch.hpp"
#include "network/edit.hpp"
#include "run/starts.hpp"

namespace evinet {
namespace {

// Tuned on regression.
/// Steps after the warm-up before starts are first compared: enough for the precisions to mean something.
constexpr int kStepsToSettle = 7;
/// A start may still gain this many times what it gained in its last budget, and kProspectMargin nats more.
constexpr double kProspectFactor = 3;
constexpr double kProspectMargin = 5;

struct Start {
  const TrainResult* result = nullptr;  // Of its last whole budget.
  double fitness = kUnfit;
  int steps_left = 0;
  int job = 0;  // Its place in the batch, while it is running.
  bool running = true;
};

/// Takes in the result of one budget. Returns whether the start should go on.
bool carry_on(const Search& search, const RaceRules& rules, Start& start, TrainResult& now) {
  if (now.status == TrainStatus::stopped) return false;
  const double before = start.fitness;
  start.result = &now;
  start.fitness = fitness_of(now, search.set, search.scoring);
  if (now.status == TrainStatus::diverged || start.steps_left <= 0) return false;
  if (wrap_phases(now.network)) {
    now.progress.anchor_step = -1;
    return true;
  }
  const double after = start.fitness;
  const double prospect = after + search.scoring.unfinished_cost + kProspectFactor * (after - before) + kProspectMargin;
  return now.status == TrainStatus::unfinished && !(before > kUnfit && prospect < rules.bar);
}

void look_ahead(std::span<const TrainResult> results, int index) {
  if (index + 2 * kLookAhead >= results.size()) return;
  prefetch(&results[index + 2 * kLookAhead]);
  const std::vector<double>& weights = results[index + kLookAhead].network.weights;
  prefetch(weights.data(), weights.size());
}

/// Gives the starts that the run stopped in mid-budget their evidence, so that their steps are not lost, if that is
/// quick.
void score_stopped(const Search& search, std::span<const TrainJob> jobs, std::vector<TrainResult>& results) {
  std::vector<TrainJob> stopped;
  std::vector<int> places;
  for (int i = 0; i < jobs.size(); ++i) {
    if (results[i].status != TrainStatus::stopped || results[i].progress.steps == jobs[i].progress.steps) continue;
    if (jobs[i].data.rows * variance_work(jobs[i].network.topology) > kMostUnbrokenWork) continue;
    stopped.push_back({.data = jobs[i].data,
                       .network = results[i].network,
                       .schedule = jobs[i].schedule,
                       .progress = results[i].progress});
    places.push_back(i);
  }
  std::vector<TrainResult> scored = search.run.train(stopped, {.essential = true, .retraining = true});
  for (int k = 0; k < places.size(); ++k) results[places[k]] = std::move(scored[k]);
}

/// Stops the starts outside the better `places` of a group.
void keep_leaders(std::span<Start> group, int places) {
  for (Start& start : group) {
    const auto ahead =
        std::count_if(group.begin(), group.end(), [&](const Start& other) { return other.fitness > start.fitness; });
    start.running = start.running && ahead < places;
  }
}

BestStart best_of(std::span<const Start> group) {
  BestStart result;
  double sum = 0;
  int count = 0;
  for (const Start& start : group) {
    if (start.fitness == kUnfit) continue;
    sum += start.fitness;
    ++count;
    if (start.fitness > result.fitness) result = {start.result, start.fitness};
  }
  if (count > 0) result.mean_fitness = sum / count;
  return result;
}

/// Moves the jobs of the running starts to the front, and returns them.
std::span<TrainJob> close_ranks(std::span<TrainJob> jobs, std::span<Start> starts) {
  int kept = 0;
  for (Start& start : starts) {
    if (!start.running) continue;
    if (start.job != kept) std::swap(jobs[kept], jobs[start.job]);
    start.job = kept++;
  }
  return jobs.first(kept);
}

}  // namespace

void RaceResults::clear() {
  for (std::vector<TrainResult>& batch : batches) {
    for (int index = 0; index + 2 * kLookAhead < batch.size(); ++index) {
      // The allocator reads what lies at both ends of a block.
      const Network& soon = batch[index + 2 * kLookAhead].network;
      prefetch(soon.weights.data());
      prefetch(soon.weights.data() + soon.weights.size(), 0);
      prefetch(soon.precisions.data());
      const Network freed = std::move(batch[index].network);
    }
  }
  *this = {};
}

RaceResults race_in_place(const Search& search, std::span<TrainJob> jobs, std::span<const int> firsts,
                          const RaceRules& rules) {
  const int threads = search.run.threads();
  RaceResults outcome{std::vector<BestStart>(firsts.size() - 1)};
  std::vector<Start> starts(jobs.size());
  int budget = search.training.schedule.warm_up + std::max(kStepsToSettle, search.training.schedule.update_every + 1);
  for (int round = 1; !jobs.empty() && !search.run.stopped(); ++round, budget *= round > 2 ? 2 : 1) {
    parallel_for_small(static_cast<int>(starts.size()), threads, [&](int index) {
      Start& start = starts[index];
      if (round == 1) start = {.steps_left = jobs[index].budget, .job = index};
      if (!start.running) return;
      if (start.job + 2 * kLookAhead < jobs.size()) prefetch(&jobs[start.job + 2 * kLookAhead].budget, 0);
      TrainJob& job = jobs[start.job];
      if (start.result != nullptr) {
        job.network = start.result->network;
        job.progress = start.result->progress;
      }
      job.budget = std::min(budget, start.steps_left);
      start.steps_left -= job.budget;
    });

    std::vector<TrainResult>& results =
        outcome.batches.emplace_back(search.run.train(jobs, {.retraining = rules.retraining || round > 1}));
    if (rules.score_stopped && search.run.stopped()) score_stopped(search, jobs, results);

    parallel_for_small(static_cast<int>(outcome.groups.size()), threads, [&](int index) {
      const auto group = std::span(starts).subspan(firsts[index], firsts[index + 1] - firsts[index]);
      for (Start& start : group) {
        if (!start.running) continue;
        look_ahead(results, start.job);
        start.running = carry_on(search, rules, start, results[start.job]);
      }
      if (rules.drop_losers) keep_leaders(group, std::max(1, static_cast<int>(group.size()) >> round));
      outcome.groups[index] = best_of(group);
    });
    jobs = close_ranks(jobs, starts);
  }
  return outcome;
}

std::vector<SharedCandidate> race(const Search& search, std::vector<Restarts> groups, const RaceRules& rules) {
  std::vector<TrainJob> jobs;
  std::vector<int> firsts = {0};
  for (Restarts& group : groups) {
    std::ranges::move(group, std::back_inserter(jobs));
    firsts.push_back(static_cast<int>(jobs.size()));
  }
  const RaceResults outcome = race_in_place(search, jobs, firsts, rules);
  std::vector<SharedCandidate> winners(groups.size());
  for (int group = 0; group < groups.size(); ++group) {
    const TrainResult* best = outcome.groups[group].best;
    if (best != nullptr) winners[group] = std::make_shared<const Candidate>(score(*best, search.set, search.scoring));
  }
  return winners;
}

std::vector<SharedCandidate> train_each(const Search& search, std::vector<TrainJob> jobs, const RaceRules& rules) {
  std::vector<Restarts> groups(jobs.size());
  for (int i = 0; i < jobs.size(); ++i) groups[i].push_back(std::move(jobs[i]));
  return race(search, std::move(groups), rules);
}

Pool trained_on(const Search& search, std::span<const SharedCandidate> candidates, int steps, RaceRules rules) {
  std::vector<TrainJob> jobs;
  for (const SharedCandidate& candidate : candidates)
    jobs.emplace_back(warm_job(search, candidate->network())).budget = steps;
  rules.retraining = true;
  return Pool(train_each(search, std::move(jobs), rules));
}

}  // namespace evinet
