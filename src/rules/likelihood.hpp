#pragma once
#include <cmath>
#include <cstdint>

#include "rules/activation.hpp"

namespace evinet {

/// gaussian: half the squared error, eq. (16). bernoulli (one logit, targets 0 or 1) and softmax (a logit for each
/// class, one-hot targets): cross-entropy in nats, with beta = 1 and an identity output layer.
enum class Likelihood : std::uint8_t { gaussian, bernoulli, softmax };

/// One row's values over the outputs, `stride` apart.
template <class T>
struct Strided {
  T* data;
  std::int64_t stride = 1;
  EVINET_HOST_DEVICE T& operator[](int index) const { return data[index * stride]; }
};

/// One row of data as a network sees it. Each of `outputs`, `targets` and `weights` is indexed by output. A weight
/// multiplies that output's error; under softmax a row's weights are all equal.
template <class T, class Outputs, class Targets, class Weights>
struct RowLikelihood {
  Likelihood likelihood;
  int count;
  Outputs outputs;
  Targets targets;
  Weights weights;
  T log_normaliser = 0;

  /// Call once, before anything else.
  EVINET_HOST_DEVICE void prepare() {
    if (likelihood != Likelihood::softmax) return;
    T top = outputs[0];
    EVINET_NO_UNROLL
    for (int k = 1; k < count; ++k) top = larger<T>(top, outputs[k]);
    T sum = 0;
    EVINET_NO_UNROLL
    for (int k = 0; k < count; ++k) sum += std::exp(outputs[k] - top);
    log_normaliser = top + std::log(sum);
  }

  /// The expected target: the output itself, or a probability.
  EVINET_HOST_DEVICE T mean(int k) const {
    switch (likelihood) {
      case Likelihood::bernoulli:
        return logistic<T>(outputs[k]);
      case Likelihood::softmax:
        return std::exp(outputs[k] - log_normaliser);
      case Likelihood::gaussian:
        break;
    }
    return outputs[k];
  }

  /// The row's share of E_D.
  EVINET_HOST_DEVICE T error() const {
    T sum = 0;
    EVINET_NO_UNROLL
    for (int k = 0; k < count; ++k) {
      const T y = outputs[k];
      const T t = targets[k];
      switch (likelihood) {
        case Likelihood::gaussian:
          sum += T(weights[k]) * square(y - t) / 2;
          break;
        case Likelihood::bernoulli:
          sum += T(weights[k]) * (softplus(y) - t * y);
          break;
        case Likelihood::softmax:
          sum += T(weights[k]) * (t * (log_normaliser - y));
      }
    }
    return sum;
  }

  /// d error / d outputs[k].
  EVINET_HOST_DEVICE T slope(int k) const { return T(weights[k]) * (mean(k) - T(targets[k])); }

  /// Entry (c, k) of L = d2 error / d outputs2.
  EVINET_HOST_DEVICE T curvature(int c, int k) const {
    const T same = c == k ? 1 : 0;
    return T(weights[c]) * (likelihood == Likelihood::gaussian ? same : mean(c) * (same - mean(k)));
  }

  /// Entry (c, k) of a square root R of that matrix, L = R^T R. Back-propagating row c of R gives a row of a
  /// Jacobian J for which J^T J is the Gauss-Newton curvature.
  EVINET_HOST_DEVICE T curvature_root(int c, int k) const {
    if (likelihood != Likelihood::softmax) return c == k ? root_scale(c) : T(0);
    return root_scale(c) * (T(c == k ? 1 : 0) - mean(k));
  }

  /// Entry c of the r with R^T r = slope, for which J^T r is the gradient. Under softmax that holds because the slopes
  /// sum to zero.
  EVINET_HOST_DEVICE T residual(int c) const { return slope(c) / root_scale(c); }

  /// The size of row c of R. A class that is confidently wrong has a slope but, once rounded, no curvature; the floor
  /// keeps its residual finite, and adds nothing that can be seen to J^T J.
  EVINET_HOST_DEVICE T root_scale(int c) const {
    return std::sqrt(larger(likelihood == Likelihood::softmax ? T(weights[c]) * mean(c) : curvature(c, c), T(1e-30)));
  }
};

template <class T, class Outputs, class Targets, class Weights>
EVINET_HOST_DEVICE inline RowLikelihood<T, Outputs, Targets, Weights> row_likelihood(Likelihood likelihood, int count,
                                                                                     Outputs outputs, Targets targets,
                                                                                     Weights weights) {
  RowLikelihood<T, Outputs, Targets, Weights> row{likelihood, count, outputs, targets, weights};
  row.prepare();
  return row;
}

/// The coefficient of output k in the c-th quantity whose posterior variance is reported. That quantity is output
/// c itself; under softmax it is that logit less the mean logit, since a common shift changes no probability.
EVINET_HOST_DEVICE inline double contrast(Likelihood likelihood, int count, int c, int k) {
  return (c == k ? 1.0 : 0.0) - (likelihood == Likelihood::softmax ? 1.0 / count : 0.0);
}

/// A logit (under softmax, a contrast) shrunk for its posterior variance, after MacKay's approximation of a
/// logistic averaged over a Gaussian. The softmax factor makes two classes agree with the Bernoulli case.
EVINET_HOST_DEVICE inline double moderated_logit(Likelihood likelihood, int count, double logit, double variance) {
  const double factor = likelihood == Likelihood::softmax ? 2.0 * count / (count - 1) : 1.0;
  return logit / std::sqrt(1 + kPi * factor * variance / 8);
}

}  // namespace evinet
