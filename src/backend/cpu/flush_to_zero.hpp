#pragma once
#ifdef __SSE__
#include <pmmintrin.h>
#endif

namespace evinet::cpu {

/// While it lives, this thread rounds subnormal results to zero. Products of saturated units are often that small,
/// and x86 cores can take a hundred times longer over them. Other processors need nothing.
class [[maybe_unused]] FlushToZero {
#ifdef __SSE__
 public:
  FlushToZero() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
  ~FlushToZero() { _mm_setcsr(saved_); }
  FlushToZero(const FlushToZero&) = delete;
  FlushToZero& operator=(const FlushToZero&) = delete;

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace evinet::cpu
