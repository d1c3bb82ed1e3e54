#pragma once
#include <optional>
#include <vector>

#include "export/steps.hpp"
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

using steps::Link;

/// It owns the slots [first_slot, end_slot).
struct FlatLayer {
  Activation activation = Activation::identity;
  int first_slot = 0;
  int end_slot = 0;
};

struct FlatNetwork {
  const Member* member = nullptr;
  double share = 1;  ///< The shares of a model sum to 1.
  std::vector<FlatLayer> layers;
  std::vector<Link> links;  ///< The weights that are not pruned.
  /// The factor M over `links`, lower triangular and packed by rows. Empty if the variance plays no part.
  std::vector<double> posterior;
  std::vector<int> unit_slots;  ///< The slot of each unit of its topology; -1 for a feature that nothing reads.

  [[nodiscard]] int slots() const { return layers.back().end_slot; }
  [[nodiscard]] int first_output() const { return layers.back().first_slot; }
  /// The links that lead to the slots of `layer`.
  [[nodiscard]] std::vector<Link> links_of(const FlatLayer& layer) const;
};

/// It points into the ModelData that it was made from.
struct FlatModel {
  const Encoding* encoding = nullptr;
  const Committee* committee = nullptr;
  Likelihood likelihood = Likelihood::gaussian;
  std::vector<FlatInput> inputs;  ///< The input columns and those of the next three roles, in the table's order.
  std::optional<int> sigma, exposure, group;  ///< Indices into `inputs`.
  std::vector<FlatFeature> features;
  std::vector<FlatNetwork> networks;  ///< One for each member. With kernels or draws it only serves the noise.
  int kernel_members = 0;
  int samples = 0;      ///< The draws of its sampled member.
  int stored_rows = 0;  ///< The most training rows that any part of the export holds.
  /// Whether it gives its first result alone, with the posterior variance of networks and kernels taken as 0.
  bool plain = false;
};

/// The networks that predict with PredictOptions::members set to `members`.
[[nodiscard]] FlatModel flatten(const ModelData& model, std::optional<int> members, bool plain = false);

/// The same outputs from only the links that lie on a path from a feature to an output, and their units' biases.
/// Units that are constant go into those biases. The slots keep their numbers; the posterior is dropped.
[[nodiscard]] FlatNetwork simplified(const FlatNetwork& network);

}  // namespace evinet
