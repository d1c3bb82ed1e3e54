#pragma once
#include "evinet/options.hpp"
#include "model/model_data.hpp"
#include "search/pool.hpp"
#include "search/search.hpp"

namespace evinet {

/// Turns the pool that `search` found on a sample of `all` into the model's best network and committee, its
/// relevance, its ranking and its leave-one-out estimate. The model's encoding must be set.
void assemble(const Search& search, const TrainingSet& all, const FitOptions& options, Pool pool, ModelData& model);

}  // namespace evinet
