#include "network/topology.hpp"

#include <algorithm>
#include <array>

#include "rules/random.hpp"

namespace evinet {
namespace {

/// Bit k is set if `layer` feeds layer k.
unsigned destinations(const Topology& topology, int layer) {
  unsigned bits = 0;
  for (int to = layer + 1; to < topology.count; ++to) bits |= (topology.connected(layer, to) ? 1U : 0U) << to;
  return bits;
}

/// Connections on the longest path from the input to each layer.
std::array<int, kMaxLayers> distances(const Topology& topology) {
  std::array<int, kMaxLayers> distance{};
  for (int to = 1; to < topology.count; ++to) {
    for (int from = 0; from < to; ++from) {
      distance[to] = std::max(distance[to], static_cast<int>(topology.connected(from, to)) * (distance[from] + 1));
    }
  }
  return distance;
}

Topology with_twins_merged(Topology topology) {
  for (int first = 1; first < topology.count - 1; ++first) {
    for (int second = first + 1; second < topology.count - 1; ++second) {
      const Layer& twin = topology.layers[second];
      if (twin.activation == topology.layers[first].activation && twin.sources == topology.layers[first].sources &&
          destinations(topology, first) == destinations(topology, second)) {
        topology.layers[first].units += twin.units;
        return with_twins_merged(without_layer(topology, second));
      }
    }
  }
  return topology;
}

}  // namespace

std::optional<Activation> activation_named(std::string_view name) {
  if (name == "linear") return Activation::identity;
  for (int index = 0; index < kActivationCount; ++index) {
    if (activation_name(static_cast<Activation>(index)) == name) return static_cast<Activation>(index);
  }
  return std::nullopt;
}

Topology perceptron(int inputs, std::span<const Layer> hidden, int outputs, Activation output) {
  Topology topology;
  topology.layers[topology.count++].units = inputs;
  const auto append = [&](int units, Activation activation) {
    topology.layers[topology.count] = {units, activation, static_cast<std::uint16_t>(1U << (topology.count - 1))};
    ++topology.count;
  };
  for (const Layer& layer : hidden) append(layer.units, layer.activation);
  append(outputs, output);
  return topology;
}

bool is_valid(const Topology& topology) {
  if (topology.count < 2 || topology.count > kMaxLayers) return false;
  for (int index = 0; index < topology.count; ++index) {
    const Layer& layer = topology.layers[index];
    if (layer.units < (index == 0 ? 0 : 1) || layer.units > kMaxNetworkWeights) return false;
    if (static_cast<int>(layer.activation) >= kActivationCount || (layer.sources >> index) != 0) return false;
    if (index > 0 && layer.sources == 0) return false;
    if (index < topology.count - 1 && destinations(topology, index) == 0) return false;
  }
  return topology.layers[0].activation == Activation::identity && topology.weight_count() <= kMaxNetworkWeights;
}

int depth(const Topology& topology) { return distances(topology)[topology.count - 1] - 1; }

Topology canonical(const Topology& topology) {
  if (topology.count <= 3) return topology;
  const Topology merged = with_twins_merged(topology);
  const auto distance = distances(merged);

  // A layer's key holds, from the highest bits down, its distance, activation, size, sources and old number.
  constexpr unsigned kSourcesShift = 4;
  static_assert(kMaxLayers <= 1U << kSourcesShift);
  std::array<std::uint64_t, kMaxLayers> keys{};
  for (int layer = 1; layer < merged.count; ++layer) {
    keys[layer] = static_cast<std::uint64_t>(distance[layer]) << 60U |
                  static_cast<std::uint64_t>(merged.layers[layer].activation) << 52U |
                  static_cast<std::uint64_t>(merged.layers[layer].units) << 20U | static_cast<unsigned>(layer);
  }
  // Places the layers one at a time, so that the sources of each have their new numbers when it is compared.
  Topology sorted = merged;
  for (int next = 1, placed = 0; next < merged.count; ++next) {
    std::uint64_t lowest = UINT64_MAX;
    for (int layer = 1; layer < merged.count; ++layer) {
      keys[layer] |= static_cast<std::uint64_t>(merged.connected(placed, layer)) << (kSourcesShift + next - 1);
      lowest = std::min(lowest, keys[layer]);
    }
    placed = static_cast<int>(lowest % (1U << kSourcesShift));
    keys[placed] = UINT64_MAX;
    sorted.layers[next] = merged.layers[placed];
    sorted.layers[next].sources = static_cast<std::uint16_t>(lowest >> kSourcesShift);
  }
  return sorted;
}

Topology without_layer(const Topology& topology, int layer) {
  Topology result = topology;
  const unsigned below = (1U << layer) - 1;
  for (int later = layer + 1; later < topology.count; ++later) {
    const unsigned sources = topology.layers[later].sources;
    result.layers[later - 1] = topology.layers[later];
    result.layers[later - 1].sources = static_cast<std::uint16_t>((sources & below) | ((sources >> 1U) & ~below));
  }
  result.layers[--result.count] = {};
  return result;
}

std::uint64_t topology_hash(const Topology& topology) {
  std::uint64_t hash = 0;
  for (int index = 0; index < topology.count; ++index) {
    const Layer& layer = topology.layers[index];
    hash = derive_key(hash, (static_cast<std::uint64_t>(layer.units) << 24U) |
                                (static_cast<std::uint64_t>(layer.activation) << 16U) | layer.sources);
  }
  return hash;
}

std::string describe(const Topology& topology) {
  std::string text = std::to_string(topology.inputs());
  for (int index = 1; index < topology.count; ++index) {
    const Layer& layer = topology.layers[index];
    text += " > " + std::to_string(layer.units) + ":" + std::string(activation_name(layer.activation));
    if (layer.sources == 1U << (index - 1)) continue;
    char separator = '[';
    for (int from = 0; from < index; ++from) {
      if (!topology.connected(from, index)) continue;
      text += separator + std::to_string(from);
      separator = ',';
    }
    text += ']';
  }
  return text;
}

}  // namespace evinet
