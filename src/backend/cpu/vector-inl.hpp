// Vectors and aligned storage. Like each -inl file, it is compiled once for each instruction set.
#if defined(EVINET_CPU_VECTOR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EVINET_CPU_VECTOR_INL
#undef EVINET_CPU_VECTOR_INL
#else
#define EVINET_CPU_VECTOR_INL
#endif

#include <hwy/aligned_allocator.h>
#include <hwy/highway.h>

#include <new>

#include "backend/cpu/plan.hpp"

HWY_BEFORE_NAMESPACE();
namespace evinet::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T>
constexpr int kLanes = static_cast<int>(hn::MaxLanes(Tag<T>()));
constexpr int kRegisters = HWY_ARCH_ARM_A64 || (HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX3) ? 32 : 16;

template <class T>
HWY_INLINE Vector<T> load(const T* from) {
  return hn::LoadU(Tag<T>(), from);
}
template <class V>
HWY_INLINE V in_register(V vector) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  asm("" : "+v"(vector.raw));  // NOLINT(hicpp-no-assembler)
#endif
  return vector;
}
/// For an operand of several multiply-adds. g++ would otherwise load it again for each, at half the speed.
template <class T>
HWY_INLINE Vector<T> load_once(const T* from) {
  return in_register(load(from));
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

}  // namespace evinet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
