#pragma once
#include <optional>

#include "family/committee.hpp"

namespace evinet {

/// A committee of one, whose posterior then has no rows or columns for held weights. They may be most of them.
[[nodiscard]] Committee packed(Committee alone);
/// Nothing if the posterior does not fit the network.
[[nodiscard]] std::optional<Committee> unpacked(Committee packed);

}  // namespace evinet
