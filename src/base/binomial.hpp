#pragma once
#include <cmath>

namespace evinet {

/// The logarithm of the number of ways to choose.
[[nodiscard]] inline double log_binomial(int all, int chosen) {
  double sum = 0;
  for (int k = 0; k < chosen; ++k) sum += std::log((all - k) / (k + 1.0));
  return sum;
}

}  // namespace evinet
