#pragma once
#include <algorithm>
#include <chrono>
#include <cmath>

namespace evinet::bench {

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The least of a few timings, which is the one that other programs disturbed least.
template <class Work>
double best_seconds(int repeats, const Work& work) {
  double best = HUGE_VAL;
  for (int repeat = 0; repeat < repeats; ++repeat) best = std::min(best, seconds_of(work));
  return best;
}

}  // namespace evinet::bench
