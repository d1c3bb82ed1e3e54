#pragma once
#include <cstdint>
#include <type_traits>

#include "rules/evidence.hpp"
#include "rules/line_search.hpp"
#include "rules/schedule.hpp"
#include "rules/topology.hpp"

// A job as kernels read it. Every pointer here is to device memory.
namespace evinet::gpu {

/// A matrix of data in both precisions, since converting is slow on most GPUs. Stored column after column.
struct DeviceMatrix {
  const float* floats = nullptr;
  const double* doubles = nullptr;
  std::int64_t rows = 0;

  /// With null data if there is no matrix.
  template <class T>
  [[nodiscard]] EVINET_HOST_DEVICE Strided<const T> row(int index) const {
    const T* first = nullptr;
    if constexpr (std::is_same_v<T, float>) {
      first = floats;
    } else {
      first = doubles;
    }
    return {first != nullptr ? first + index : nullptr, rows};
  }
};

struct DeviceData {
  DeviceMatrix inputs;
  DeviceMatrix targets;
  DeviceMatrix noise_weights;
  int rows = 0;
  Likelihood likelihood = Likelihood::gaussian;
};

/// A topology with its offsets worked out.
struct Wiring {
  Topology topology;
  // NOLINTBEGIN(*-avoid-c-arrays): std::array is not usable in device code.
  std::int16_t first_unit[kMaxLayers] = {};
  std::int16_t matrix_start[kMaxLayers][kMaxLayers] = {};  ///< [from][to]; a layer's biases are at [to][to].
  // NOLINTEND(*-avoid-c-arrays)
};

/// A weight that is not held. Gradients and curvatures have an entry for each link, so held weights cost no algebra.
struct alignas(8) Link {
  std::int16_t weight;  ///< Its place in the flat layout.
  std::int16_t from;    ///< A unit. For a bias it is one past the last, where passes keep a constant 1.
  std::int16_t to;      ///< A unit, counted from the first that is not an input.
  Group group;
};

/// The sizes that decide a block's working memory.
struct Shape {
  int weights = 0;
  int units = 0;
  int computed_units = 0;  ///< Those that are not inputs.
};

enum class Arithmetic : std::uint8_t { none, single, precise };

enum class Phase : std::uint8_t {
  step,    ///< Waits for a line search or a damped trial.
  update,  ///< Waits for the evidence, to re-estimate the precisions.
  finish,  ///< Waits for the evidence at its final weights.
  done,
};

/// Where a job stands in the loop of src/backend/host/trainer.cpp. Jobs of a batch need not be at the same place.
struct Course {
  TrainProgress progress;
  double step_length = kFirstStepLength;
  int trial = 0;
  Phase phase = Phase::finish;
  TrainStatus status = TrainStatus::unfinished;
  bool conjugate = false;                     ///< Whether the last gradient and direction count.
  Arithmetic linearised = Arithmetic::none;   ///< Of the Gauss-Newton curvature, if it is that of the current weights.
  Arithmetic required = Arithmetic::precise;  ///< Of the next use of it.
};

struct Job {
  Wiring wiring;
  Shape shape;
  DeviceData data;
  Schedule schedule;
  bool updates = false;  ///< Whether the schedule re-estimates anything.
  int end_step = 0;
  double target_values = 0;
  int link_count = 0;
  int group_count = 0;

  const Link* links = nullptr;
  double* weights = nullptr;
  Precision* precisions = nullptr;
  // An entry for each link:
  double* gradient = nullptr;  ///< Of E_D.
  double* old_gradient = nullptr;
  double* direction = nullptr;
  double* shares = nullptr;
  double* curvature = nullptr;  ///< C, padded with zeros to the batch's size.

  double beta = 1;
  double data_error = 0;  ///< From the last gradient pass.
  Evidence evidence;
  Course course;

  [[nodiscard]] EVINET_HOST_DEVICE double alpha(int link) const { return precisions[links[link].group].alpha; }
  [[nodiscard]] EVINET_HOST_DEVICE double& weight(int link) const { return weights[links[link].weight]; }
  [[nodiscard]] EVINET_HOST_DEVICE double ridge(int link) const { return alpha(link) / beta; }
  /// Of F = S / beta; see rules/damping.hpp.
  [[nodiscard]] EVINET_HOST_DEVICE double objective_gradient(int link) const {
    return gradient[link] + ridge(link) * weight(link);
  }
};

EVINET_HOST_DEVICE inline void begin_step(const Job& job, Course& course) {
  course.trial = 0;
  if (course.progress.steps >= job.end_step) {
    course.phase = Phase::finish;
  } else {
    course.phase = job.updates && update_due(job.schedule, course.progress) ? Phase::update : Phase::step;
  }
}

EVINET_HOST_DEVICE inline void end_course(Course& course, TrainStatus status) {
  course.phase = Phase::done;
  course.status = status;
}

/// `value` is F after the step.
EVINET_HOST_DEVICE inline void end_step(const Job& job, Course& course, double value) {
  if (!std::isfinite(value)) return end_course(course, TrainStatus::diverged);
  const bool converged = !job.updates && settled(job.schedule, course.progress, job.beta * value);
  ++course.progress.steps;
  begin_step(job, course);
  if (converged) {
    course.phase = Phase::finish;
    course.status = TrainStatus::converged;
  }
}

}  // namespace evinet::gpu
