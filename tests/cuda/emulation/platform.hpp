#pragma once
#include <cuda_runtime.h>

#include <cmath>
#include <cstddef>
#include <functional>

#include "rules/portable.hpp"
#include "runtime/status.hpp"

// Stands in for cuda/nvidia/platform.hpp, so that g++ compiles the kernels and runs each block's threads as fibers.
// It sees missing barriers (with ThreadSanitizer), overruns (with AddressSanitizer), reads of memory that nothing
// wrote, and threads that skip a barrier. It cannot see races between blocks, or speed.

// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names.
#undef __launch_bounds__
#define __launch_bounds__(...)
/// A barrier does nothing if the environment variable EVINET_REMOVED_BARRIER names it, as in "block.cuh:62".
void __syncthreads(const char* file = __builtin_FILE(), int line = __builtin_LINE());
// NOLINTEND(bugprone-reserved-identifier)

extern thread_local constinit uint3 threadIdx;
extern thread_local constinit uint3 blockIdx;
extern thread_local constinit uint3 gridDim;

namespace evinet::gpu {

void mark_unused(void* start, std::size_t bytes);
void mark_used(void* start, std::size_t bytes);
char* shared_memory();
void note_products(int count, std::size_t bytes);
void add_tensor_product(double (&sums)[4], double upper, double lower, double right);  // NOLINT(*-avoid-c-arrays)
inline void assume_global(const void* /*pointer*/) {}
inline void add_without_waiting(double* entry, double value) { *entry += value; }

template <class T>
T reciprocal_root(T value) {
  return 1 / std::sqrt(value);
}

/// Runs `thread` for every thread of every block, and returns what the real launch would leave as the last error.
cudaError_t run_grid(const void* kernel, dim3 grid, int threads, std::size_t shared_bytes, cudaStream_t stream,
                     const std::function<void()>& thread);

template <class... Parameters, class... Arguments>
void launch_kernel(void (*kernel)(Parameters...), dim3 grid, int threads, std::size_t shared_bytes, cudaStream_t stream,
                   const Arguments&... arguments) {
  check(run_grid(reinterpret_cast<const void*>(kernel), grid, threads, shared_bytes, stream,
                 [&] { kernel(arguments...); }),
        "a kernel launch");
}

}  // namespace evinet::gpu
