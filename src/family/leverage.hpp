#pragma once
#include <algorithm>

#include "backend/data_rows.hpp"

// A training row's leverage h is how far its own target moves its prediction. With the network linearised, leaving the
// row out would divide its residual by 1 - h.
namespace evinet {

// Tuned on regression.
/// The linearisation means little for a row that nearly decides its own prediction, so h counts as no more than this.
constexpr double kLargestLeverage = 0.95;

/// In regression. `seen` is the network's evaluation on `data`, with the variance.
[[nodiscard]] inline double leverage(const DataView& data, const Network& network, const Evaluation& seen, int row,
                                     int k) {
  return std::min(network.beta * row_noise_weights(data, row)[k] * seen.variance(row, k), kLargestLeverage);
}

}  // namespace evinet
