#pragma once
#include <utility>

#include "backend/host/laplace.hpp"

namespace evinet::host {

[[nodiscard]] inline Course begin_course(const TrainJob& job) {
  return {.progress = job.progress,
          .end_step = job.progress.steps + job.budget,
          .updates = updates_precisions(job.network, job.schedule, job.data.likelihood)};
}

/// `evidence` is the last that was found. A course that is not done was stopped.
[[nodiscard]] inline TrainResult result_of(const Course& course, Network network, const Evidence& evidence) {
  const TrainStatus status = course.phase == Phase::done ? course.status : TrainStatus::stopped;
  const bool assessed = status == TrainStatus::converged || status == TrainStatus::unfinished;
  return {std::move(network), course.progress, assessed ? evidence : Evidence{}, status};
}

}  // namespace evinet::host
