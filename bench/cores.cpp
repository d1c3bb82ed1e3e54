// How many cores a fit could keep busy, from a trace of its parallel loops on one thread.
//
//   build/bench_cores TABLE.csv TARGET [option=value ...]
//
// Each index of each loop is timed, and then handed to the first free one of so many imagined cores, as the crew would
// do. Waking a core and sharing memory cost nothing here, so the gains are upper bounds.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <iostream>
#include <map>

#include "base/crew.hpp"
#include "evinet/evinet.hpp"
#include "evinet/option_table.hpp"

namespace {

constexpr std::array kCores = {1, 2, 4, 16};
using Seconds = std::array<double, kCores.size()>;

/// The time that each stage would take on each number of cores.
class Trace {
 public:
  void begin(const std::string& stage) {
    if (in_loop_ || stage == stage_) return;
    close_gap();
    stage_ = stage;
    if (!stages.contains(stage)) order.push_back(stage);
  }

  void run_loop(int count, int threads, const std::function<void(int, int)>& body) {
    if (in_loop_) {
      for (int index = 0; index < count; ++index) body(index, 0);
      return;
    }
    close_gap();
    in_loop_ = true;
    std::vector<double> times;
    for (int index = 0; index < count; ++index) {
      body(index, 0);
      times.push_back(lap());
    }
    in_loop_ = false;
    for (int column = 0; column < kCores.size(); ++column) {
      std::vector<double> busy(std::min(threads, kCores.at(column)));
      for (const double time : times) *std::ranges::min_element(busy) += time;
      stages[stage_].at(column) += std::ranges::max(busy);
    }
    lap();
  }

  void close_gap() {
    const double time = lap();
    for (double& seconds : stages[stage_]) seconds += time;
    alone[stage_] += time;
  }

  std::map<std::string, Seconds> stages;
  std::map<std::string, double> alone;  ///< Outside any loop.
  std::vector<std::string> order;

 private:
  /// By the thread's own clock, which other programs do not move.
  double lap() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    const double seconds = static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
    return seconds - std::exchange(last_, seconds);
  }

  std::string stage_;
  double last_ = 0;
  bool in_loop_ = false;
};

Trace& trace() {
  static Trace own;
  return own;
}

void print(const std::string& name, const Seconds& seconds, double alone) {
  fmt::print("{:<26}{:>8.3f}{:>8.0f}%", name, seconds[0], 100 * alone / seconds[0]);
  for (int column = 1; column < kCores.size(); ++column) fmt::print("{:>8.2f}", seconds[0] / seconds.at(column));
  fmt::print("\n");
}

}  // namespace

/// Takes the place of the library's own.
void evinet::share_with_crew(int count, int threads, const std::function<void(int, int)>& body) {
  trace().run_loop(count, threads, body);
}

int main(int count, char** arguments) try {
  using namespace evinet;
  if (count < 3) throw std::runtime_error("usage: bench_cores TABLE.csv TARGET [option=value ...]");
  FitOptions options{.target = {arguments[2]}};
  options.backend = BackendName::cpu;
  options.threads = kCores.back();
  for (const std::string setting : std::span(arguments, count).subspan(3))
    set_option(options, setting.substr(0, setting.find('=')), setting.substr(setting.find('=') + 1));
  const Table table = read_table(arguments[1]);
  trace().begin("preparing");
  std::ignore = fit(table, options, {.progress = [](const Progress& now) { trace().begin(now.stage); }});
  trace().close_gap();

  fmt::print("{:<26}{:>8}{:>9}", "Gain on so many cores", "seconds", "alone");
  for (const int cores : std::span(kCores).subspan(1)) fmt::print("{:>8}", cores);
  fmt::print("\n");
  Seconds all{};
  double alone = 0;
  for (const std::string& stage : trace().order) {
    print(stage, trace().stages[stage], trace().alone[stage]);
    std::ranges::transform(all, trace().stages[stage], all.begin(), std::plus());
    alone += trace().alone[stage];
  }
  print("the whole fit", all, alone);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
