#pragma once
#include <cmath>
#include <cstdint>

#include "rules/portable.hpp"

namespace evinet {

enum class Activation : std::uint8_t { identity, logistic, tanh, gaussian, sin, cos, softplus };
constexpr int kActivationCount = 7;

/// An activation g and its first two derivatives at one point.
template <class T>
struct Activated {
  T value;
  T slope;
  T bend;
};

template <class T>
EVINET_HOST_DEVICE inline T logistic(T z) {
  return T(1) / (T(1) + std::exp(-z));
}

/// ln(1 + exp(z)), without overflow.
template <class T>
EVINET_HOST_DEVICE inline T softplus(T z) {
  return larger(z, T(0)) + std::log1p(std::exp(-std::fabs(z)));
}

template <class T>
EVINET_HOST_DEVICE inline Activated<T> activate(Activation activation, T z) {
  switch (activation) {
    case Activation::identity:
      break;
    case Activation::logistic: {
      const T g = logistic(z);
      return {g, g * (1 - g), g * (1 - g) * (1 - 2 * g)};
    }
    case Activation::tanh: {
      const T g = std::tanh(z);
      return {g, 1 - g * g, -2 * g * (1 - g * g)};
    }
    case Activation::gaussian: {
      const T g = std::exp(-z * z);
      return {g, -2 * z * g, (4 * z * z - 2) * g};
    }
    case Activation::sin:
      return {std::sin(z), std::cos(z), -std::sin(z)};
    case Activation::cos:
      return {std::cos(z), -std::sin(z), -std::cos(z)};
    case Activation::softplus: {
      const T slope = logistic(z);
      return {softplus(z), slope, slope * (1 - slope)};
    }
  }
  return {z, T(1), T(0)};
}

}  // namespace evinet
