#pragma once
#include <algorithm>
#include <cmath>
#include <span>

#include "table/limits.hpp"

namespace evinet {

/// Of the values that are not NaN.
struct ColumnMoments {
  int count = 0;
  double minimum = 0;
  double maximum = 0;
  double mean = 0;
  /// The standard deviation once the mean stands in for each NaN; 1 if the values do not vary.
  double scale = 1;
  bool varies = false;
};

[[nodiscard]] inline ColumnMoments moments_of(std::span<const double> values) {
  ColumnMoments moments;
  double origin = 0;  // Sums are taken from the first value, so a large offset costs no digits.
  double sum = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    if (moments.count++ == 0) origin = moments.minimum = moments.maximum = value;
    moments.minimum = std::min(moments.minimum, value);
    moments.maximum = std::max(moments.maximum, value);
    sum += value - origin;
  }
  if (moments.count == 0) return moments;
  moments.mean = origin + sum / moments.count;
  moments.varies = moments.maximum - moments.minimum > 1 / kMaxMagnitude;
  double squares = 0;
  for (const double value : values) squares += std::isnan(value) ? 0 : (value - moments.mean) * (value - moments.mean);
  if (moments.varies) moments.scale = std::sqrt(squares / static_cast<double>(values.size()));
  return moments;
}

}  // namespace evinet
