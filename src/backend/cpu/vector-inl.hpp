// Vectors, aligned storage and the activations. Like each -inl file, it is compiled once for each instruction set.
#if defined(EVINET_CPU_VECTOR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EVINET_CPU_VECTOR_INL
#undef EVINET_CPU_VECTOR_INL
#else
#define EVINET_CPU_VECTOR_INL
#endif

#include <hwy/aligned_allocator.h>
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <new>

#include "rules/activation.hpp"

HWY_BEFORE_NAMESPACE();
namespace evinet::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T>
constexpr int kLanes = static_cast<int>(hn::MaxLanes(Tag<T>()));

template <class T>
HWY_INLINE Vector<T> load(const T* from) {
  return hn::LoadU(Tag<T>(), from);
}
template <class T>
HWY_INLINE void store(Vector<T> vector, T* to) {
  hn::StoreU(vector, Tag<T>(), to);
}
template <class T>
HWY_INLINE Vector<T> splat(double value) {
  return hn::Set(Tag<T>(), static_cast<T>(value));
}
template <class T>
HWY_INLINE T total(Vector<T> vector) {
  return hn::GetLane(hn::SumOfLanes(Tag<T>(), vector));
}

constexpr int round_up(int value, int multiple) { return (value + multiple - 1) / multiple * multiple; }

/// Aligned scratch memory that only grows. Growing loses the contents.
template <class T>
class Scratch {
 public:
  T* reserve(std::size_t count) {
    if (count > capacity_) {
      memory_ = hwy::AllocateAligned<T>(count);
      capacity_ = memory_ ? count : 0;
      if (!memory_) throw std::bad_alloc();
    }
    return memory_.get();
  }
  [[nodiscard]] T* data() const { return memory_.get(); }

 private:
  hwy::AlignedFreeUniquePtr<T[]> memory_;  // NOLINT(*-avoid-c-arrays)
  std::size_t capacity_ = 0;
};

/// exp, with its argument kept where the result is a normal number.
template <class T>
HWY_INLINE Vector<T> bounded_exp(Vector<T> z) {
  const auto limit = splat<T>(sizeof(T) == 4 ? 80 : 700);
  return hn::Exp(Tag<T>(), hn::Min(hn::Max(z, hn::Neg(limit)), limit));
}

template <class T>
HWY_INLINE Vector<T> vector_logistic(Vector<T> z) {
  return splat<T>(1) / (splat<T>(1) + bounded_exp<T>(hn::Neg(z)));
}

template <class T>
HWY_INLINE Vector<T> vector_softplus(Vector<T> z) {
  return hn::Max(z, splat<T>(0)) + hn::Log1p(Tag<T>(), bounded_exp<T>(hn::Neg(hn::Abs(z))));
}

/// An angle within one turn, since the vector sine is wrong for large ones.
template <class T>
HWY_INLINE Vector<T> within_turn(Vector<T> z) {
  return hn::NegMulAdd(hn::Round(z * splat<T>(0.5 / kPi)), splat<T>(2 * kPi), z);
}

/// Replaces `length` weighted sums by the activation's values. Writes its first and second derivatives where
/// `slopes` and `bends` are not null; the second needs the first. These are the formulas of rules/activation.hpp.
template <class T>
HWY_NOINLINE void activate_row(Activation activation, int length, T* HWY_RESTRICT values, T* HWY_RESTRICT slopes,
                               T* HWY_RESTRICT bends) {
  const auto one = splat<T>(1);
  const auto two = splat<T>(2);
  constexpr int kStep = kLanes<T>;
  const auto derivatives = [&](int i, Vector<T> slope, Vector<T> bend) HWY_ATTR {
    if (slopes != nullptr) store<T>(slope, slopes + i);
    if (bends != nullptr) store<T>(bend, bends + i);
  };
  switch (activation) {
    case Activation::identity:
      for (int i = 0; i < length; i += kStep) derivatives(i, one, splat<T>(0));
      break;
    case Activation::logistic:
      for (int i = 0; i < length; i += kStep) {
        const auto g = vector_logistic<T>(load(values + i));
        store<T>(g, values + i);
        derivatives(i, g * (one - g), g * (one - g) * (one - two * g));
      }
      break;
    case Activation::tanh:
      for (int i = 0; i < length; i += kStep) {
        const auto g = one - two / (bounded_exp<T>(two * load(values + i)) + one);
        store<T>(g, values + i);
        derivatives(i, one - g * g, two * g * (g * g - one));
      }
      break;
    case Activation::gaussian:
      for (int i = 0; i < length; i += kStep) {
        const auto z = load(values + i);
        const auto g = bounded_exp<T>(hn::Neg(z * z));
        store<T>(g, values + i);
        derivatives(i, hn::Neg(two) * z * g, two * (two * z * z - one) * g);
      }
      break;
    case Activation::sin:
    case Activation::cos:
      for (int i = 0; i < length; i += kStep) {
        const auto z = within_turn<T>(load(values + i)) + splat<T>(activation == Activation::cos ? kPi / 2 : 0);
        const auto g = hn::Sin(Tag<T>(), z);
        store<T>(g, values + i);
        if (slopes != nullptr) derivatives(i, hn::Cos(Tag<T>(), z), hn::Neg(g));
      }
      break;
    case Activation::softplus:
      for (int i = 0; i < length; i += kStep) {
        const auto z = load(values + i);
        store<T>(vector_softplus<T>(z), values + i);
        if (slopes == nullptr) continue;
        const auto slope = vector_logistic<T>(z);
        derivatives(i, slope, slope * (one - slope));
      }
      break;
  }
}

}  // namespace evinet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
