#include <algorithm>

#include "backend/host/laplace.hpp"
#include "backend/host/trainer.hpp"
#include "batch/calls.hpp"
#include "batch/stages.hpp"

namespace evinet::gpu {
namespace {

/// Rows times weights times steps in one launch of conjugate gradient: a few hundredths of a second for a block.
constexpr double kConjugateWork = 1e7;

/// Trains a bucket in rounds. In a round each job gets whichever it lacks of a curvature and the evidence, and then one
/// damped trial or some line searches. So a job whose trial was rejected holds no other up, and each library call
/// serves all the jobs that need it.
class Rounds {
 public:
  Rounds(Site site, std::span<const BatchJob> jobs, const Control& control, bool float_algebra)
      : control_(control),
        float_algebra_(float_algebra),
        damped_(jobs.front().schedule.optimizer == Optimizer::levenberg_marquardt),
        curvature_(jobs.front().schedule.curvature),
        batch_(site, jobs, {.curvature = true, .jacobian = damped_ || !curvature_.exact, .hessian = curvature_.exact},
               float_algebra ? Arithmetic::single : Arithmetic::precise) {}

  [[nodiscard]] const Batch& batch() const { return batch_; }

  void run() {
    try {
      while (!control_.stopped() && round()) {
        if (float_algebra_) with(Need::anything, [&](const Launch& launch) { review_curvature(launch, true); });
      }
    } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): jobs that are not done are reported as stopped.
    }
  }

 private:
  /// Calls `stage(launch)` on the jobs that have `need`, and says whether there were any.
  template <class Stage>
  bool with(Need need, Stage stage) {
    const Launch launch = batch_.choose(need);
    if (launch.chosen.count > 0) stage(launch);
    return launch.chosen.count > 0;
  }

  /// Says whether any job took a step. If none did, all are done.
  bool round() {
    // The Hessian takes the place of the Gauss-Newton curvature, so that comes after it.
    if (curvature_.exact) assess_jobs();
    if (damped_ || !curvature_.exact) linearise_jobs();
    if (!curvature_.exact) assess_jobs();
    return damped_ ? try_damped_steps() : search_lines();
  }

  void linearise_jobs() {
    if (float_algebra_) linearise_in<float>(Need::float_curvature);
    linearise_in<double>(Need::double_curvature);  // Among them, those that have just proved too stiff for float.
  }

  template <class T>
  void linearise_in(Need need) {
    with(need, [&](const Launch& launch) {
      linearise<T>(batch_, launch, control_);
      review_curvature(launch, float_algebra_);
    });
  }

  void assess_jobs() {
    with(Need::evidence, [&](const Launch& launch) {
      if (curvature_.exact) sum_hessian(batch_, launch, control_);
      assess(batch_, launch, curvature_.eigenvalue_floor > 0);
    });
  }

  bool try_damped_steps() {
    const bool any_in_float = float_algebra_ && with(Need::float_trial, [&](const Launch& launch) {
                                try_damped_step<float>(batch_, launch);
                              });
    return with(Need::double_trial, [&](const Launch& launch) { try_damped_step<double>(batch_, launch); }) ||
           any_in_float;
  }

  bool search_lines() {
    const double work = static_cast<double>(batch_.tiles()) * kThreads * batch_.largest().weights;
    const int steps = static_cast<int>(std::clamp(kConjugateWork / work, 1.0, 50.0));
    return with(Need::step, [&](const Launch& launch) { take_conjugate_steps(launch, steps); });
  }

  const Control& control_;
  bool float_algebra_;
  bool damped_;
  Curvature curvature_;
  Batch batch_;
};

/// `results` hold the starting networks.
void train_piece(Site site, std::span<const int> piece, std::span<const TrainJob> jobs, const Control& control,
                 bool float_algebra, std::span<TrainResult> results) {
  std::vector<BatchJob> batch_jobs;
  for (const int index : piece) {
    const TrainJob& job = jobs[index];
    batch_jobs.push_back({&results[index].network, &job.data, job.schedule, job.progress, job.budget});
  }
  Rounds rounds(site, batch_jobs, control, float_algebra);
  rounds.run();

  const std::vector<Job> trained = rounds.batch().download_jobs();
  std::vector<Network> networks;
  for (const int index : piece) networks.push_back(results[index].network);
  rounds.batch().download_networks(networks);
  for (int slot = 0; slot < piece.size(); ++slot) {
    const Course& course = trained[slot].course;
    const TrainStatus status = course.phase == Phase::done ? course.status : TrainStatus::stopped;
    const bool assessed = status == TrainStatus::converged || status == TrainStatus::unfinished;
    networks[slot].beta = trained[slot].beta;
    results[piece[slot]] = {std::move(networks[slot]), course.progress, assessed ? trained[slot].evidence : Evidence{},
                            status};
  }
}

}  // namespace

std::vector<TrainResult> train(Fleet& fleet, std::span<const TrainJob> jobs, const Control& control,
                               bool float_algebra) {
  const auto report = [&](std::size_t count) {
    if (control.finished && count > 0) control.finished(static_cast<int>(count));
  };
  std::vector<TrainResult> results(jobs.size());
  std::vector<Ticket> tickets;
  for (int index = 0; index < jobs.size(); ++index) {
    const TrainJob& job = jobs[index];
    if (!host::all_sane(job.network.weights)) {
      results[index] = {.network = job.network, .progress = job.progress, .status = TrainStatus::diverged};
      continue;
    }
    const Schedule& schedule = job.schedule;
    const std::uint64_t key = bucket_key(job.network, job.data,
                                         {schedule.optimizer == Optimizer::levenberg_marquardt,
                                          schedule.curvature.exact, schedule.curvature.eigenvalue_floor > 0});
    tickets.push_back({index, key, &job.data});
  }
  report(jobs.size() - tickets.size());
  fleet.run(tickets, [&](Site site, std::span<const int> piece) {
    // Each lane draws its own starting weights while the others train, so that the GPU does not wait for them all.
    for (const int index : piece) {
      results[index] = {.network = host::starting_network(jobs[index]), .progress = jobs[index].progress};
    }
    if (!control.stopped()) train_piece(site, piece, jobs, control, float_algebra, results);
    report(piece.size());
  });
  return results;
}

}  // namespace evinet::gpu
