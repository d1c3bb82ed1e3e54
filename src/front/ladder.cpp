#include "front/ladder.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "network/edit.hpp"
#include "run/starts.hpp"
#include "search/removals.hpp"

namespace evinet {
namespace {

// Tuned on the front.
constexpr int kFewestLessonRows = 500;
constexpr double kRowsForAWeight = 35;
/// Above the top rung pupils only need to find their shape. They get this share of its rows, and each size is this
/// share of the last.
constexpr double kHighRows = 0.4;
constexpr double kHighStride = 0.6;
/// For each row, on the curvature by which weights make up for a removed one. Long moves leave the linear model's
/// reach.
constexpr double kPruningRidge = 3e-4;
/// Rungs' worth of steps for an untrained network. Under fixed precisions it settles in half as many.
constexpr int kFirstRungs = 6;
/// A linear model's loss is convex, so it needs few steps and no damping.
constexpr int kLinearSteps = 3;
constexpr double kLinearDamping = 1e-6;

/// Those that cannot be pruned are dropped.
void prune_all(Run& run, const TrainingSet& rows, std::vector<Pupil>& pupils, int size) {
  std::vector<Pupil*> large;
  std::vector<Network> stiffened;
  stiffened.reserve(pupils.size());
  std::vector<EvaluateJob> looks;
  for (Pupil& pupil : pupils) {
    if (pupil.weights() <= size) continue;
    Network& own = stiffened.emplace_back(large.emplace_back(&pupil)->network);
    for (Precision& precision : own.precisions) precision.alpha += kPruningRidge * own.beta * rows.rows();
    looks.push_back({pupil.view_of(rows.first(rows.rows() / 2)), &own, {.posterior = true}});
  }
  const std::vector<Evaluation> seen = run.evaluate(looks, false);
  parallel_for(static_cast<int>(large.size()), run.threads(), [&](int index, int) {
    if (!seen[index].finite) return;
    large[index]->network = pruned_to(large[index]->network, seen[index].posterior, size);
    large[index]->drop_unused_inputs();
  });
  std::erase_if(pupils, [&](const Pupil& pupil) { return pupil.weights() > size; });
}

TrainJob lesson_job(const Search& search, const TrainingSet& rows, const Pupil& pupil, int steps) {
  TrainJob job = warm_job(search, pupil.network);
  job.data = pupil.view_of(rows);
  job.schedule.warm_up = 2;
  job.schedule.update_every += job.schedule.update_every / 2;
  job.progress.damping = pupil.damping;
  job.budget = steps;
  if (!pupil.network.topology.has_hidden_layer()) {
    // A teacher's classes are never separable, so here precisions do not run away.
    for (Precision& precision : job.network.precisions) precision.fixed = false;
    job.progress.damping = kLinearDamping;
    job.budget = kLinearSteps;
  }
  if (pupil.untrained) job.budget *= kFirstRungs / (search.set.family().learns_prior ? 1 : 2);
  return job;
}

/// Those that fail are dropped.
void teach(const Search& search, const TrainingSet& rows, std::vector<Pupil>& pupils, int steps) {
  std::vector<TrainJob> jobs;
  jobs.reserve(pupils.size());
  for (const Pupil& pupil : pupils) jobs.push_back(lesson_job(search, rows, pupil, steps));
  std::vector<Pupil> taught;
  for (int index = 0; TrainResult & result : search.run.train(jobs, {.retraining = true})) {
    Pupil& pupil = pupils[index++];
    if (result.status == TrainStatus::diverged || result.status == TrainStatus::stopped) continue;
    wrap_phases(result.network);
    taught.push_back({std::move(result.network), std::move(pupil.features), result.progress.damping});
  }
  pupils = std::move(taught);
}

/// Sets their errors, and puts the least first.
void examine(Run& run, const TrainingSet& exam, std::vector<Pupil>& pupils) {
  std::vector<EvaluateJob> looks;
  looks.reserve(pupils.size());
  for (const Pupil& pupil : pupils) {
    looks.push_back(
        {.data = pupil.view_of(exam), .network = &pupil.network, .wanted = {.gradient = true}, .allow_float = true});
  }
  for (auto pupil = pupils.begin(); const Evaluation& seen : run.evaluate(looks)) {
    pupil->error = seen.finite ? standardised_error(seen.data_error, exam, pupil->network.topology) : HUGE_VAL;
    ++pupil;
  }
  std::ranges::stable_sort(pupils, {}, &Pupil::error);
}

/// The linear model goes on in any case, for the smallest sizes. With `must_lead`, none that trails it does.
void keep_leaders(std::vector<Pupil>& ranked, int paths, bool must_lead) {
  std::vector<Pupil> kept;
  bool linear = false;
  for (Pupil& own : ranked) {
    const bool goes_on =
        own.network.topology.has_hidden_layer() ? paths-- > 0 && !(linear && must_lead) : !std::exchange(linear, true);
    if (goes_on) kept.push_back(std::move(own));
  }
  ranked = std::move(kept);
}

}  // namespace

int rows_to_teach(int weights, int outputs) {
  return kFewestLessonRows + static_cast<int>(kRowsForAWeight * weights / std::cbrt(outputs));
}

std::vector<Pupil> descend(const Search& search, const Lesson& lesson, std::vector<Pupil> starts,
                           const Ladder& ladder) {
  const int outputs = search.set.outputs();
  const int top = ladder.top;
  const auto next = [&](int size) {
    return size > top ? std::max(top, static_cast<int>(kHighStride * size)) : rung_below(size);
  };
  std::ranges::stable_sort(starts, {}, &Pupil::weights);
  std::vector<Pupil> active;
  std::vector<Pupil> best;
  for (int size = std::max(top, starts.back().weights()); size >= outputs && !search.run.stopped(); size = next(size)) {
    const int high_rows = std::max(kFewestLessonRows, static_cast<int>(kHighRows * lesson.study().rows()));
    const TrainingSet rows = lesson.study().first(size > top ? high_rows : rows_to_teach(size, outputs));
    prune_all(search.run, rows, active, size);
    for (; !starts.empty() && starts.back().weights() > next(size); starts.pop_back())
      active.push_back(std::move(starts.back()));
    teach(search, rows, active, ladder.steps);
    examine(search.run, lesson.exam(), active);
    if (size <= top && !active.empty()) best.push_back(active.front());
    keep_leaders(active, ladder.paths, size >= top);
  }
  return best;
}

}  // namespace evinet
