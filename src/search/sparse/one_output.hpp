#pragma once
#include <span>

#include "search/sparse/sparse_model.hpp"

// A sparse model has one output. Several targets are modelled one at a time, and several classes one against all.
namespace evinet {

/// One target, or one class against the others.
[[nodiscard]] DataView output_view(const DataView& data, int output);

/// The network whose k-th output is that of the k-th model. A unit's weights to other outputs are pruned. Hidden
/// weights are held, since they have no prior, and beta is that of the pooled noise variance.
[[nodiscard]] Network merged_network(std::span<const SparseModel> models);

}  // namespace evinet
