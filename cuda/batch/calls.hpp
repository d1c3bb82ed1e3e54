#pragma once
#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "batch/route.hpp"
#include "runtime/fleet.hpp"

// The calls of the seam.
namespace evinet::gpu {

[[nodiscard]] std::vector<TrainResult> train(Fleet& fleet, std::span<const TrainJob> jobs, const Control& control,
                                             const Variant& variant);
[[nodiscard]] std::vector<Evaluation> evaluate(Fleet& fleet, std::span<const EvaluateJob> jobs, const Control& control,
                                               const Variant& variant);
[[nodiscard]] std::vector<UnitResult> optimise_units(Fleet& fleet, std::span<const UnitJob> jobs,
                                                     const Control& control);
[[nodiscard]] std::vector<KernelResult> factorise(Fleet& fleet, std::span<const KernelJob> jobs,
                                                  const Control& control);
[[nodiscard]] std::vector<SampleResult> sample(Fleet& fleet, std::span<const SampleJob> jobs, const Control& control);

}  // namespace evinet::gpu
