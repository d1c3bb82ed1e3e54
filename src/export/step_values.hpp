#pragma once
#include <cmath>
#include <limits>
#include <vector>

#include "export/steps.hpp"

namespace evinet {

/// A number of the model as an export in floats holds it. A guard against zero stays above zero.
[[nodiscard]] inline float narrowed(double value) {
  constexpr float kLeast = std::numeric_limits<float>::min();
  return static_cast<float>(value != 0 && std::fabs(value) < kLeast ? std::copysign(kLeast, value) : value);
}

namespace steps {

/// Computes a value from the `known` inputs as the exported C would, with Real, a float or a double, for its numbers.
template <class Real>
[[nodiscard]] std::vector<Real> computed(const Value& value, Known<std::vector<Real>>& known);

}  // namespace steps
}  // namespace evinet
