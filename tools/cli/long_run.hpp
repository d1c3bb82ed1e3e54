#pragma once
#include <chrono>

#include "evinet/fit.hpp"

namespace evinet::cli {

/// From now on SIGINT and SIGTERM only set interrupted(). If that does not end the program, another signal a few
/// seconds later does.
void catch_interrupts();
[[nodiscard]] bool interrupted();

/// A bar with the time left, on standard error if that is a terminal. It is wiped when the run ends.
class ProgressBar {
 public:
  explicit ProgressBar(bool quiet);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// Draws on this bar, and stops at an interrupt.
  [[nodiscard]] Monitor monitor();

 private:
  using Clock = std::chrono::steady_clock;
  void draw(const Progress& progress);

  bool shown_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_ = start_;
};

}  // namespace evinet::cli
