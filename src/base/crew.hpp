#pragma once
#include <functional>

namespace evinet {

/// The work behind parallel_for. Each calling thread has a crew of its own: threads that start when it first needs them
/// and end with it. The caller works too, and waits only for indices that another thread has begun. So where other work
/// holds the cores, a loop costs what it would on one thread.
void share_with_crew(int count, int threads, const std::function<void(int index, int thread)>& body);

}  // namespace evinet
