#pragma once
#include <cmath>
#include <cstdint>

#include "rules/portable.hpp"

namespace evinet {

/// SplitMix64's finaliser: a bijection that spreads each bit over all 64.
EVINET_HOST_DEVICE constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebULL;
  return x ^ (x >> 31U);
}

/// A new key from a key and any number of integers, such as a generation and a slot.
template <class... Parts>
EVINET_HOST_DEVICE constexpr std::uint64_t derive_key(std::uint64_t key, Parts... parts) {
  ((key = scramble(scramble(key + 0x9e3779b97f4a7c15ULL) ^ static_cast<std::uint64_t>(parts))), ...);
  return key;
}

/// A stream of random numbers that its key alone decides. The standard distributions differ between libraries and
/// do not run on a GPU.
class Random {
 public:
  EVINET_HOST_DEVICE explicit Random(std::uint64_t key) : state_(scramble(key)) {}

  EVINET_HOST_DEVICE std::uint64_t bits() { return scramble(state_ += kStride); }
  /// In [0, 1).
  EVINET_HOST_DEVICE double uniform() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }
  /// In [0, count).
  EVINET_HOST_DEVICE int below(int count) { return static_cast<int>(uniform() * count); }
  /// In [low, high].
  EVINET_HOST_DEVICE int between(int low, int high) { return low + below(high - low + 1); }
  EVINET_HOST_DEVICE bool chance(double probability) { return uniform() < probability; }
  EVINET_HOST_DEVICE double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * kPi * uniform());
  }
  /// As if normal() had been called `count` times.
  EVINET_HOST_DEVICE void skip_normals(int count) { state_ += kStride * 2 * count; }

  template <class Items>
  void shuffle(Items& items) {
    for (int last = static_cast<int>(items.size()) - 1; last > 0; --last) {
      const int other = below(last + 1);
      const auto kept = items[last];
      items[last] = items[other];
      items[other] = kept;
    }
  }

 private:
  static constexpr std::uint64_t kStride = 0x9e3779b97f4a7c15ULL;
  std::uint64_t state_;
};

}  // namespace evinet
