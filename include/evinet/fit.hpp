#pragma once
#include <functional>
#include <string>

#include "evinet/model.hpp"
#include "evinet/options.hpp"
#include "evinet/table.hpp"

namespace evinet {

struct Progress {
  std::string stage;    ///< What is being done, such as "generation 3".
  double fraction = 0;  ///< Of the whole run, from 0 to 1. An estimate that never falls.
};

/// A caller's hold on a long run. Either function may be empty.
struct Monitor {
  /// Polled often, from any thread. Once it returns true the run ends within about a second with its best so far.
  std::function<bool()> stop;
  /// Called from any thread, one at a time.
  std::function<void(const Progress&)> progress;
};

/// Searches for the networks with the highest evidence. The model's summary says why the search stopped.
/// Throws InputError, before any training, if an option is out of range or the table cannot be fitted.
[[nodiscard]] Model fit(const Table& table, const FitOptions& options, const Monitor& monitor = {});

}  // namespace evinet
