// A wide network's units on vectors. A lane is a unit, since each data row reads slots of its own.
#if defined(EVINET_CPU_WIDE_UNITS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EVINET_CPU_WIDE_UNITS_INL
#undef EVINET_CPU_WIDE_UNITS_INL
#else
#define EVINET_CPU_WIDE_UNITS_INL
#endif

#include <array>

#include "backend/cpu/vector-inl.hpp"
#include "rules/wide_network.hpp"

HWY_BEFORE_NAMESPACE();
namespace evinet::cpu::HWY_NAMESPACE {

/// A row of kWideUnits, in registers.
template <class T>
struct Units {
  static constexpr int kVectors = kWideUnits / kLanes<T>;
  std::array<Vector<T>, kVectors> at;

  Units() = default;
  HWY_INLINE static Units zeros() {
    Units own;
    for (int v = 0; v < kVectors; ++v) own.at[v] = splat<T>(0);
    return own;
  }
  HWY_INLINE explicit Units(const T* from) {
    for (int v = 0; v < kVectors; ++v) at[v] = load_once(from + v * kLanes<T>);
  }
  HWY_INLINE void add(T factor, const Units& other) {
    for (int v = 0; v < kVectors; ++v) at[v] = hn::MulAdd(hn::Set(Tag<T>(), factor), other.at[v], at[v]);
  }
  HWY_INLINE void add(const Units& factors, const Units& other) {
    for (int v = 0; v < kVectors; ++v) at[v] = hn::MulAdd(factors.at[v], other.at[v], at[v]);
  }
  HWY_INLINE void add(const Units& other) {
    for (int v = 0; v < kVectors; ++v) at[v] += other.at[v];
  }
  /// Adds what lies that far from the row at `lower` to the next.
  HWY_INLINE void add_between(T fraction, const T* lower) {
    const auto above = in_register(hn::Set(Tag<T>(), fraction));
    const auto below = splat<T>(1) - above;
    for (int v = 0; v < kVectors; ++v) {
      at[v] = hn::MulAdd(below, load(lower + v * kLanes<T>), at[v]);
      at[v] = hn::MulAdd(above, load(lower + kWideUnits + v * kLanes<T>), at[v]);
    }
  }
  HWY_INLINE void scale(const Units& factors) {
    for (int v = 0; v < kVectors; ++v) at[v] *= factors.at[v];
  }
  HWY_INLINE void write(T* to) const {
    for (int v = 0; v < kVectors; ++v) store<T>(at[v], to + v * kLanes<T>);
  }
  HWY_INLINE void add_to(T* to) const {
    Units sum(to);
    sum.add(*this);
    sum.write(to);
  }
  [[nodiscard]] HWY_INLINE T sum() const {
    Vector<T> all = at[0];
    for (int v = 1; v < kVectors; ++v) all += at[v];
    return total<T>(all);
  }
  /// Writes wide_unit and wide_slope of these sums.
  HWY_INLINE void activate(T* units, T* slopes) const {
    const auto half = splat<T>(0.5);
    const auto one = splat<T>(1);
    for (int v = 0; v < kVectors; ++v) {
      const auto slope = hn::Min(hn::Max(hn::MulAdd(half, at[v], half), splat<T>(0)), one);
      store<T>(slope, slopes + v * kLanes<T>);
      store<T>(hn::MulSub(slope, at[v] + one - slope, splat<T>(0.25)), units + v * kLanes<T>);
    }
  }
};

}  // namespace evinet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
