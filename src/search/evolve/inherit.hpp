#pragma once
#include "run/starts.hpp"

namespace evinet {

/// Whether the two share a hidden layer and scale their targets alike.
[[nodiscard]] bool can_inherit(const Topology& child, const Topology& parent);

/// Writes over `job` a start for `child` from the weights of the layers that it shares with `parent`. New units are
/// random, and the old ones hardly listen to them at first.
void set_inherited(TrainJob& job, const Search& search, const HashedTopology& child, const Network& parent);

}  // namespace evinet
