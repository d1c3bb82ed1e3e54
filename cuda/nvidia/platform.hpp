#pragma once
#include <cuda_runtime.h>

#include <cstddef>

#include "rules/portable.hpp"
#include "runtime/status.hpp"

// The few things that only nvcc can compile, or that a test wants to watch. Tests put their own header of this name on
// the include path, and so run the same kernels on the CPU.
namespace evinet::gpu {

/// Memory is cut into arrays by hand. These say which bytes now belong to no array, and which to one.
EVINET_HOST_DEVICE inline void mark_unused(void* /*start*/, std::size_t /*bytes*/) {}
EVINET_HOST_DEVICE inline void mark_used(void* /*start*/, std::size_t /*bytes*/) {}

#ifdef __CUDACC__

__device__ inline char* shared_memory() {
  extern __shared__ double2 evinet_shared_memory[];
  return reinterpret_cast<char*>(evinet_shared_memory);
}

template <class... Parameters, class... Arguments>
void launch_kernel(void (*kernel)(Parameters...), dim3 grid, int threads, std::size_t shared_bytes, cudaStream_t stream,
                   const Arguments&... arguments) {
  kernel<<<grid, threads, shared_bytes, stream>>>(arguments...);
  check(cudaGetLastError(), "a kernel launch");
}

/// A Thrust execution policy that runs on `stream`.
template <class Policy>
auto on_stream(Policy policy, cudaStream_t stream) {
  return policy.on(stream);
}

#endif

}  // namespace evinet::gpu
