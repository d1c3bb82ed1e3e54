#include "search/grow/periodogram.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace evinet {
namespace {

// Tuned on hard inputs.
constexpr int kStepsPerCycle = 4;
constexpr int kFewestCycles = 2;
/// Rows times frequencies, over all inputs.
constexpr double kMostWaveWork = 1e6;
/// How far, in nats, a peak must stand above the highest that noise is expected to give.
constexpr double kPeakMargin = 3;

}  // namespace

std::optional<Wave> strongest_wave(const DataView& data, std::span<const double> residuals) {
  const int rows = data.rows;
  const int inputs = data.inputs->cols;
  double squares = 0;
  for (const double residual : residuals) squares += square(residual);

  Wave best;
  double best_power = 0;
  int tried = 0;
  std::vector<double> real(rows), imaginary(rows), turn_cos(rows), turn_sin(rows);
  for (int input = 0; input < inputs; ++input) {
    const auto x = data.inputs->column(input).first(rows);
    std::vector<double> sorted(x.begin(), x.end());
    std::sort(sorted.begin(), sorted.end());
    const double step = 2 * kPi / ((sorted.back() - sorted.front()) * kStepsPerCycle);
    const auto distinct = static_cast<double>(std::unique(sorted.begin(), sorted.end()) - sorted.begin());
    // At least three distinct values to a cycle.
    const auto steps = static_cast<int>(std::min(kStepsPerCycle * distinct / 3, kMostWaveWork / rows / inputs));
    if (steps < 2 * kFewestCycles * kStepsPerCycle) continue;

    for (int row = 0; row < rows; ++row) {
      real[row] = residuals[row];
      imaginary[row] = 0;
      turn_cos[row] = std::cos(step * x[row]);
      turn_sin[row] = std::sin(step * x[row]);
    }
    for (int k = 1; k <= steps; ++k, ++tried) {
      double with_cos = 0;
      double with_sin = 0;
      for (int row = 0; row < rows; ++row) {
        const double turned = real[row] * turn_cos[row] - imaginary[row] * turn_sin[row];
        with_sin += imaginary[row] = real[row] * turn_sin[row] + imaginary[row] * turn_cos[row];
        with_cos += real[row] = turned;
      }
      const double power = (square(with_cos) + square(with_sin)) / squares;
      if (k < kFewestCycles * kStepsPerCycle || !(power > best_power)) continue;
      best_power = power;
      best = {input, k * step, std::atan2(with_cos, with_sin)};
    }
  }
  // Under noise each independent frequency's power is exponential, with mean 1.
  if (tried == 0 || best_power < std::log(1.0 * tried / kStepsPerCycle) + kPeakMargin) return std::nullopt;
  return best;
}

}  // namespace evinet
