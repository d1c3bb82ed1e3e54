#include "fit/checkpoint.hpp"

#include <fmt/core.h>

#include "backend/journal/journaled_backend.hpp"
#include "evinet/option_table.hpp"
#include "table/encoding.hpp"

namespace evinet {
namespace {

/// What a resumed run must share with the first, one setting on each line. Defaults are left out, so that a new
/// option does not make older checkpoints unusable.
std::string run_settings(std::string_view backend, const Table& table, FitOptions options) {
  set_option(options, "backend", backend);
  options.threads.reset();
  options.time_limit.reset();
  options.checkpoint.reset();
  std::string settings = fmt::format("data {:016x}\n", content_hash(table));
  for (const OptionInfo& option : option_table()) {
    const std::optional<std::string> value = option_text(options, option.name);
    if (value != option_text({}, option.name)) settings += fmt::format("{} {}\n", option.flag, value.value_or(""));
  }
  return settings;
}

}  // namespace

std::unique_ptr<Backend> with_checkpoint(std::unique_ptr<Backend> backend, const Table& table,
                                         const FitOptions& options) {
  if (!options.checkpoint) return backend;
  std::vector<std::string> settings = {run_settings(backend->name(), table, options)};
  // Version 0.1 wrote "cuda" for a run that `auto` gave to the GPU.
  if (options.backend == BackendName::automatic) settings.push_back(run_settings("cuda", table, options));
  return with_journal(std::move(backend), *options.checkpoint, settings);
}

}  // namespace evinet
