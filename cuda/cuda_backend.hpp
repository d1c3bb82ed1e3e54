#pragma once
#include <memory>

#include "backend/cuda_plugin.hpp"

namespace evinet::gpu {

/// See CudaPlugin::make_backend.
[[nodiscard]] std::unique_ptr<Backend> make_cuda_backend(const CudaSettings& settings);

}  // namespace evinet::gpu
