#include "search/race.hpp"

#include <algorithm>
#include <iterator>

#include "base/parallel.hpp"
#include "base/prefetch.hpp"
#include "network/edit.hpp"

namespace evinet {
namespace {

/// Steps after the warm-up before starts are first compared: enough for the precisions to mean something.
constexpr int kStepsToSettle = 7;
/// A start may still gain this many times what it gained in its last budget, and kProspectMargin nats more.
constexpr double kProspectFactor = 3;
constexpr double kProspectMargin = 5;

struct Runner {
  const TrainResult* result = nullptr;  // Of its last whole budget.
  double fitness = kUnfit;
  int steps_left = 0;
  int job = 0;  // Its place in the batch, while it is running.
  bool running = true;
};

/// Takes in the result of one budget. Returns whether the start should go on.
bool carry_on(const Search& search, const RaceRules& rules, Runner& runner, TrainResult& now) {
  if (now.status == TrainStatus::stopped) return false;
  const double before = runner.fitness;
  runner.result = &now;
  runner.fitness = fitness_of(now, search.set, search.scoring);
  if (now.status == TrainStatus::diverged || runner.steps_left <= 0) return false;
  if (wrap_phases(now.network)) {
    now.progress.anchor_step = -1;
    return true;
  }
  const double after = runner.fitness;
  const double prospect = after + search.scoring.unfinished_cost + kProspectFactor * (after - before) + kProspectMargin;
  return now.status == TrainStatus::unfinished && !(before > kUnfit && prospect < rules.bar);
}

void look_ahead(std::span<const TrainResult> results, int index) {
  if (index + 2 * kLookAhead >= results.size()) return;
  prefetch(&results[index + 2 * kLookAhead]);
  const std::vector<double>& weights = results[index + kLookAhead].network.weights;
  prefetch(weights.data(), weights.size());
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
    const auto ahead =
        std::count_if(heat.begin(), heat.end(), [&](const Runner& other) { return other.fitness > runner.fitness; });
    runner.running = runner.running && ahead < places;
  }
}

HeatResult outcome(std::span<const Runner> heat) {
  HeatResult result;
  double sum = 0;
  int count = 0;
  for (const Runner& runner : heat) {
    if (runner.fitness == kUnfit) continue;
    sum += runner.fitness;
    ++count;
    if (runner.fitness > result.fitness) result = {runner.result, runner.fitness};
  }
  if (count > 0) result.mean_fitness = sum / count;
  return result;
}

/// Moves the jobs of the running starts to the front, and returns them.
std::span<TrainJob> close_ranks(std::span<TrainJob> jobs, std::span<Runner> runners) {
  int kept = 0;
  for (Runner& runner : runners) {
    if (!runner.running) continue;
    if (runner.job != kept) std::swap(jobs[kept], jobs[runner.job]);
    runner.job = kept++;
  }
  return jobs.first(kept);
}

}  // namespace

void Standings::clear() {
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

Standings race_in_place(const Search& search, std::span<TrainJob> jobs, std::span<const int> starts,
                        const RaceRules& rules) {
  const int threads = search.run.threads();
  Standings standings{std::vector<HeatResult>(starts.size() - 1)};
  std::vector<Runner> runners(jobs.size());
  int budget = search.training.schedule.warm_up + std::max(kStepsToSettle, search.training.schedule.update_every + 1);
  for (int round = 1; !jobs.empty() && !search.run.stopped(); ++round, budget *= round > 2 ? 2 : 1) {
    parallel_for_small(static_cast<int>(runners.size()), threads, [&](int index) {
      Runner& runner = runners[index];
      if (round == 1) runner = {.steps_left = jobs[index].budget, .job = index};
      if (!runner.running) return;
      if (runner.job + 2 * kLookAhead < jobs.size()) prefetch(&jobs[runner.job + 2 * kLookAhead].budget, 0);
      TrainJob& job = jobs[runner.job];
      if (runner.result != nullptr) {
        job.network = runner.result->network;
        job.progress = runner.result->progress;
      }
      job.budget = std::min(budget, runner.steps_left);
      runner.steps_left -= job.budget;
    });

    std::vector<TrainResult>& results =
        standings.batches.emplace_back(search.run.train(jobs, {.retraining = rules.retraining || round > 1}));
    if (rules.score_stopped && search.run.stopped()) score_stopped(search, jobs, results);

    parallel_for_small(static_cast<int>(standings.heats.size()), threads, [&](int index) {
      const auto heat = std::span(runners).subspan(starts[index], starts[index + 1] - starts[index]);
      for (Runner& runner : heat) {
        if (!runner.running) continue;
        look_ahead(results, runner.job);
        runner.running = carry_on(search, rules, runner, results[runner.job]);
      }
      if (rules.drop_losers) keep_leaders(heat, std::max(1, static_cast<int>(heat.size()) >> round));
      standings.heats[index] = outcome(heat);
    });
    jobs = close_ranks(jobs, runners);
  }
  return standings;
}

std::vector<SharedCandidate> race(const Search& search, std::vector<Heat> heats, const RaceRules& rules) {
  std::vector<TrainJob> jobs;
  std::vector<int> starts = {0};
  for (Heat& heat : heats) {
    std::ranges::move(heat, std::back_inserter(jobs));
    starts.push_back(static_cast<int>(jobs.size()));
  }
  const Standings standings = race_in_place(search, jobs, starts, rules);
  std::vector<SharedCandidate> winners(heats.size());
  for (int heat = 0; heat < heats.size(); ++heat) {
    const TrainResult* best = standings.heats[heat].best;
    if (best != nullptr) winners[heat] = std::make_shared<const Candidate>(score(*best, search.set, search.scoring));
  }
  return winners;
}

std::vector<SharedCandidate> train_each(const Search& search, std::vector<TrainJob> jobs, const RaceRules& rules) {
  std::vector<Heat> heats(jobs.size());
  for (int i = 0; i < jobs.size(); ++i) heats[i].push_back(std::move(jobs[i]));
  return race(search, std::move(heats), rules);
}

}  // namespace evinet
