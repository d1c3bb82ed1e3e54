#pragma once

// The headers in rules/ state each formula once, for every back end. g++ and nvcc both compile them, so they use
// plain structs and pointers, and neither Eigen nor fmt. Equation numbers are those of Matteucci and Spadoni.

#ifdef __CUDACC__
#define EVINET_HOST_DEVICE __host__ __device__
#else
#define EVINET_HOST_DEVICE
#endif

// On a GPU an array stays in registers only if every loop over it is unrolled. Other loops nvcc unrolls of its own
// accord, until the registers run out.
#ifdef __CUDA_ARCH__
#define EVINET_UNROLL _Pragma("unroll")
#define EVINET_UNROLL_BY_4 _Pragma("unroll 4")
#define EVINET_NO_UNROLL _Pragma("unroll 1")
#else
#define EVINET_UNROLL
#define EVINET_UNROLL_BY_4
#define EVINET_NO_UNROLL
#endif

namespace evinet {

constexpr double kPi = 3.14159265358979323846;

template <class T>
EVINET_HOST_DEVICE constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

template <class T>
EVINET_HOST_DEVICE constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
EVINET_HOST_DEVICE constexpr T clamped(T value, T low, T high) {
  return smaller(larger(value, low), high);
}

template <class T>
EVINET_HOST_DEVICE constexpr T square(T value) {
  return value * value;
}

}  // namespace evinet
