#pragma once
#include <optional>
#include <span>

#include "backend/backend.hpp"

namespace evinet {

/// The sinusoid sin(frequency x + phase) along one input.
struct Wave {
  int input = 0;
  double frequency = 0;
  double phase = 0;
};

/// The strongest wave of two cycles or more in `residuals` along any input, if it is stronger than noise would give.
/// Gradient descent cannot find such a wave from a random start.
[[nodiscard]] std::optional<Wave> strongest_wave(const DataView& data, std::span<const double> residuals);

}  // namespace evinet
