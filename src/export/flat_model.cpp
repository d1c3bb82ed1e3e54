#include "export/flat_model.hpp"

#include <algorithm>

#include "model/predictive.hpp"
#include "network/topology.hpp"

namespace evinet {
namespace {

/// `used` has a flag for each feature of the encoding.
void list_columns(const Encoding& encoding, const std::vector<bool>& used, FlatModel& flat) {
  std::vector<int> input_of(encoding.columns.size());
  for (int index = 0; index < encoding.columns.size(); ++index) {
    const SourceColumn& column = encoding.columns[index];
    input_of[index] = static_cast<int>(flat.inputs.size());
    if (column.role == ColumnRole::sigma) {
      flat.sigma = input_of[index];
    } else if (column.role == ColumnRole::exposure) {
      flat.exposure = input_of[index];
    } else if (column.role == ColumnRole::group) {
      flat.group = input_of[index];
    } else if (column.role != ColumnRole::input) {
      continue;
    }
    flat.inputs.push_back({&column, column.role != ColumnRole::input});
  }
  for (int index = 0; index < encoding.features.size(); ++index) {
    if (!used[index]) continue;
    const Feature& feature = encoding.features[index];
    flat.features.push_back({feature, trusted_range(feature), index, input_of[feature.column]});
    flat.inputs[input_of[feature.column]].used = true;
  }
}

/// The slot of each unit of a topology, or -1 for a feature that no network reads.
std::vector<int> slots_of_units(const Topology& topology, std::span<const FlatFeature> features) {
  std::vector<int> slots(topology.unit_count(), -1);
  int next = kBiasSlot + 1;
  for (const FlatFeature& feature : features) {
    if (feature.index < topology.inputs()) slots[feature.index] = next;
    ++next;
  }
  for (int unit = topology.inputs(); unit < slots.size(); ++unit) slots[unit] = next++;
  return slots;
}

FlatNetwork flat_network(const Member& member, std::span<const FlatFeature> features, bool with_posterior) {
  const Network& network = member.network;
  const Topology& topology = network.topology;
  const std::vector<int> slots = slots_of_units(topology, features);
  const auto slot = [&](int layer, int unit) { return slots[topology.first_unit(layer) + unit]; };

  FlatNetwork flat{.member = &member, .unit_slots = slots};
  for (int index = 1; index < topology.count; ++index) {
    const Layer& layer = topology.layers[index];
    flat.layers.push_back({layer.activation, slot(index, 0), slot(index, 0) + layer.units});
  }
  std::vector<int> kept;
  for_each_weight(topology, [&](const WeightPlace& place) {
    if (network.pruned(place.index)) return;
    flat.links.push_back({place.is_bias() ? kBiasSlot : slot(place.from_layer, place.from_unit),
                          slot(place.to_layer, place.to_unit), network.weights[place.index]});
    kept.push_back(place.index);
  });
  if (!member.posterior.empty() && with_posterior) {
    for (int row = 0; row < kept.size(); ++row) {
      for (int col = 0; col <= row; ++col)
        flat.posterior.push_back(member.posterior[packed_index(kept[row], kept[col])]);
    }
  }
  return flat;
}

}  // namespace

std::vector<Link> FlatNetwork::links_of(const FlatLayer& layer) const {
  std::vector<Link> own = links;
  std::erase_if(own, [&](const Link& link) { return link.to < layer.first_slot || link.to >= layer.end_slot; });
  return own;
}

FlatModel flatten(const ModelData& model, std::optional<int> members, bool plain) {
  const Predictors panel = choose_predictors(model, members);
  const Committee& committee = *panel.committee;
  FlatModel flat{.encoding = &model.encoding, .committee = &committee, .likelihood = model.likelihood, .plain = plain};
  list_columns(model.encoding, used_features(panel, model.encoding), flat);

  double total = 0;
  for (const Member& member : panel.members) total += member.share;
  for (const Member& member : panel.members) {
    flat.networks.push_back(flat_network(member, flat.features, !plain && committee.model_factor > 0));
    flat.networks.back().share = member.share / total;
    if (!member.kernels.empty()) ++flat.kernel_members;
    if (member.draws) flat.samples += static_cast<int>(member.draws->networks.size());
  }
  if (flat.kernel_members > 0) flat.stored_rows = committee.rows.rows;
  for (const LocalTerm& term : committee.local) flat.stored_rows = std::max(flat.stored_rows, term.rows.rows);
  return flat;
}

FlatNetwork simplified(const FlatNetwork& network) {
  // Forwards: which units vary, and what the constant ones add to the others' biases.
  std::vector<bool> varies(network.slots(), false);
  std::fill(varies.begin() + 1, varies.begin() + network.layers.front().first_slot, true);
  std::vector<double> constant(network.slots(), 1);
  std::vector<double> bias(network.slots(), 0);
  for (const FlatLayer& layer : network.layers) {
    for (const Link& link : network.links_of(layer)) {
      if (!varies[link.from]) {
        bias[link.to] += link.weight * constant[link.from];
      } else if (link.weight != 0) {
        varies[link.to] = true;
      }
    }
    for (int slot = layer.first_slot; slot < layer.end_slot; ++slot) {
      constant[slot] = activate(layer.activation, bias[slot]).value;
    }
  }

  // Backwards: which of them reach an output.
  std::vector<bool> needed(network.slots(), false);
  std::fill(needed.begin() + network.first_output(), needed.end(), true);
  const auto matters = [&](const Link& link) { return needed[link.to] && varies[link.from] && link.weight != 0; };
  for (auto link = network.links.rbegin(); link != network.links.rend(); ++link) {
    if (matters(*link)) needed[link->from] = true;
  }

  FlatNetwork result{.member = network.member, .share = network.share, .layers = network.layers};
  std::ranges::copy_if(network.links, std::back_inserter(result.links), matters);
  for (int slot = 0; slot < network.slots(); ++slot) {
    if (needed[slot] && bias[slot] != 0) result.links.push_back({kBiasSlot, slot, bias[slot]});
  }
  return result;
}

}  // namespace evinet
