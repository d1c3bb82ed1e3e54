#pragma once
#include "evinet/options.hpp"
#include "search/pool.hpp"
#include "search/search.hpp"

namespace evinet {

/// The shape that --layers asks for. Throws InputError if it has too many weights.
[[nodiscard]] Topology fixed_topology(const FitOptions& options, int inputs, int outputs);

/// Runs the search that the options name, up to `end` of the run's progress. The pool is empty only if the run was
/// stopped, or if no training of a fixed shape gave a finite result.
[[nodiscard]] Pool run_method(const Search& search, const FitOptions& options, double end, History& history);

}  // namespace evinet
