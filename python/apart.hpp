#pragma once
#include <nanobind/nanobind.h>

#include <atomic>
#include <chrono>
#include <future>

#include "evinet/fit.hpp"

namespace evinet {

/// Runs `work()` without the GIL, on a thread of its own. The library's threads belong to that one and end with it, so
/// none is left when the process forks later, which Python would warn of.
template <class Work>
auto run_apart(Work work) {
  const nanobind::gil_scoped_release release;
  return std::async(std::launch::async, work).get();
}

/// As run_apart for `work(monitor)`. Meanwhile `wants_stop()` is polled on this thread, with the GIL; the monitor stops
/// the work once that returns true or throws.
template <class Work, class Poll>
auto run_stoppably(Work work, Poll wants_stop) {
  std::atomic<bool> stop = false;
  auto result = std::async(std::launch::async, work, Monitor{.stop = [&] { return stop.load(); }});
  const auto finished = [&] {
    const nanobind::gil_scoped_release release;
    return result.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
  };
  try {
    while (!finished()) {
      if (wants_stop()) stop = true;
    }
  } catch (...) {
    stop = true;  // The future's destructor waits for the work.
    throw;
  }
  return result.get();
}

}  // namespace evinet
