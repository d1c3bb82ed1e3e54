#pragma once
#include <cmath>
#include <cstdint>

#include "rules/likelihood.hpp"
#include "rules/portable.hpp"

// The covariance of an infinitely wide network's outputs at two rows x and z. Every kernel has one form:
//
//   k(x, z) = prod_f (1 - share_f + share_f profile(u_f)),   u_f = sum over f's features j of rate_j (x_j - z_j)^2.
//
// So k(x, x) = 1. One factor over all features is a radial kernel plus a constant. One factor for each input is a sum
// of main effects and interactions, and the smaller its shares, the more additive. No factor at all is a constant.
namespace evinet {

enum class Profile : std::uint8_t {
  gaussian,  ///< exp(-u / 2)
  matern,    ///< Of order 5/2: (1 + r + r^2 / 3) exp(-r), with r = sqrt(5 u)
};

struct Profiled {
  double value;
  double slope;  ///< By u.
};

EVINET_HOST_DEVICE inline Profiled profile_at(Profile profile, double u) {
  const double r = profile == Profile::gaussian ? u / 2 : std::sqrt(5 * u);
  const double decay = std::exp(-r);
  if (profile == Profile::gaussian) return {decay, -decay / 2};
  return {(1 + r + r * r / 3) * decay, -5.0 / 6 * (1 + r) * decay};
}

/// An input is a run of features whose rates are fitted together, such as a category's levels. The factors take equal
/// runs of the inputs.
struct KernelView {
  Profile profile = Profile::gaussian;
  int inputs = 0;
  int factors = 0;
  const int* ends = nullptr;       ///< For each input, one past its last feature.
  const double* rates = nullptr;   ///< For each feature: its inverse squared length.
  const double* shares = nullptr;  ///< For each factor.

  [[nodiscard]] EVINET_HOST_DEVICE int first_feature(int input) const { return input > 0 ? ends[input - 1] : 0; }
  [[nodiscard]] EVINET_HOST_DEVICE int first_input(int factor) const { return factor * (inputs / factors); }

  /// The parameters are the logarithm of each input's rates, the logit of each share, and then these two logarithms.
  [[nodiscard]] EVINET_HOST_DEVICE int noise_parameter() const { return inputs + factors; }
  [[nodiscard]] EVINET_HOST_DEVICE int group_parameter() const { return noise_parameter() + 1; }
  [[nodiscard]] EVINET_HOST_DEVICE int parameters() const { return noise_parameter() + 2; }
};

constexpr int kNoParameter = -1;

/// k(x, z), or its derivative `by` a rate's or a share's parameter.
EVINET_HOST_DEVICE inline double kernel_at(const KernelView& kernel, Strided<const double> x, Strided<const double> z,
                                           int by = kNoParameter) {
  double product = 1;
  for (int factor = 0; factor < kernel.factors; ++factor) {
    const int first = kernel.first_input(factor);
    const int end = kernel.first_input(factor + 1);
    double u = 0;
    double u_by_rate = 0;
    for (int input = first; input < end; ++input) {
      EVINET_NO_UNROLL
      for (int j = kernel.first_feature(input); j < kernel.ends[input]; ++j) {
        const double term = kernel.rates[j] * square(x[j] - z[j]);
        u += term;
        if (input == by) u_by_rate += term;
      }
    }
    const double share = kernel.shares[factor];
    const Profiled profiled = profile_at(kernel.profile, u);
    if (first <= by && by < end) {
      product *= share * profiled.slope * u_by_rate;
    } else if (by == kernel.inputs + factor) {
      product *= share * (1 - share) * (profiled.value - 1);
    } else {
      product *= 1 - share + share * profiled.value;
    }
  }
  return product;
}

/// Added to the diagonal, so that exact data and copied rows can be factorised in double.
// Tuned on surrogates.
constexpr double kJitter = 1e-12;

/// The covariance of the targets of some rows, in units of the kernel's variance:
///
///   C_ij = k(x_i, x_j) + group_variance [i and j are of one group] + (noise / precision_i + jitter) [i = j].
struct KernelSystem {
  KernelView kernel;
  double noise = 0;
  double group_variance = 0;
  const double* features = nullptr;  ///< Column after column, `pitch` apart.
  std::int64_t pitch = 0;
  const double* precisions = nullptr;  ///< Null: all 1.
  const int* groups = nullptr;         ///< Null: none.

  [[nodiscard]] EVINET_HOST_DEVICE double noise_at(int i) const {
    return precisions != nullptr ? noise / precisions[i] : noise;
  }
  [[nodiscard]] EVINET_HOST_DEVICE double shared_by(int i, int j) const {
    return groups != nullptr && groups[i] == groups[j] ? group_variance : 0;
  }

  /// C_ij, or its derivative `by` a parameter.
  [[nodiscard]] EVINET_HOST_DEVICE double at(int i, int j, int by = kNoParameter) const {
    if (by == kernel.noise_parameter()) return i == j ? noise_at(i) : 0;
    if (by == kernel.group_parameter()) return shared_by(i, j);
    const double smooth = kernel_at(kernel, {features + i, pitch}, {features + j, pitch}, by);
    return by != kNoParameter ? smooth : smooth + shared_by(i, j) + (i == j ? noise_at(i) + kJitter : 0);
  }
};

}  // namespace evinet
