#pragma once
#include "backend/host/kernels.hpp"

namespace evinet::host {

[[nodiscard]] SampleResult sample(Kernels& kernels, const SampleJob& job, const Control& control);

}  // namespace evinet::host
