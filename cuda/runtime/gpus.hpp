#pragma once
#include <cuda_runtime_api.h>

#include <vector>

#include "backend/select.hpp"

namespace evinet::gpu {

/// See CudaPlugin::gpus. It starts none of them.
[[nodiscard]] std::vector<GpuStatus> list_gpus();

[[nodiscard]] int attribute(int device, cudaDeviceAttr which);

/// Data-centre GPUs run double at half the speed of float, and the others at 1/32 or 1/64.
[[nodiscard]] inline bool slow_in_double(int device) {
  return attribute(device, cudaDevAttrSingleToDoublePrecisionPerfRatio) > 4;
}

}  // namespace evinet::gpu
