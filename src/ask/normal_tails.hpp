#pragma once
#include <algorithm>
#include <cmath>
#include <numbers>

#include "rules/portable.hpp"

// A standard normal Z far into its tail, where the plain formulas underflow and a search would find no slope.
namespace evinet {

struct NormalTail {
  double log_chance;  ///< That Z < z.
  double depth;       ///< The mean of z - Z if it is.
};

[[nodiscard]] inline double normal_log_density(double z) { return -(z * z + std::log(2 * kPi)) / 2; }

[[nodiscard]] inline NormalTail normal_tail(double z) {
  z = clamped(z, -1e9, 1e9);
  if (z > -6) {
    const double chance = std::erfc(-z / std::numbers::sqrt2) / 2;
    return {std::log(chance), z + std::exp(normal_log_density(z)) / chance};
  }
  // Laplace's continued fraction.
  double depth = 0;
  for (int term = 12; term > 0; --term) depth = term / (depth - z);
  return {normal_log_density(z) - std::log(depth - z), depth};
}

/// ln P(low < Z < high).
[[nodiscard]] inline double normal_log_between(double low, double high) {
  if (std::isinf(low) && std::isinf(high) && low < high) return 0;
  const bool mirrored = low + high > 0;
  const double near = normal_tail(mirrored ? -low : high).log_chance;
  const double far = normal_tail(mirrored ? -high : low).log_chance;
  return near + std::log(std::max(-std::expm1(far - near), 1e-300));
}

/// ln E max(reach - |Z - centre|, 0).
[[nodiscard]] inline double normal_log_tent(double centre, double reach) {
  const double away = std::fabs(centre);
  if (reach * (1 + away) < 0.05) return 2 * std::log(std::max(reach, 1e-150)) + normal_log_density(away);
  const auto ramp = [](double z) {
    const NormalTail tail = normal_tail(z);
    return tail.log_chance + std::log(tail.depth);
  };
  const double top = ramp(reach - away);
  return top + std::log(std::max(1 - 2 * std::exp(ramp(-away) - top) + std::exp(ramp(-reach - away) - top), 1e-300));
}

}  // namespace evinet
