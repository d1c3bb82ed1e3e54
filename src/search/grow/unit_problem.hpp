#pragma once
#include "backend/backend.hpp"

namespace evinet {

/// What a new unit that feeds `output` would face, from the network's outputs and tangents at its posterior mode.
/// The tangents span whatever is free to adjust to the unit: all weights, or only those that are not held.
[[nodiscard]] UnitProblem unit_problem(const DataView& data, const Network& network, const Evaluation& at_mode,
                                       int output);

}  // namespace evinet
