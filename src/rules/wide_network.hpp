#pragma once
#include <cmath>
#include <cstddef>

#include "rules/portable.hpp"

// The wide network that is sampled, and its prior.
//
// Its weights are rows of kWideUnits. Each input owns some rows, its slots, and gives a row of data a place among them.
// The first layer's sums z add up the slots at those places, interpolated where a place has a fraction. So a number
// acts through a broken line, and a category costs no more than a number however many levels it has. The outputs are
// linear in z, in the first layer's units and in the second's.
namespace evinet {

/// In each of the two hidden layers. It is also the size of a GPU's warp.
constexpr int kWideUnits = 32;
/// What the outputs read: z, and the units of each layer.
constexpr int kWideTaps = 3;

/// Row `row` of an array of weights or variables.
template <class T>
EVINET_HOST_DEVICE inline T* wide_row(T* array, int row) {
  return array + std::ptrdiff_t{row} * kWideUnits;
}

/// A unit is a ramp whose corner is rounded between -1 and 1. T is a number, or a value in an exported program.
template <class T>
EVINET_HOST_DEVICE inline T wide_slope(const T& z) {
  return clamped(T(0.5) * z + T(0.5), T(0), T(1));
}
template <class T>
EVINET_HOST_DEVICE inline T wide_unit(const T& z, const T& slope) {
  return slope * (z + T(1) - slope) - T(0.25);
}

/// The rows of the weights, in order: the slots; each layer's biases; those that leave each unit of the first layer;
/// for each tap, those that enter each output; and the outputs' biases, which are packed.
struct WideShape {
  int slots = 0;
  int outputs = 0;

  [[nodiscard]] EVINET_HOST_DEVICE int bias_row(int layer) const { return slots + layer; }
  [[nodiscard]] EVINET_HOST_DEVICE int unit_row(int unit) const { return slots + 2 + unit; }
  [[nodiscard]] EVINET_HOST_DEVICE int tap_row(int tap, int k) const {
    return unit_row(kWideUnits) + tap * outputs + k;
  }
  [[nodiscard]] EVINET_HOST_DEVICE int output_bias(int k) const { return tap_row(kWideTaps, 0) * kWideUnits + k; }
  [[nodiscard]] EVINET_HOST_DEVICE int rows() const { return (output_bias(outputs) + kWideUnits - 1) / kWideUnits; }
  [[nodiscard]] EVINET_HOST_DEVICE int weights() const { return rows() * kWideUnits; }
};

/// The slot at or below a place among `count`, and how far the place lies towards the next. A category's place is
/// whole.
template <class T>
struct Between {
  int slot;
  T fraction;

  EVINET_HOST_DEVICE Between(T place, int count)
      : slot(smaller(static_cast<int>(place), count - 2)), fraction(place - static_cast<T>(slot)) {}
};

constexpr int kNoMiddle = -1;

/// Rows whose weights are standard normal variables times one scale, which has a log-normal prior.
///
/// The block of a number has a `middle`. That row's variables are slopes along WidePrior::line. Each other row's are a
/// step from the slot next to it on the middle's side, with a second scale, so the broken line is a random walk.
struct WideBlock {
  int first = 0;
  int count = 0;
  int middle = kNoMiddle;  ///< Counted from `first`.
  float scale = 1;         ///< The median.
  float log_sd = 0;
  float step_scale = 0;

  // Tuned on hard inputs.
  /// The outermost steps lead far beyond the data, and are this much longer.
  [[nodiscard]] EVINET_HOST_DEVICE float stride(int row) const { return row == 0 || row == count - 1 ? 5 : 1; }
};

// Tuned on tables.
/// The sd of the logarithm of a factor that all inputs share, and that of the factors of one number's steps and of all.
constexpr float kInputsLogSd = 0.5F;
constexpr float kStepsLogSd = 1;

/// A chain moves in variables whose prior is standard normal: one for each weight, two for each block's scales, and two
/// for the shared factors.
struct WidePrior {
  WideShape shape;
  int inputs = 0;   ///< The first blocks are theirs.
  int numbers = 0;  ///< They come before the categories.
  int block_count = 0;
  const WideBlock* blocks = nullptr;
  const float* line = nullptr;  ///< For each slot.

  [[nodiscard]] EVINET_HOST_DEVICE int scale_variable(int block) const { return shape.weights() + 2 * block; }
  [[nodiscard]] EVINET_HOST_DEVICE int variables() const { return scale_variable(block_count + 1); }
};

struct BlockScales {
  float scale, step;

  EVINET_HOST_DEVICE BlockScales(const WidePrior& prior, const float* position, int index) {
    const WideBlock& block = prior.blocks[index];
    const float* own = position + prior.scale_variable(index);
    const float* shared = position + prior.scale_variable(prior.block_count);
    const float factor = std::exp(block.log_sd * own[0] + (index < prior.inputs ? kInputsLogSd * shared[0] : 0));
    scale = block.scale * factor;
    step = block.middle == kNoMiddle ? 0 : block.step_scale * factor * std::exp(kStepsLogSd * (own[1] + shared[1]));
  }
};

}  // namespace evinet
