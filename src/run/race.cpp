#include "run/race.hpp"

#include <algorithm>
#include <optional>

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
  TrainJob job;                       // Its budget is the steps that are left.
  std::optional<TrainResult> result;  // Of its last whole budget.
  double fitness = kUnfit;
  bool running = true;
};

/// Takes in the result of one budget. Returns whether the start should go on.
bool carry_on(const Search& search, const RaceRules& rules, Start& start, TrainResult result) {
  if (result.status == TrainStatus::stopped) return false;
  const double before = start.fitness;
  TrainResult& now = start.result.emplace(std::move(result));
  start.fitness = fitness_of(now, search.set, search.scoring);
  if (now.status == TrainStatus::diverged || start.job.budget <= 0) return false;
  if (wrap_phases(now.network)) {
    now.progress.anchor_step = -1;
    return true;
  }
  const double after = start.fitness;
  const double prospect = after + search.scoring.unfinished_cost + kProspectFactor * (after - before) + kProspectMargin;
  return now.status == TrainStatus::unfinished && !(before > kUnfit && prospect < rules.bar);
}

/// The start's job for this many more steps at most.
TrainJob next_job(Start& start, int budget) {
  TrainJob job = start.job;
  if (start.result) {
    job.network = start.result->network;
    job.progress = start.result->progress;
  }
  job.budget = std::min(budget, job.budget);
  start.job.budget -= job.budget;
  return job;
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

}  // namespace

std::vector<SharedCandidate> race(const Search& search, std::vector<Restarts> groups, const RaceRules& rules) {
  std::vector<std::vector<Start>> starts(groups.size());
  for (int group = 0; group < groups.size(); ++group) {
    for (TrainJob& job : groups[group]) starts[group].push_back({std::move(job)});
  }
  int budget = search.training.schedule.warm_up + std::max(kStepsToSettle, search.training.schedule.update_every + 1);
  for (int round = 1; !search.run.stopped(); ++round, budget *= round > 2 ? 2 : 1) {
    std::vector<TrainJob> jobs;
    for (std::vector<Start>& group : starts) {
      for (Start& start : group) {
        if (start.running) jobs.push_back(next_job(start, budget));
      }
    }
    if (jobs.empty()) break;
    std::vector<TrainResult> results = search.run.train(jobs, {.retraining = rules.retraining || round > 1});
    if (rules.score_stopped && search.run.stopped()) score_stopped(search, jobs, results);
    for (auto result = results.begin(); std::vector<Start> & group : starts) {
      for (Start& start : group) start.running = start.running && carry_on(search, rules, start, std::move(*result++));
      if (rules.drop_losers) keep_leaders(group, std::max(1, static_cast<int>(group.size()) >> round));
    }
  }
  std::vector<SharedCandidate> winners(groups.size());
  for (int group = 0; group < groups.size(); ++group) {
    const auto best = std::ranges::max_element(starts[group], {}, &Start::fitness);
    if (best == starts[group].end() || best->fitness == kUnfit) continue;
    winners[group] = std::make_shared<const Candidate>(score(std::move(*best->result), search.set, search.scoring));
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
