#pragma once
#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "runtime/fleet.hpp"

// The three calls of the seam. With `float_algebra`, J^T J is summed and solved in float wherever the rules allow.
namespace evinet::gpu {

[[nodiscard]] std::vector<TrainResult> train(Fleet& fleet, std::span<const TrainJob> jobs, const Control& control,
                                             bool float_algebra);
[[nodiscard]] std::vector<Evaluation> evaluate(Fleet& fleet, std::span<const EvaluateJob> jobs, const Control& control,
                                               bool float_algebra);
[[nodiscard]] std::vector<UnitResult> optimise_units(Fleet& fleet, std::span<const UnitJob> jobs,
                                                     const Control& control);

}  // namespace evinet::gpu
