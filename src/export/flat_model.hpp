#pragma once
#include <optional>
#include <span>
#include <vector>

#include "model/model_data.hpp"

// A model as plain lists, without what it does not use. Every export, and the report's drawing, starts from it.
//
// A network keeps its values in numbered slots: slot 0 holds the constant 1, the features follow, then the hidden
// units, and last the outputs.
namespace evinet {

constexpr int kBiasSlot = 0;

/// A column that an export takes.
struct FlatInput {
  const SourceColumn* column = nullptr;
  bool used = false;
};

/// A feature that some network reads, and its trusted range.
struct FlatFeature : Feature, FeatureRange {
  int index = 0;  ///< In Encoding::features.
  int input = 0;  ///< In FlatModel::inputs.
};

/// One weight that is not pruned.
struct Link {
  int from = 0;
  int to = 0;
  double weight = 0;
};

/// It owns the slots [first_slot, end_slot) and the links [first_link, end_link), which lead to those slots.
struct FlatLayer {
  Activation activation = Activation::identity;
  int first_slot = 0;
  int end_slot = 0;
  int first_link = 0;
  int end_link = 0;
};

/// One numeric output. With u the slots' values and v the posterior variance, its part of the mixture has
///
///   location        offset + scale * output
///   squared scale   noise_factor * exp(clamp(noise . u, lowest, highest)) * relative sigma^2 + model_factor * v
struct FlatOutput {
  double offset = 0;
  double scale = 1;
  double noise_factor = 1;
  double model_factor = 1;
  std::vector<double> noise;  ///< A coefficient for each slot, without trailing zeros; at least the intercept.
  double lowest = 0;
  double highest = 0;
};

struct FlatNetwork {
  double share = 1;  ///< The shares of a model sum to 1.
  std::vector<FlatLayer> layers;
  std::vector<Link> links;
  /// The factor M over `links`, lower triangular and packed by rows. Empty if the variance plays no part.
  std::vector<double> posterior;
  std::vector<FlatOutput> outputs;  ///< Empty for classes.

  [[nodiscard]] int slots() const { return layers.back().end_slot; }
  [[nodiscard]] int first_output() const { return layers.back().first_slot; }
  [[nodiscard]] std::span<const Link> links_of(const FlatLayer& layer) const {
    return std::span(links).subspan(layer.first_link, layer.end_link - layer.first_link);
  }
};

/// It points into the ModelData that it was made from.
struct FlatModel {
  const Encoding* encoding = nullptr;
  Likelihood likelihood = Likelihood::gaussian;
  std::vector<FlatInput> inputs;  ///< The input columns and the column of measurement errors, in the table's order.
  std::optional<int> sigma;       ///< The last of these, as an index into `inputs`.
  std::vector<FlatFeature> features;
  std::vector<FlatNetwork> networks;
  int degrees_of_freedom = 0;
  double variance_ratio = 1;  ///< A component's variance over its squared scale.
  double moderation = 0;      ///< Classes: a logit of posterior variance v is divided by sqrt(1 + moderation * v).
};

/// The networks that predict with PredictOptions::members set to `members`.
[[nodiscard]] FlatModel flatten(const ModelData& model, std::optional<int> members);

/// The same outputs from only the links that lie on a path from a feature to an output, and their units' biases.
/// Units that are constant go into those biases. The slots keep their numbers; the posterior is dropped.
[[nodiscard]] FlatNetwork simplified(const FlatNetwork& network);

}  // namespace evinet
