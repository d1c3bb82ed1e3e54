#pragma once
#include <cuda_runtime_api.h>

#include <cstddef>
#include <vector>

// The GPUs that the emulated CUDA runtime, cuBLAS and cuSOLVER show. Those stand-ins are compiled against NVIDIA's own
// headers, and refuse what its documentation forbids: a pointer outside the current GPU's memory, another GPU's stream
// or handle, a leading dimension or a workspace that is too small.
namespace evinet::emulation {

struct Gpu {
  std::size_t memory = std::size_t{1} << 30U;
  std::size_t taken_unseen = 0;  ///< Reported as free, but another program gets it first.
  int major = 9;
  int float_to_double_ratio = 2;
  bool prohibited = false;

  long launches = 0;
  long refused_allocations = 0;
  long float_products = 0;
  std::size_t allocated = 0;
  std::size_t peak_allocated = 0;
};

struct Machine {
  std::vector<Gpu> gpus = {Gpu{}};
  cudaError_t start_status = cudaSuccess;
  long calls = 0;          ///< Launches and library calls so far, those that free something apart.
  long failing_call = -1;  ///< The call with this number fails.
};

/// Read or change it only while no back end is running.
[[nodiscard]] Machine& machine();

/// Counts a call, and says whether it may go ahead: it is not the failing one, and `stream` is the current GPU's.
[[nodiscard]] bool admit(cudaStream_t stream);
[[nodiscard]] bool in_device_memory(const void* start, std::size_t bytes);
void count_float_product();

}  // namespace evinet::emulation
