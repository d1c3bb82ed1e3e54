#pragma once
#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string>

namespace evinet::gpu {

/// The one failure that the back end recovers from, by cutting the batch.
class OutOfDeviceMemory : public std::runtime_error {
 public:
  explicit OutOfDeviceMemory(const std::string& what)
      : std::runtime_error("the GPU has too little free memory for " + what + ". Close other programs that use it.") {}
};

[[noreturn]] inline void fail(const char* call, const std::string& cause) {
  throw std::runtime_error(std::string("the GPU failed in ") + call + ": " + cause + ".");
}

inline void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());  // Clears it, or the check after the next launch would find it again.
  if (status == cudaErrorMemoryAllocation) throw OutOfDeviceMemory(call);
  fail(call, cudaGetErrorString(status));
}

/// Takes the status of a call that frees something. It fails only after an earlier failure, which is already on its way
/// to the caller, or while the process exits.
template <class Status>
void released(Status /*status*/) {}

}  // namespace evinet::gpu
