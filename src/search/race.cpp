#include "search/race.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "network/edit.hpp"

namespace evinet {
namespace {

/// Steps after the warm-up before starts are first compared: enough for the precisions to mean something.
constexpr int kStepsToSettle = 7;
/// A start may still gain this many times what it gained in its last budget, and kProspectMargin nats more.
constexpr double kProspectFactor = 3;
constexpr double kProspectMargin = 5;

struct Runner {
  Candidate result;
  int steps_left = 0;
  bool running = true;
};

/// Takes in the result of one budget. Returns whether the start should go on.
bool carry_on(const Search& search, const RaceRules& rules, Runner& runner, TrainResult trained, int budget) {
  if (trained.status == TrainStatus::stopped) return false;
  runner.steps_left -= budget;
  const double before = runner.result.fitness;
  runner.result = score(std::move(trained), search.set, search.scoring);
  TrainResult& now = runner.result.trained;
  if (now.status == TrainStatus::diverged || runner.steps_left <= 0) return false;
  if (wrap_phases(now.network)) {
    now.progress.anchor_step = -1;
    return true;
  }
  const double after = runner.result.fitness;
  const double prospect = after + search.scoring.unfinished_cost + kProspectFactor * (after - before) + kProspectMargin;
  return now.status == TrainStatus::unfinished && !(before > kUnfit && prospect < rules.bar);
}

/// Gives the starts that the run stopped in mid-budget their evidence, so that their steps are not lost.
void score_stopped(const Search& search, std::span<const TrainJob> jobs, std::vector<TrainResult>& results) {
  std::vector<TrainJob> stopped;
  std::vector<int> places;
  for (int i = 0; i < jobs.size(); ++i) {
    if (results[i].status != TrainStatus::stopped || results[i].progress.steps == jobs[i].progress.steps) continue;
    stopped.push_back({.data = jobs[i].data,
                       .network = results[i].network,
                       .schedule = jobs[i].schedule,
                       .progress = results[i].progress});
    places.push_back(i);
  }
  std::vector<TrainResult> scored = search.run.train(stopped, {.essential = true, .retraining = true});
  for (int k = 0; k < places.size(); ++k) results[places[k]] = std::move(scored[k]);
}

/// Stops the starts outside the better `places` of a heat.
void keep_leaders(std::span<Runner> heat, int places) {
  for (Runner& runner : heat) {
    const auto ahead = std::count_if(heat.begin(), heat.end(),
                                     [&](const Runner& other) { return other.result.fitness > runner.result.fitness; });
    runner.running = runner.running && ahead < places;
  }
}

HeatResult outcome(std::span<Runner> heat) {
  Runner* best = nullptr;
  double sum = 0;
  int count = 0;
  for (Runner& runner : heat) {
    if (!runner.result.fit()) continue;
    sum += runner.result.fitness;
    ++count;
    if (best == nullptr || runner.result.fitness > best->result.fitness) best = &runner;
  }
  if (best == nullptr) return {};
  return {std::make_shared<const Candidate>(std::move(best->result)), sum / count};
}

}  // namespace

std::vector<HeatResult> race(const Search& search, std::vector<Heat> heats, const RaceRules& rules) {
  std::vector<int> starts = {0};  // Of each heat among the runners.
  for (const Heat& heat : heats) starts.push_back(starts.back() + static_cast<int>(heat.size()));
  std::vector<Runner> runners(starts.back());
  const auto runners_of = [&](int heat) { return std::span(runners).subspan(starts[heat], heats[heat].size()); };

  std::vector<TrainJob> jobs;
  std::vector<int> owners;
  jobs.reserve(runners.size());
  for (Heat& heat : heats) {
    for (TrainJob& job : heat) {
      runners[jobs.size()].steps_left = job.budget;
      owners.push_back(static_cast<int>(jobs.size()));
      jobs.push_back(std::move(job));
    }
  }

  int budget = search.training.schedule.warm_up + std::max(kStepsToSettle, search.training.schedule.update_every + 1);
  for (int round = 1; !jobs.empty() && !search.run.stopped(); ++round, budget *= round > 2 ? 2 : 1) {
    for (int i = 0; i < jobs.size(); ++i) jobs[i].budget = std::min(budget, runners[owners[i]].steps_left);
    std::vector<TrainResult> results = search.run.train(jobs, {.retraining = rules.retraining || round > 1});
    if (rules.score_stopped) score_stopped(search, jobs, results);
    parallel_for_small(static_cast<int>(jobs.size()), search.run.threads(), [&](int i) {
      Runner& runner = runners[owners[i]];
      runner.running = carry_on(search, rules, runner, std::move(results[i]), jobs[i].budget);
      jobs[i].network = runner.running ? runner.result.network() : Network{.precisions = {}};
      jobs[i].progress = runner.result.trained.progress;
    });
    for (int heat = 0; rules.drop_losers && heat < heats.size(); ++heat) {
      keep_leaders(runners_of(heat), std::max(1, static_cast<int>(heats[heat].size()) >> round));
    }
    int kept = 0;
    for (int i = 0; i < jobs.size(); ++i) {
      if (!runners[owners[i]].running) continue;
      std::swap(jobs[kept], jobs[i]);
      owners[kept++] = owners[i];
    }
    jobs.resize(kept);
  }

  std::vector<HeatResult> results(heats.size());
  parallel_for_small(static_cast<int>(heats.size()), search.run.threads(),
                     [&](int heat) { results[heat] = outcome(runners_of(heat)); });
  return results;
}

std::vector<SharedCandidate> train_each(const Search& search, std::vector<TrainJob> jobs, const RaceRules& rules) {
  std::vector<Heat> heats(jobs.size());
  for (int i = 0; i < jobs.size(); ++i) heats[i].push_back(std::move(jobs[i]));
  std::vector<SharedCandidate> candidates;
  for (HeatResult& result : race(search, std::move(heats), rules)) candidates.push_back(std::move(result.best));
  return candidates;
}

}  // namespace evinet
