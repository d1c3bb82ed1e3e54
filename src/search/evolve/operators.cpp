#include "search/evolve/operators.hpp"

#include <algorithm>
#include <array>

#include "network/topology.hpp"

namespace evinet {
namespace {

using Bits = unsigned;

/// The bits of layers from `begin` up to `end`.
Bits layer_bits(int begin, int end) { return (1U << end) - (1U << begin); }

/// The layers that feed any layer from `begin` up to `end`.
Bits feeders(const Topology& topology, int begin, int end) {
  Bits bits = 0;
  for (int layer = begin; layer < end; ++layer) bits |= topology.layers[layer].sources;
  return bits;
}

/// The bits of `range`, moved so that it starts at `to`.
Bits moved(Bits bits, LayerRange range, int to) {
  return (bits & layer_bits(range.begin, range.end)) >> range.begin << to;
}

void append(Topology& topology, Layer layer, Bits sources) {
  layer.sources = static_cast<std::uint16_t>(sources);
  topology.layers[topology.count++] = layer;
}

Topology first_layers(Topology topology, int count) {
  std::fill(topology.layers + count, topology.layers + kMaxLayers, Layer{});
  topology.count = count;
  return topology;
}

template <class Items>
auto any_of(const Items& items, Random& random) {
  return items[random.below(static_cast<int>(items.size()))];
}

int any_hidden_layer(const Topology& topology, Random& random) { return random.between(1, topology.count - 2); }

Layer new_layer(const GenePool& genes, Random& random) {
  return {random.between(1, genes.max_first_units), any_of(genes.hidden_activations, random)};
}

/// Connects the layer's sources to its destinations, and removes it.
Topology bypassed(Topology topology, int layer) {
  for (int to = layer + 1; to < topology.count; ++to) {
    if (topology.connected(layer, to)) topology.layers[to].sources |= topology.layers[layer].sources;
  }
  return without_layer(topology, layer);
}

/// A new layer with the connections of an existing one. One that copies the input or the output has nothing to copy
/// on that side, so it is joined to the layer itself.
Topology add_layer(const Topology& topology, const GenePool& genes, Random& random) {
  if (topology.count == kMaxLayers || genes.hidden_activations.empty()) return topology;
  const int model = random.below(topology.count);
  const int last = topology.count - 1;
  const int position = std::min(model + 1, last);
  Topology result = first_layers(topology, position);
  append(result, new_layer(genes, random), model == 0 ? 1U : topology.layers[model].sources);
  for (int layer = position; layer <= last; ++layer) {
    const Bits sources = topology.layers[layer].sources;
    const bool fed = model == last || topology.connected(model, layer);
    append(result, topology.layers[layer],
           (sources & layer_bits(0, position)) | moved(sources, {position, last}, position + 1) |
               (fed ? 1U << position : 0U));
  }
  return result;
}

/// Flips one connection that is `present`, or one that is not. False if there is none.
bool flip_connection(Topology& topology, bool present, Random& random) {
  std::array<std::uint8_t, kMaxLayers * kMaxLayers / 2> choices{};
  int count = 0;
  for (int to = 1; to < topology.count; ++to) {
    for (int from = 0; from < to; ++from) {
      choices[count] = static_cast<std::uint8_t>(to * kMaxLayers + from);
      count += topology.connected(from, to) == present ? 1 : 0;
    }
  }
  if (count == 0) return false;
  const int choice = choices[random.below(count)];
  topology.layers[choice / kMaxLayers].sources ^= 1U << choice % kMaxLayers;
  return true;
}

/// Layers that the loss of a connection cuts off go too. If nothing is left, a random genotype takes its place.
Topology drop_connection(Topology topology, const GenePool& genes, Random& random) {
  flip_connection(topology, true, random);
  for (int layer = 1; layer < topology.count - 1;) {
    const bool heard = (feeders(topology, layer + 1, topology.count) >> layer & 1U) != 0;
    if (heard && topology.layers[layer].sources != 0) {
      ++layer;
    } else {
      topology = without_layer(topology, layer);
      layer = 1;
    }
  }
  return topology.layers[topology.count - 1].sources != 0 ? topology : random_topology(genes, random);
}

LayerRange any_block(const Topology& topology, Random& random) {
  const int one = any_hidden_layer(topology, random);
  const int other = any_hidden_layer(topology, random);
  return {std::min(one, other), std::max(one, other) + 1};
}

}  // namespace

Topology random_topology(const GenePool& genes, Random& random) {
  // Tuned on regression.
  constexpr int kMostHiddenLayers = 3;
  constexpr double kShortcutChance = 0.25;
  std::array<Layer, kMostHiddenLayers> hidden;
  const int count = genes.hidden_activations.empty() ? 0 : random.between(0, kMostHiddenLayers);
  for (int layer = 0; layer < count; ++layer) hidden[layer] = new_layer(genes, random);
  Topology topology =
      perceptron(genes.inputs, std::span(hidden).first(count), genes.outputs, any_of(genes.output_activations, random));
  for (int to = 2; to < topology.count; ++to) {
    for (int from = 0; from < to - 1; ++from)
      topology.layers[to].sources |= random.chance(kShortcutChance) ? 1U << from : 0U;
  }
  return within_limit(topology, genes.max_weights);
}

Topology single_point_crossover(const Topology& input_side, int input_cut, const Topology& output_side,
                                int output_cut) {
  if (input_cut + output_side.count - output_cut > kMaxLayers) return input_side;
  const Bits loose_ends = feeders(input_side, input_cut, input_side.count) & layer_bits(0, input_cut);
  Topology child = first_layers(input_side, input_cut);
  for (int layer = output_cut; layer < output_side.count; ++layer) {
    const Bits sources = output_side.layers[layer].sources;
    append(
        child, output_side.layers[layer],
        moved(sources, {output_cut, layer}, input_cut) | ((sources & layer_bits(0, output_cut)) != 0 ? loose_ends : 0));
  }
  return child;
}

Topology two_point_crossover(const Topology& host, LayerRange removed, const Topology& donor, LayerRange inserted) {
  const int resume = removed.begin + inserted.end - inserted.begin;
  if (resume + host.count - removed.end > kMaxLayers) return host;
  const Bits entries = feeders(host, removed.begin, removed.end) & layer_bits(0, removed.begin);
  const Bits exits = moved(feeders(donor, inserted.end, donor.count), inserted, removed.begin);
  Topology child = first_layers(host, removed.begin);
  for (int layer = inserted.begin; layer < inserted.end; ++layer) {
    const Bits sources = donor.layers[layer].sources;
    append(child, donor.layers[layer],
           moved(sources, inserted, removed.begin) | ((sources & layer_bits(0, inserted.begin)) != 0 ? entries : 0));
  }
  for (int layer = removed.end; layer < host.count; ++layer) {
    const Bits sources = host.layers[layer].sources;
    append(child, host.layers[layer],
           (sources & layer_bits(0, removed.begin)) | moved(sources, {removed.end, layer}, resume) |
               ((sources & layer_bits(removed.begin, removed.end)) != 0 ? exits : 0));
  }
  return child;
}

void cross(Topology& first, Topology& second, Random& random) {
  const Topology mother = first;
  if (random.chance(0.5) && first.has_hidden_layer() && second.has_hidden_layer()) {
    const LayerRange mine = any_block(first, random);
    const LayerRange theirs = any_block(second, random);
    first = two_point_crossover(mother, mine, second, theirs);
    second = two_point_crossover(second, theirs, mother, mine);
  } else {
    const int mine = random.between(1, first.count - 1);
    const int theirs = random.between(1, second.count - 1);
    first = single_point_crossover(mother, mine, second, theirs);
    second = single_point_crossover(second, theirs, mother, mine);
  }
}

Topology mutate(Topology topology, Mutation mutation, const GenePool& genes, Random& random) {
  const bool has_hidden = topology.has_hidden_layer();
  switch (mutation) {
    case Mutation::drop_layer:
      return has_hidden ? bypassed(topology, any_hidden_layer(topology, random)) : topology;
    case Mutation::add_layer:
      return add_layer(topology, genes, random);
    case Mutation::neurons:
      if (has_hidden) {
        std::int32_t& units = topology.layers[any_hidden_layer(topology, random)].units;
        units = genes.resize_gently ? random.between(std::max(1, 2 * units / 3), units + units / 2 + 1)
                                    : random.between(1, genes.max_first_units);
      }
      return topology;
    case Mutation::drop_connection:
      return drop_connection(topology, genes, random);
    case Mutation::add_connection:
      flip_connection(topology, false, random);
      return topology;
    case Mutation::activation: {
      const int layer = random.between(1, topology.count - 1);
      const auto& choices = layer == topology.count - 1 ? genes.output_activations : genes.hidden_activations;
      if (!choices.empty()) topology.layers[layer].activation = any_of(choices, random);
      return topology;
    }
  }
  return topology;
}

Topology within_limit(const Topology& wanted, int max_weights) {
  Topology topology = wanted;
  while (topology.has_hidden_layer() && topology.weight_count() > max_weights) {
    Layer* widest = std::max_element(topology.layers + 1, topology.layers + topology.count - 1,
                                     [](const Layer& a, const Layer& b) { return a.units < b.units; });
    if (widest->units > 1) {
      --widest->units;
    } else {
      topology = bypassed(topology, static_cast<int>(widest - topology.layers));
    }
  }
  return topology;
}

}  // namespace evinet
