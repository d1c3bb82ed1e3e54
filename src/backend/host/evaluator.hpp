#pragma once
#include <memory>
#include <span>

#include "backend/host/kernels.hpp"

namespace evinet::host {

[[nodiscard]] Evaluation evaluate(std::span<const std::unique_ptr<Kernels>> team, const EvaluateJob& job,
                                  const Control& control);

}  // namespace evinet::host
