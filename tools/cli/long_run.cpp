#include "long_run.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <csignal>
#include <ctime>
#include <tuple>

#include "base/files.hpp"
#include "commands.hpp"

namespace evinet::cli {
namespace {

/// Tools such as timeout send a signal twice at once, which must not cost the model.
constexpr std::time_t kPatienceSeconds = 3;
constexpr int kBarCells = 24;
constexpr std::chrono::milliseconds kRedrawInterval{100};
constexpr std::string_view kWipeLine = "\r\x1b[K";

std::atomic<std::time_t> first_interrupt = 0;

void on_interrupt(int /*signal*/) {
  const std::time_t now = std::time(nullptr);
  std::time_t first = 0;
  if (!first_interrupt.compare_exchange_strong(first, now) && now - first >= kPatienceSeconds)
    ::_exit(kExitInterrupted);
}

std::string duration_text(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", std::ceil(seconds));
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

void catch_interrupts() {
  std::signal(SIGINT, on_interrupt);
  std::signal(SIGTERM, on_interrupt);
}

bool interrupted() { return first_interrupt != 0; }

ProgressBar::ProgressBar(bool quiet) : shown_(!quiet && ::isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (drawn_ != start_) std::ignore = write_all(STDERR_FILENO, kWipeLine);
}

Monitor ProgressBar::monitor() {
  if (!shown_) return {.stop = interrupted};
  return {interrupted, [this](const Progress& progress) { draw(progress); }};
}

void ProgressBar::draw(const Progress& progress) {
  const Clock::time_point now = Clock::now();
  if (now - drawn_ < kRedrawInterval) return;
  drawn_ = now;
  const double done = std::clamp(progress.fraction, 0.0, 1.0);
  const double elapsed = std::chrono::duration<double>(now - start_).count();
  const std::string left =
      done > 0.01 ? fmt::format("about {} left  ", duration_text(elapsed * (1 - done) / done)) : "";
  std::string line = fmt::format("[{:.<{}}] {:3.0f}%  {}{}", std::string(static_cast<int>(done * kBarCells), '#'),
                                 kBarCells, std::floor(100 * done), left, progress.stage);
  winsize size{};
  if (::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) line = line.substr(0, size.ws_col - 1);
  std::ignore = write_all(STDERR_FILENO, std::string(kWipeLine) + line);
}

}  // namespace evinet::cli
