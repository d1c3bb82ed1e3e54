#pragma once
#include <chrono>

#include "commands.hpp"
#include "console.hpp"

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

/// Reads the table and calls `run(table, options, monitor)` under a progress bar, with interrupts caught.
template <class Run>
auto monitored(const Arguments& arguments, const Run& run) {
  check_options(arguments.fit);
  const Table table = read_table(arguments.table.value_or("-"), arguments.read);
  FitOptions options = arguments.fit;
  for (auto* names : {&options.target, &options.inputs, &options.ignore, &options.categorical}) {
    *names = rejoined(table, *names);
  }
  catch_interrupts();
  ProgressBar bar(arguments.quiet);
  return run(table, options, bar.monitor());
}

/// Calls `produce(write)` and keeps what it writes. An interrupt leaves neither part of a file nor a temporary one.
template <class Produce>
int deliver(const Arguments& arguments, const Produce& produce) {
  struct Interrupted {};
  if (arguments.out.value_or("-") != "-") catch_interrupts();
  try {
    Destination destination(arguments.out);
    produce([&](std::string_view piece) {
      if (interrupted()) throw Interrupted();
      destination.write(piece);
    });
    destination.commit();
  } catch (const Interrupted&) {
    tell("Interrupted. Nothing was saved.");
  }
  return interrupted() ? kExitInterrupted : kExitDone;
}

}  // namespace evinet::cli
