#pragma once
#include "committee/held_out.hpp"
#include "run/pool.hpp"

namespace evinet {

/// Gives the panel a local term for each output where one gains, from its residuals on the rows of `found.all`.
/// `effort` is as in LocalProblem.
void add_local_terms(const Found& found, const Encoding& encoding, double effort, Panel& panel);

}  // namespace evinet
