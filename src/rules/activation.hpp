#pragma once
#include <cmath>
#include <cstdint>
#include <string_view>

#include "rules/portable.hpp"

// The table of activations. A new one needs its name and its formula here, and its form on vectors in
// backend/cpu/activations-inl.hpp. The exports and the report take theirs from `activate`.
namespace evinet {

enum class Activation : std::uint8_t { identity, logistic, tanh, gaussian, sin, cos, softplus };

/// Empty past the last one.
constexpr std::string_view activation_name(Activation activation) {
  switch (activation) {
    case Activation::identity:
      return "identity";
    case Activation::logistic:
      return "logistic";
    case Activation::tanh:
      return "tanh";
    case Activation::gaussian:
      return "gaussian";
    case Activation::sin:
      return "sin";
    case Activation::cos:
      return "cos";
    case Activation::softplus:
      return "softplus";
  }
  return {};
}

constexpr int kActivationCount = [] {
  int count = 0;
  while (!activation_name(static_cast<Activation>(count)).empty()) ++count;
  return count;
}();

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

/// T is a number, or a value in an exported program (export/steps.hpp).
template <class T>
EVINET_HOST_DEVICE inline Activated<T> activate(Activation activation, T z) {  // NOLINT(performance-*)
  using std::cos, std::exp, std::sin, std::tanh;
  switch (activation) {
    case Activation::identity:
      break;
    case Activation::logistic: {
      const T g = logistic(z);
      return {g, g * (1 - g), g * (1 - g) * (1 - 2 * g)};
    }
    case Activation::tanh: {
      const T g = tanh(z);
      return {g, 1 - g * g, -2 * g * (1 - g * g)};
    }
    case Activation::gaussian: {
      const T g = exp(-square(z));
      return {g, -2 * z * g, (4 * z * z - 2) * g};
    }
    case Activation::sin:
      return {sin(z), cos(z), -sin(z)};
    case Activation::cos:
      return {cos(z), -sin(z), -cos(z)};
    case Activation::softplus: {
      const T slope = logistic(z);
      return {softplus(z), slope, slope * (1 - slope)};
    }
  }
  return {z, T(1), T(0)};
}

}  // namespace evinet
