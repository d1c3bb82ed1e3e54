#pragma once
#include "run/starts.hpp"

namespace evinet {

/// Whether the two share a hidden layer and scale their targets alike.
[[nodiscard]] bool can_inherit(const Topology& child, const Topology& parent);

/// A start for `child` from the weights of the layers that it shares with `parent`. New units are random, and the old
/// ones hardly listen to them at first.
[[nodiscard]] TrainJob inherited_job(const Search& search, const Topology& child, const Network& parent);

}  // namespace evinet
