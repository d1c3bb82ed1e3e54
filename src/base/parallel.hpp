#pragma once
#include <omp.h>

#include <algorithm>
#include <exception>

namespace evinet {

/// Calls `body(index, thread)` for each index below `count`, handing them out in order. An exception cannot leave an
/// OpenMP region, so one is kept and thrown afterwards.
template <class Body>
void parallel_for(int count, int threads, Body&& body) {
  if (threads <= 1 || count <= 1) {
    for (int index = 0; index < count; ++index) body(index, 0);
    return;
  }
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic) num_threads(std::min(threads, count))
  for (int index = 0; index < count; ++index) {
    try {
      body(index, omp_get_thread_num());
    } catch (...) {
#pragma omp critical(evinet_parallel_for)
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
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
