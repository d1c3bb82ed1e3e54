#pragma once
#include <hwy/targets.h>

#include <cstdlib>
#include <stdexcept>
#include <string>

namespace evinet::bench {

/// Holds the kernels to the instruction set that EVINET_BENCH_SIMD names, such as AVX2, if it is set.
inline void limit_simd() {
  const char* name = std::getenv("EVINET_BENCH_SIMD");  // NOLINT(concurrency-mt-unsafe): no thread has started.
  if (name == nullptr) return;
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    // Better sets have lower bits.
    if (hwy::TargetName(target) == std::string(name)) return hwy::DisableTargets(target - 1);
  }
  throw std::runtime_error(std::string(name) + " is no instruction set of this processor.");
}

}  // namespace evinet::bench
