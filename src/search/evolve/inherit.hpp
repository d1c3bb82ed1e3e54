#pragma once
#include <optional>

#include "search/search.hpp"

namespace evinet {

/// A start for `child` from the weights of the layers that it shares with `parent`. New units are random, and the old
/// ones hardly listen to them at first. Nothing if the two share no hidden layer or scale their targets differently.
[[nodiscard]] std::optional<TrainJob> inherited_job(const Search& search, const Topology& child, const Network& parent);

}  // namespace evinet
