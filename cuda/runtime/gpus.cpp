#include "runtime/gpus.hpp"

#include <string>

#include "evinet/error.hpp"
#include "runtime/status.hpp"

namespace evinet::gpu {
namespace {

constexpr int kOldestCapability = 75;

int count_gpus() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) return count;
  static_cast<void>(cudaGetLastError());
  if (status == cudaErrorNoDevice) {
    throw InputError("the NVIDIA driver shows no GPU. Check nvidia-smi and CUDA_VISIBLE_DEVICES.");
  }
  if (status == cudaErrorInsufficientDriver) {
    throw InputError("the NVIDIA driver is too old for CUDA " + std::to_string(CUDART_VERSION / 1000) +
                     ", which built the plug-in. Update the driver, or build Evinet with an older toolkit.");
  }
  throw InputError(std::string("CUDA did not start (") + cudaGetErrorString(status) + "). Check nvidia-smi.");
}

GpuStatus describe_gpu(int device) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "cudaGetDeviceProperties");
  const int capability = 10 * properties.major + properties.minor;
  const double float_lanes = capability <= 80 ? 64 : 128;
  const double hertz = 1e3 * attribute(device, cudaDevAttrClockRate);
  const int multiprocessors = attribute(device, cudaDevAttrMultiProcessorCount);
  GpuStatus gpu{.number = device,
                .name = properties.name,
                .capability = std::to_string(properties.major) + "." + std::to_string(properties.minor),
                .memory_bytes = properties.totalGlobalMem,
                .peak_float_flops = 2 * float_lanes * multiprocessors * hertz,
                .multiprocessors = multiprocessors,
                .slow_in_double = slow_in_double(device)};
  if (capability < kOldestCapability) {
    gpu.why_unusable = "its compute capability is " + gpu.capability + ", and Evinet needs 7.5 or later.";
  } else if (attribute(device, cudaDevAttrComputeMode) == cudaComputeModeProhibited) {
    gpu.why_unusable = "its compute mode is Prohibited. An administrator can change that with nvidia-smi.";
  }
  return gpu;
}

}  // namespace

int attribute(int device, cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device), "cudaDeviceGetAttribute");
  return value;
}

std::vector<GpuStatus> list_gpus() {
  std::vector<GpuStatus> gpus(count_gpus());
  for (int device = 0; device < gpus.size(); ++device) {
    try {
      gpus[device] = describe_gpu(device);
    } catch (const std::runtime_error& error) {
      gpus[device] = {.number = device, .name = "unknown", .why_unusable = error.what()};
    }
  }
  return gpus;
}

}  // namespace evinet::gpu
