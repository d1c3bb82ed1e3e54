// The formulas of rules/activation.hpp on vectors. Errors are a few roundings of 1, or of the argument if larger.
#if defined(EVINET_CPU_ACTIVATIONS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EVINET_CPU_ACTIVATIONS_INL
#undef EVINET_CPU_ACTIVATIONS_INL
#else
#define EVINET_CPU_ACTIVATIONS_INL
#endif

#include <array>
#include <limits>
#include <numbers>

#include "backend/cpu/vector-inl.hpp"
#include "rules/activation.hpp"

HWY_BEFORE_NAMESPACE();
namespace evinet::cpu::HWY_NAMESPACE {

/// The coefficients sign^k / (first + step k)! of a Taylor series.
template <int kTerms>
constexpr std::array<double, kTerms> taylor_series(int first, int step, double sign) {
  std::array<double, kTerms> series{};
  double term = 1;
  for (int k = 0, n = 1; k < kTerms; ++k, term *= sign) {
    for (; n <= first + step * k; ++n) term /= n;
    series[k] = term;
  }
  return series;
}

/// The sum of series[k] x^k. Even and odd powers of a long one go in two chains, which halves the wait.
template <class T, std::size_t kTerms>
HWY_INLINE Vector<T> polynomial(const std::array<double, kTerms>& series, Vector<T> x) {
  constexpr int kChains = kTerms > 7 ? 2 : 1;
  const auto power = kChains == 2 ? x * x : x;
  std::array<Vector<T>, kChains> sums;
  for (int k = kTerms - 1; k >= 0; --k) {
    Vector<T>& sum = sums[k % kChains];
    sum = k + kChains >= kTerms ? splat<T>(series[k]) : hn::MulAdd(sum, power, splat<T>(series[k]));
  }
  return kChains == 2 ? hn::MulAdd(sums.back(), x, sums[0]) : sums[0];
}

template <class T>
HWY_INLINE Vector<T> within(double limit, Vector<T> z) {
  return hn::Min(hn::Max(z, splat<T>(-limit)), splat<T>(limit));
}

/// z as a whole number of periods and a rest of at most half a period.
template <class T>
struct Periods {
  static constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;
  using Bits = hn::RebindToUnsigned<Tag<T>>;

  hn::Vec<Bits> count;  ///< Only its low bits are right.
  Vector<T> rest;

  HWY_INLINE Periods(Vector<T> z, double period) {
    // A sum this large has no fraction, so adding rounds the quotient and leaves it in the low bits.
    const auto large = splat<T>(1.5 * static_cast<double>(std::uint64_t{1} << kFractionBits));
    const auto sum = hn::MulAdd(z, splat<T>(1 / period), large);
    count = hn::BitCast(Bits(), sum);
    rest = hn::NegMulAdd(sum - large, splat<T>(period), z);
  }
};

/// exp, with its argument kept where the result is a normal number.
template <class T>
HWY_INLINE Vector<T> bounded_exp(Vector<T> z) {
  static constexpr auto kSeries = taylor_series < sizeof(T) == 4 ? 7 : 13 > (0, 1, 1);
  const Periods<T> doublings(within<T>(sizeof(T) == 4 ? 80 : 700, z), std::numbers::ln2);
  const auto bits = hn::BitCast(typename Periods<T>::Bits(), polynomial<T>(kSeries, doublings.rest));
  return hn::BitCast(Tag<T>(), bits + hn::ShiftLeft<Periods<T>::kFractionBits>(doublings.count));
}

template <class T>
HWY_INLINE Vector<T> vector_tanh(Vector<T> z) {
  if constexpr (sizeof(T) == 4) {
    // The minimax ratio of these degrees on [-9, 9]. Its relative error is 2e-8, and tanh(9) rounds to 1.
    static constexpr std::array kAbove{9.999999795e-1, 1.338102700e-1, 3.495589703e-3, 2.060910662e-5, 1.335469186e-8};
    static constexpr std::array kBelow{1.0, 4.671434259e-1, 2.587698829e-2, 3.285637327e-4, 7.776571441e-7};
    const auto x = within<T>(9, z);
    return x * polynomial<T>(kAbove, x * x) / polynomial<T>(kBelow, x * x);
  } else {
    return splat<T>(1) - splat<T>(2) / (bounded_exp<T>(z + z) + splat<T>(1));
  }
}

template <class T>
HWY_INLINE Vector<T> vector_logistic(Vector<T> z) {
  return splat<T>(1) / (splat<T>(1) + bounded_exp<T>(hn::Neg(z)));
}

/// Turns `count` logits, `stride` apart, into probabilities. Returns the largest logit, and the sum of the exponentials
/// of all less that.
template <class T>
HWY_INLINE std::array<Vector<T>, 2> vector_softmax(const T* logits, T* out, int count, std::ptrdiff_t stride) {
  auto top = load(logits);
  for (int k = 1; k < count; ++k) top = hn::Max(top, load(logits + k * stride));
  auto sum = splat<T>(0);
  for (int k = 0; k < count; ++k) {
    const auto term = bounded_exp<T>(load(logits + k * stride) - top);
    store<T>(term, out + k * stride);
    sum += term;
  }
  const auto scale = splat<T>(1) / sum;
  for (int k = 0; k < count; ++k) store<T>(scale * load(out + k * stride), out + k * stride);
  return {top, sum};
}

/// An activation's value and slope.
template <class T>
struct Sloped {
  Vector<T> value, slope;
};

/// The slope is the logistic function.
template <class T>
HWY_INLINE Sloped<T> vector_softplus(Vector<T> z) {
  // ln(1 + e) = 2 (u + u^3 / 3 + ...), where u = e / (2 + e) is at most a third.
  static constexpr auto kSeries = [] {
    std::array<double, sizeof(T) == 4 ? 7 : 16> series{};
    for (int k = 0; k < series.size(); ++k) series[k] = 2.0 / (2 * k + 1);
    return series;
  }();
  const auto one = splat<T>(1);
  const auto e = bounded_exp<T>(hn::Neg(hn::Abs(z)));
  const auto u = e / (splat<T>(2) + e);
  return {hn::MulAdd(u, polynomial<T>(kSeries, u * u), hn::Max(z, splat<T>(0))),
          hn::IfThenElse(z < splat<T>(0), e, one) / (one + e)};
}

/// The slope is the cosine. An angle too large to have a meaning still gives values within [-1, 1].
template <class T>
HWY_INLINE Sloped<T> vector_sin(Vector<T> z) {
  static constexpr auto kSine = taylor_series < sizeof(T) == 4 ? 6 : 10 > (1, 2, -1);
  static constexpr auto kCosine = taylor_series < sizeof(T) == 4 ? 7 : 11 > (0, 2, -1);
  const Periods<T> half_turns(z, kPi);
  const auto sign = hn::BitCast(Tag<T>(), hn::ShiftLeft<8 * sizeof(T) - 1>(half_turns.count));
  const auto x = within<T>(2, half_turns.rest);
  return {hn::Xor(sign, x * polynomial<T>(kSine, x * x)), hn::Xor(sign, polynomial<T>(kCosine, x * x))};
}

template <Activation kActivation, class T>
HWY_INLINE Sloped<T> activated(Vector<T> z) {
  const auto one = splat<T>(1);
  if constexpr (kActivation == Activation::identity) {
    return {z, one};
  } else if constexpr (kActivation == Activation::logistic) {
    const auto g = vector_logistic<T>(z);
    return {g, hn::NegMulAdd(g, g, g)};
  } else if constexpr (kActivation == Activation::tanh) {
    const auto g = vector_tanh<T>(z);
    return {g, hn::NegMulAdd(g, g, one)};
  } else if constexpr (kActivation == Activation::gaussian) {
    const auto g = bounded_exp<T>(hn::Neg(z) * z);
    return {g, splat<T>(-2) * z * g};
  } else if constexpr (kActivation == Activation::sin) {
    return vector_sin<T>(z);
  } else if constexpr (kActivation == Activation::cos) {
    const auto sine = vector_sin<T>(z);
    return {sine.slope, hn::Neg(sine.value)};
  } else {
    static_assert(kActivation == Activation::softplus, "this activation has no form on vectors");
    return vector_softplus<T>(z);
  }
}

/// Replaces weighted sums by the activation's values, and writes its slopes. `length` is rounded up to two vectors,
/// which go together since each is one long chain of operations.
template <class T, int kIndex = 0>
HWY_NOINLINE void activate_row(Activation activation, int length, T* values, T* slopes) {
  constexpr auto kActivation = static_cast<Activation>(kIndex);
  if constexpr (kIndex + 1 < kActivationCount) {
    if (activation != kActivation) return activate_row<T, kIndex + 1>(activation, length, values, slopes);
  }
  for (int i = 0; i < length; i += 2 * kLanes<T>) {
    const auto low = activated<kActivation, T>(load(values + i));
    const auto high = activated<kActivation, T>(load(values + i + kLanes<T>));
    store<T>(low.value, values + i);
    store<T>(high.value, values + i + kLanes<T>);
    store<T>(low.slope, slopes + i);
    store<T>(high.slope, slopes + i + kLanes<T>);
  }
}

}  // namespace evinet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
