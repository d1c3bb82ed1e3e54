#pragma once
#include <span>

#include "run/search.hpp"

// Networks of one hidden level: a layer for each activation in use, side by side.
namespace evinet {

/// The precision of the weights from the inputs into units with this activation; `otherwise` if there are none yet.
[[nodiscard]] double grown_input_alpha(const Network& network, Activation activation, double otherwise);

/// The precision of a grown network's output weights, which is fixed.
[[nodiscard]] double grown_output_alpha(const Search& search);

/// `network`, which is constant or was grown, with one more unit: `theta` holds its weights and then its bias. Its
/// output weights are zero. In regression each layer has a precision of its own, which starts no higher than the new
/// unit needs; for classes the prior is that of `input_scale`.
[[nodiscard]] Network with_unit(const Search& search, const Network& network, Activation activation,
                                std::span<const double> theta, double input_scale);

/// A grown network's output layer, as a linear model of the hidden units' values.
struct OutputLayer {
  DataView data;
  Network linear;
  std::vector<int> origins;  ///< Each weight's index in the whole network.
};

/// `units` is Evaluation::units of `network` on `data`.
[[nodiscard]] OutputLayer output_layer(const DataView& data, const Network& network, const Matrix& units);

/// `network` without the units that move its outputs by less than the noise. `units` is Evaluation::units.
[[nodiscard]] Network without_idle_units(Network network, const Matrix& units);

}  // namespace evinet
