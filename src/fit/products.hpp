#pragma once
#include "fit/recipe.hpp"
#include "model/model_data.hpp"

namespace evinet {

/// What a fit makes of the search's findings.
struct Products {
  std::optional<ScoredCommittee> committee;  ///< Nothing if the best network predicts alone.
  Front front;                               ///< It has at least the best network.
  std::vector<double> relevance;             ///< To whichever predicts.
  bool unscreened = false;                   ///< Whether they may read features that screening dropped.
};

/// `unscreened` is that of the findings. Its dropped features may get another order.
[[nodiscard]] Products make_products(const Findings& findings, const Recipe& recipe, Encoding& unscreened);

/// The model must have its encoding.
void store(Products products, ModelData& model);

}  // namespace evinet
