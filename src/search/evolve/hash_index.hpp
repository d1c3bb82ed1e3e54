#pragma once
#include <cstdint>
#include <utility>
#include <vector>

#include "base/prefetch.hpp"

namespace evinet {

/// Numbers distinct 64-bit hashes from zero, in the order of their arrival. It is one flat table: a population of
/// thousands looks up each child several times, and std::unordered_map spent more time on that than breeding takes.
class HashIndex {
 public:
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool contains(std::uint64_t hash) const { return slots_[slot_of(hash)].used(); }
  /// Says that the hash will soon be looked up.
  void expect(std::uint64_t hash) const { prefetch(&slots_[hash & (slots_.size() - 1)]); }

  /// The hash's number, and whether that is new.
  std::pair<int, bool> enter(std::uint64_t hash) {
    if (size_ >= slots_.size() / 2) {
      for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
        if (slot.used()) slots_[slot_of(slot.hash)] = slot;
      }
    }
    Slot& slot = slots_[slot_of(hash)];
    if (slot.used()) return {slot.number, false};
    slot = {hash, size_++};
    return {slot.number, true};
  }

 private:
  struct Slot {
    std::uint64_t hash = 0;
    int number = -1;
    [[nodiscard]] bool used() const { return number >= 0; }
  };

  [[nodiscard]] std::size_t slot_of(std::uint64_t hash) const {
    std::size_t index = hash & (slots_.size() - 1);
    while (slots_[index].used() && slots_[index].hash != hash) index = (index + 1) & (slots_.size() - 1);
    return index;
  }

  std::vector<Slot> slots_ = std::vector<Slot>(64);  // A power of two, at most half full.
  int size_ = 0;
};

}  // namespace evinet
