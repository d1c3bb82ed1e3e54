#pragma once
#include <cuda_runtime_api.h>

#include <vector>

#include "backend/select.hpp"

namespace evinet::gpu {

/// See CudaPlugin::gpus. It starts none of them.
[[nodiscard]] std::vector<GpuStatus> list_gpus();

[[nodiscard]] int attribute(int device, cudaDeviceAttr which);

}  // namespace evinet::gpu
