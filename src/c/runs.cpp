// The calls that train, under the eye of the caller's monitor.
#include <atomic>
#include <future>
#include <mutex>

#include "base/json_text.hpp"
#include "c/guard.hpp"
#include "c/handles.hpp"
#include "c/json_options.hpp"
#include "evinet/option_table.hpp"

namespace evinet::c {
namespace {

constexpr std::chrono::milliseconds kMonitorInterval{50};

/// Runs `work(Monitor)` on a thread of its own, so that `monitor` is called on this one: few interpreters allow others.
template <class Work>
auto monitored(evinet_monitor monitor, void* context, Work work) {
  if (monitor == nullptr) return work(Monitor{});
  std::atomic<bool> stop = false;
  std::mutex mutex;
  Progress latest;
  const auto ask = [&] {
    const Progress now = [&] {
      const std::lock_guard lock(mutex);
      return latest;
    }();
    stop = monitor(context, now.stage.c_str(), now.fraction) != 0;
  };
  const auto note = [&](const Progress& progress) {
    const std::lock_guard lock(mutex);
    latest = progress;
  };
  ask();
  auto result = std::async(std::launch::async, work, Monitor{[&] { return stop.load(); }, note});
  try {
    while (!stop && result.wait_for(kMonitorInterval) != std::future_status::ready) ask();
  } catch (...) {
    stop = true;  // The future's destructor waits for the work.
    throw;
  }
  return result.get();
}

FitOptions fit_options_from(const char* json) { return options_from_json(json == nullptr ? "{}" : json); }

evinet_result result_of(const Suggestions& found) {
  evinet_result result{.text = json_text(OrderedJson{{"candidate_rows", found.candidate_rows}})};
  for (const Phrase& warning : found.warnings) result.warnings.push_back(warning.text(as_key));
  for (int column = 0; column < found.runs.columns(); ++column) {
    if (found.is_number[column]) {
      const std::span<const double> numbers = found.runs.numbers(column);
      result.add(found.runs.name(column), std::vector(numbers.begin(), numbers.end()));
      continue;
    }
    std::vector<std::string> cells(found.runs.rows());
    for (int row = 0; row < found.runs.rows(); ++row) cells[row] = found.runs.text(row, column);
    result.add(found.runs.name(column), std::move(cells));
  }
  result.add(found.prediction);
  return result;
}

}  // namespace

extern "C" {

evinet_status evinet_fit(const evinet_table* table, const char* options, evinet_monitor monitor, void* context,
                         evinet_model** model) {
  return guarded(model, [&] {
    const FitOptions own = fit_options_from(options);
    const Table rows = needed(table, "table")->table();
    return monitored(monitor, context, [&](const Monitor& hold) { return fit(rows, own, hold); });
  });
}

evinet_status evinet_suggest(const evinet_table* table, const evinet_table* candidates, const char* fit_options,
                             const char* options, evinet_monitor monitor, void* context, evinet_result** result) {
  return guarded(result, [&] {
    const FitOptions fit = fit_options_from(fit_options);
    SuggestOptions own;
    read_options(options, {{"goal", &own.goal},
                           {"count", &own.count},
                           {"range", &own.range},
                           {"fix", &own.fix},
                           {"require", &own.require},
                           {"level", &own.level}});
    if (candidates != nullptr) own.candidates = candidates->table();
    const Table rows = needed(table, "table")->table();
    return result_of(monitored(monitor, context, [&](const Monitor& hold) { return suggest(rows, fit, own, hold); }));
  });
}

}  // extern "C"
}  // namespace evinet::c
