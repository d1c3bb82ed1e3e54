// The formulas of rules/likelihood.hpp on a tile.
#if defined(EVINET_CPU_LIKELIHOOD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EVINET_CPU_LIKELIHOOD_INL
#undef EVINET_CPU_LIKELIHOOD_INL
#else
#define EVINET_CPU_LIKELIHOOD_INL
#endif

#include <hwy/contrib/math/math-inl.h>

#include "backend/cpu/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace evinet::cpu::HWY_NAMESPACE {

template <class T>
class TileLikelihood {
 public:
  /// By output: the expected targets. Set by error().
  Rows<T> means;

  /// The tile's share of E_D. Sets `seeds`, by output, to the error's slopes.
  HWY_NOINLINE double error(const Tile<T>& tile, Rows<T> seeds) {
    const Rows<T> y = tile.values.from(tile.first_output());
    const int count = tile.outputs();
    const int length = tile.length;
    const Likelihood kind = tile.likelihood();
    means = kind == Likelihood::gaussian ? y : Rows<T>{memory_.reserve((count + 1) * kStride<T>)};
    if (kind == Likelihood::softmax) normalise(y, count, length);

    auto sum = splat<T>(0);
    for (int k = 0; k < count; ++k) {
      const T* outputs = y[k];
      const T* targets = tile.data.targets[k];
      const T* weights = tile.data.noise_weights[k];
      T* expected = means[k];
      T* slopes = seeds[k];
      switch (kind) {
        case Likelihood::gaussian:
          for (int i = 0; i < length; i += kLanes<T>) {
            const auto residual = load(outputs + i) - load(targets + i);
            const auto slope = load(weights + i) * residual;
            sum += slope * residual;
            store<T>(slope, slopes + i);
          }
          break;
        case Likelihood::bernoulli:
          for (int i = 0; i < length; i += kLanes<T>) {
            const auto [normaliser, mean] = vector_softplus<T>(load(outputs + i));
            sum += load(weights + i) * hn::NegMulAdd(load(targets + i), load(outputs + i), normaliser);
            store<T>(mean, expected + i);
            store<T>(load(weights + i) * (mean - load(targets + i)), slopes + i);
          }
          break;
        case Likelihood::softmax:
          for (int i = 0; i < length; i += kLanes<T>) {
            sum += load(weights + i) * load(targets + i) * (load(means[count] + i) - load(outputs + i));
            store<T>(load(weights + i) * (load(expected + i) - load(targets + i)), slopes + i);
          }
      }
    }
    return total<T>(sum) * (kind == Likelihood::gaussian ? 0.5 : 1.0);
  }

  /// Sets `seeds` to row c of RowLikelihood::curvature_root. Needs error().
  HWY_NOINLINE void curvature_root(const Tile<T>& tile, int c, Rows<T> seeds) const {
    const Likelihood kind = tile.likelihood();
    const int length = tile.length;
    const T* weights = tile.data.noise_weights[c];
    const T* expected = means[c];
    T* roots = seeds[c];
    if (kind == Likelihood::gaussian && !tile.data.view().noise_weights) {
      std::copy_n(weights, length, roots);
    } else {
      for (int i = 0; i < length; i += kLanes<T>) {
        const auto mean = load(expected + i);
        auto scale = load(weights + i);
        if (kind != Likelihood::gaussian) scale *= kind == Likelihood::softmax ? mean : mean * (splat<T>(1) - mean);
        store<T>(hn::Sqrt(scale), roots + i);
      }
    }
    // The row of output c goes last, since the others are made from it.
    for (int step = 1; step <= tile.outputs(); ++step) {
      const int k = (c + step) % tile.outputs();
      const T* others = means[k];
      T* row = seeds[k];
      if (kind != Likelihood::softmax && k != c) std::fill_n(row, length, T(0));
      for (int i = 0; kind == Likelihood::softmax && i < length; i += kLanes<T>) {
        store<T>(load(roots + i) * (splat<T>(k == c ? 1 : 0) - load(others + i)), row + i);
      }
    }
  }

 private:
  /// Sets the probabilities, and the logarithm of their normaliser in the row after them.
  HWY_INLINE void normalise(Rows<T> y, int count, int length) const {
    const Rows<T> out = means;
    for (int i = 0; i < length; i += kLanes<T>) {
      const auto [top, sum] = vector_softmax<T>(y[0] + i, out[0] + i, count, kStride<T>);
      store<T>(top + hn::Log(Tag<T>(), sum), out[count] + i);
    }
  }

  Scratch<T> memory_;
};

}  // namespace evinet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
