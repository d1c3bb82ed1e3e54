#pragma once
#include <memory>

#include "backend/host/kernels.hpp"

namespace evinet::cpu {

/// The kernels for the best instruction set that this processor has.
[[nodiscard]] std::unique_ptr<host::Kernels> best_kernels();

}  // namespace evinet::cpu
