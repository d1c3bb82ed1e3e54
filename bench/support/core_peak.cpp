#include "support/core_peak.hpp"

#include <algorithm>
#include <chrono>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "support/core_peak.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace evinet::bench::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Twelve independent chains, enough to hide the latency of two pipelines. Returns the operations done.
template <class... Vectors>
HWY_INLINE double run_chains(volatile float& seed, Vectors... chains) {
  constexpr int kRounds = 1'000'000;
  const hn::ScalableTag<float> tag;
  const auto half = hn::Set(tag, seed);
  for (int round = 0; round < kRounds; ++round) ((chains = hn::MulAdd(chains, half, half)), ...);
  seed = (hn::GetLane(chains) + ...) / (2 * sizeof...(chains));
  return 2.0 * kRounds * sizeof...(chains) * static_cast<double>(hn::Lanes(tag));
}

double multiply_and_add() {
  volatile float seed = 0.5;
  const auto start = [&]() HWY_ATTR { return hn::Set(hn::ScalableTag<float>(), seed); };
  return run_chains(seed, start(), start(), start(), start(), start(), start(), start(), start(), start(), start(),
                    start(), start());
}

}  // namespace evinet::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace evinet::bench {

HWY_EXPORT(multiply_and_add);

double core_peak_flops() {
  double best = 0;
  for (int trial = 0; trial < 50; ++trial) {
    const auto start = std::chrono::steady_clock::now();
    const double operations = HWY_DYNAMIC_DISPATCH(multiply_and_add)();
    best = std::max(best, operations / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

}  // namespace evinet::bench
#endif
