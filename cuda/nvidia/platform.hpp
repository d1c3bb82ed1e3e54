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

/// Says that this thread has made `count` multiply-adds of J^T J, on numbers of `bytes` each.
__device__ inline void note_products(int /*count*/, std::size_t /*bytes*/) {}

__device__ inline char* shared_memory() {
  extern __shared__ double2 evinet_shared_memory[];
  return reinterpret_cast<char*>(evinet_shared_memory);
}

__device__ inline float reciprocal_root(float value) { return rsqrtf(value); }
__device__ inline double reciprocal_root(double value) { return rsqrt(value); }

/// A pointer read from a job could be to shared memory, as far as nvcc knows. It would then keep loads through it in
/// order with every store there, and wait for the answer of an atomic.
__device__ inline void assume_global(const void* pointer) { __builtin_assume(__isGlobal(pointer)); }

/// *entry += value, in global memory that no other thread touches until the next barrier.
__device__ inline void add_without_waiting(double* entry, double value) {
  assume_global(entry);
  atomicAdd(entry, value);
}

/// S += A B for a 16 by 4 matrix A and a 4 by 8 matrix B, by all lanes of a warp together. Lane 4 q + p gives A(q, p),
/// A(q + 8, p) and B(p, q), and holds S(q, 2 p), S(q, 2 p + 1), S(q + 8, 2 p) and S(q + 8, 2 p + 1). Before compute
/// capability 8.0 it does nothing, which the back end's self-test finds.
__device__ inline void add_tensor_product([[maybe_unused]] double (&sums)[4], [[maybe_unused]] double upper,
                                          [[maybe_unused]] double lower, [[maybe_unused]] double right) {
#if __CUDA_ARCH__ >= 900
  asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
               : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
               : "d"(upper), "d"(lower), "d"(right));
#elif __CUDA_ARCH__ >= 800
  const auto add_half = [right](double& even, double& odd, double left) {
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(even), "+d"(odd)
                 : "d"(left), "d"(right));
  };
  add_half(sums[0], sums[1], upper);
  add_half(sums[2], sums[3], lower);
#endif
}

template <class... Parameters, class... Arguments>
void launch_kernel(void (*kernel)(Parameters...), dim3 grid, int threads, std::size_t shared_bytes, cudaStream_t stream,
                   const Arguments&... arguments) {
  kernel<<<grid, threads, shared_bytes, stream>>>(arguments...);
  check(cudaGetLastError(), "a kernel launch");
}

#endif

}  // namespace evinet::gpu
