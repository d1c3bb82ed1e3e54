#pragma once
#include <algorithm>
#include <functional>

#include "base/crew.hpp"

namespace evinet {

/// Calls `body(index, thread)` for each index below `count`, handing them out in order. `thread` is below both
/// `threads` and `count`, and calls that overlap never share it. Fewer threads may take part than are allowed, so no
/// call may wait for another. A loop inside a shared loop stays on its thread.
///
/// After an exception no more indices are handed out. That of the lowest index is thrown, as on one thread.
template <class Body>
void parallel_for(int count, int threads, Body&& body) {
  if (threads <= 1 || count <= 1) {
    for (int index = 0; index < count; ++index) body(index, 0);
    return;
  }
  share_with_crew(count, std::min(threads, count), std::ref(body));
}

/// Calls `body(index)` for each index below `count`, where one call is too little work to be worth handing out.
template <class Body>
void parallel_for_small(int count, int threads, Body&& body) {
  constexpr int kBlock = 256;
  parallel_for((count + kBlock - 1) / kBlock, threads, [&](int block, int) {
    for (int index = block * kBlock; index < std::min(count, (block + 1) * kBlock); ++index) body(index);
  });
}

}  // namespace evinet
