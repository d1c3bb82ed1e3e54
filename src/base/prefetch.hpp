#pragma once
#include <atomic>
#include <cstddef>

// A loop over thousands of scattered objects spends most of its time waiting for memory, unless it asks for each
// object some turns before it needs it.
namespace evinet {

/// How many turns ahead to ask. An object that points to what is needed is asked for twice as early.
constexpr int kLookAhead = 6;

/// Starts to load `count` objects into the cache. Null is harmless.
template <class T>
void prefetch(const T* objects, std::size_t count = 1) {
  constexpr std::size_t kLine = 64;
  if (objects == nullptr) return;
  const auto* bytes = reinterpret_cast<const char*>(objects);
  for (std::size_t offset = 0; offset < count * sizeof(T); offset += kLine) {
    __builtin_prefetch(bytes + offset);
    std::atomic_signal_fence(std::memory_order_seq_cst);  // Or GCC may drop the loop as having no effect.
  }
  __builtin_prefetch(objects + count);
}

}  // namespace evinet
