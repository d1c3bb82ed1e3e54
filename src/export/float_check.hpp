#pragma once
#include <optional>

#include "evinet/error.hpp"
#include "export/flat_model.hpp"

namespace evinet {

/// Why the model cannot be exported in floats, if it cannot. It computes the model in floats and in doubles on some
/// rows within the training range, inputs rounded too, and compares them.
[[nodiscard]] std::optional<Fault> float_fault(const FlatModel& model);

}  // namespace evinet
