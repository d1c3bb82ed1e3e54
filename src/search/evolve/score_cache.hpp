#pragma once
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "network/topology.hpp"
#include "search/fitness.hpp"

namespace evinet {

/// What is remembered of each canonical topology that has been scored. Topologies are told apart by their 64-bit
/// hashes, in one flat table: a population of thousands looks up each child several times, and std::unordered_map
/// spent more time on that than breeding takes.
class ScoreCache {
 public:
  struct Entry {
    double fitness = kUnfit;
    std::weak_ptr<const Candidate> trained;  ///< Weights are kept only while the pool or the population has them.
  };

  [[nodiscard]] bool contains(const Topology& topology) const {
    return slots_[slot_of(topology_hash(topology))].used();
  }

  /// The number of the topology's entry, and whether that is new.
  std::pair<int, bool> enter(const Topology& topology) {
    if (2 * entries_.size() >= slots_.size()) {
      for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
        if (slot.used()) slots_[slot_of(slot.hash)] = slot;
      }
    }
    const std::uint64_t hash = topology_hash(topology);
    Slot& slot = slots_[slot_of(hash)];
    if (slot.used()) return {slot.entry, false};
    slot = {hash, static_cast<int>(entries_.size())};
    entries_.emplace_back();
    return {slot.entry, true};
  }

  [[nodiscard]] Entry& at(int entry) { return entries_[entry]; }

 private:
  struct Slot {
    std::uint64_t hash = 0;
    int entry = -1;
    [[nodiscard]] bool used() const { return entry >= 0; }
  };

  [[nodiscard]] std::size_t slot_of(std::uint64_t hash) const {
    std::size_t index = hash & (slots_.size() - 1);
    while (slots_[index].used() && slots_[index].hash != hash) index = (index + 1) & (slots_.size() - 1);
    return index;
  }

  std::vector<Slot> slots_ = std::vector<Slot>(64);  // A power of two, at most half full.
  std::vector<Entry> entries_;
};

}  // namespace evinet
