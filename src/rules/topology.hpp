#pragma once
#include <cstdint>

#include "rules/activation.hpp"

namespace evinet {

/// Layers in a network, input and output included.
constexpr int kMaxLayers = 12;

struct Layer {
  std::int32_t units = 0;
  Activation activation = Activation::identity;
  std::uint16_t sources = 0;  ///< Bit k is set if layer k feeds this one, fully. Only earlier layers may.
  bool operator==(const Layer&) const = default;
};

/// A feed-forward graph of layers: the paper's two-part genotype, as a table that a kernel can read. Layer 0 is the
/// input and the last layer the output. Entries past `count` stay zero.
///
/// Weights lie flat: for each layer after the input, the matrix [to][from] of each source in ascending order, and
/// then the layer's biases. Units are numbered through all layers, inputs first.
struct Topology {
  std::int32_t count = 0;
  Layer layers[kMaxLayers] = {};  // NOLINT(*-avoid-c-arrays): std::array is not usable in device code.
  bool operator==(const Topology&) const = default;

  EVINET_HOST_DEVICE int inputs() const { return layers[0].units; }
  EVINET_HOST_DEVICE int outputs() const { return layers[count - 1].units; }
  EVINET_HOST_DEVICE bool has_hidden_layer() const { return count > 2; }
  EVINET_HOST_DEVICE bool connected(int from, int to) const { return ((layers[to].sources >> from) & 1) != 0; }

  /// Weights into each unit of `layer`, the bias apart.
  EVINET_HOST_DEVICE int fan_in(int layer) const { return fan_in_before(layer, layer); }
  /// Units in the sources of `layer` that come before layer `end`.
  EVINET_HOST_DEVICE int fan_in_before(int layer, int end) const {
    int sum = 0;
    for (int from = 0; from < end; ++from) sum += connected(from, layer) ? layers[from].units : 0;
    return sum;
  }

  EVINET_HOST_DEVICE int first_unit(int layer) const {
    int sum = 0;
    for (int earlier = 0; earlier < layer; ++earlier) sum += layers[earlier].units;
    return sum;
  }
  EVINET_HOST_DEVICE int unit_count() const { return first_unit(count); }
  EVINET_HOST_DEVICE int hidden_units() const { return unit_count() - inputs() - outputs(); }

  EVINET_HOST_DEVICE int first_weight(int layer) const {
    int sum = 0;
    for (int earlier = 1; earlier < layer; ++earlier) sum += layers[earlier].units * (fan_in(earlier) + 1);
    return sum;
  }
  EVINET_HOST_DEVICE int weight_count() const { return first_weight(count); }
  /// Where the matrix of the connection `from` -> `to` starts.
  EVINET_HOST_DEVICE int matrix_start(int from, int to) const {
    return first_weight(to) + layers[to].units * fan_in_before(to, from);
  }
  EVINET_HOST_DEVICE int bias_start(int layer) const { return matrix_start(layer, layer); }
};

}  // namespace evinet
