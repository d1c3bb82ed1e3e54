#pragma once
#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <vector>

// The GPUs that the emulated CUDA runtime, cuBLAS and cuSOLVER show. Those stand-ins are compiled against NVIDIA's own
// headers, and refuse what its documentation forbids: a pointer outside the current GPU's memory, another GPU's stream
// or handle, a leading dimension or a workspace that is too small, more shared memory than the generation has, pinned
// memory that changes while it is being sent.
namespace evinet::emulation {

enum class TensorCores : std::uint8_t { sound, absent, shuffled };

/// Multiply-adds of J^T J in the Gram kernel.
struct Products {
  std::int64_t in_float = 0;
  std::int64_t in_double = 0;
  std::int64_t on_tensor_cores = 0;

  [[nodiscard]] std::int64_t total() const { return in_float + in_double + on_tensor_cores; }
};

/// What a GPU has been asked to do.
struct Counts {
  long launches = 0;
  long most_blocks = 0;  ///< In one launch.
  long synchronisations = 0;
  long pageable_copies = 0;
  long library_calls = 0;
  long memory_queries = 0;
  long allocations = 0;
  long refused_allocations = 0;
  long threads = 0;  ///< Of the host, that have made it current.
  std::size_t peak_allocated = 0;
  Products products;
};

struct Gpu {
  std::size_t memory = std::size_t{4} << 30U;
  std::size_t taken_unseen = 0;  ///< Reported as free, but another program gets it first.
  int capability = 90;
  int multiprocessors = 4;
  bool prohibited = false;
  bool shuffles_tensor_products = false;  ///< As if the plug-in had their layout wrong.

  std::size_t allocated = 0;
  std::map<const void*, int> shared_bytes_of_kernels;  ///< As far as they have opted in.
  Counts counts;
};

struct Machine {
  std::vector<Gpu> gpus = {Gpu{}};
  cudaError_t start_status = cudaSuccess;
  long calls = 0;          ///< Launches and library calls so far, those that free something apart.
  long failing_call = -1;  ///< The call with this number fails.
  /// Kernels and copies do nothing, so that the host's part of a call can be timed alone.
  bool idle = std::getenv("EVINET_IDLE_GPU") != nullptr;
};

/// Read or change it only while no back end is running.
[[nodiscard]] Machine& machine();

/// Counts a call, and says whether it may go ahead: it is not the failing one, and `stream` is the current GPU's.
[[nodiscard]] bool admit(cudaStream_t stream);
/// The same for a call of cuBLAS or cuSOLVER that does arithmetic.
[[nodiscard]] bool admit_algebra(cudaStream_t stream);
[[nodiscard]] bool in_device_memory(const void* start, std::size_t bytes);

}  // namespace evinet::emulation
