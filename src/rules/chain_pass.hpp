#pragma once
#include "rules/chain.hpp"

namespace evinet {

constexpr int kChainTileRows = 32;

/// The `pass` of chain.hpp for any Team, a tile of rows at a time. Every sum is made by one member in a fixed order.
template <class T, class Team>
class TeamPass {
 public:
  /// The taps of each row, and the derivatives by them. The extra entry spreads rows over a GPU's memory banks.
  static constexpr int kRowPitch = 2 * kWideTaps * kWideUnits + 1;
  static constexpr int kTileSize = kChainTileRows * kRowPitch;

  /// `tile` has room for kTileSize, and `outputs` for those of kChainTileRows.
  EVINET_HOST_DEVICE TeamPass(const Chain<T>& chain, float* tile, float* outputs)
      : chain_(chain), tile_(tile), outputs_(outputs) {}

  EVINET_HOST_DEVICE void operator()(int batch) {
    const int end = chain_.batch_start(batch + 1);
    for (first_ = chain_.batch_start(batch); first_ < end; first_ += kChainTileRows) {
      rows_ = smaller(kChainTileRows, end - first_);
      forward();
      backward();
      add_gradient();
    }
  }

 private:
  [[nodiscard]] EVINET_HOST_DEVICE float* tap(int row, int index) const {
    return wide_row(tile_ + row * kRowPitch, index);
  }
  [[nodiscard]] EVINET_HOST_DEVICE float* delta(int row, int index) const { return tap(row, kWideTaps + index); }
  [[nodiscard]] EVINET_HOST_DEVICE const float* weights(int row) const { return wide_row(chain_.weights, row); }
  [[nodiscard]] EVINET_HOST_DEVICE float& output(int row, int k) const {
    return outputs_[row * chain_.prior.shape.outputs + k];
  }
  [[nodiscard]] EVINET_HOST_DEVICE Between<float> between(int row, int input) const {
    const WideBlock& block = chain_.prior.blocks[input];
    Between<float> at(static_cast<float>(chain_.places[input * chain_.pitch + first_ + row]), block.count);
    at.slot += block.first;
    return at;
  }
  /// Calls `body(index, lane)` for each lane of `count` rows.
  template <class Body>
  EVINET_HOST_DEVICE static void each_lane(int count, const Body& body) {
    Team::rows(count, [&](int index, const auto& lanes) { lanes([&](int j) { body(index, j); }); });
  }

  /// Leaves the second layer's slopes in its deltas.
  EVINET_HOST_DEVICE void forward() const {
    const WideShape shape = chain_.prior.shape;
    each_lane(rows_, [&](int row, int j) {
      float z = weights(shape.bias_row(0))[j];
      for (int input = 0; input < chain_.prior.inputs; ++input) {
        const Between<float> at = between(row, input);
        z += (1 - at.fraction) * weights(at.slot)[j] + at.fraction * weights(at.slot + 1)[j];
      }
      tap(row, 0)[j] = z;
      tap(row, 1)[j] = wide_unit(z, wide_slope(z));
    });
    each_lane(rows_, [&](int row, int j) {
      float z = weights(shape.bias_row(1))[j];
      for (int i = 0; i < kWideUnits; ++i) z += tap(row, 1)[i] * weights(shape.unit_row(i))[j];
      delta(row, 2)[j] = wide_slope(z);
      tap(row, 2)[j] = wide_unit(z, wide_slope(z));
    });
    Team::each(rows_ * shape.outputs, [&](int index) {
      const int k = index / rows_;
      float sum = chain_.weights[shape.output_bias(k)];
      for (int t = 0; t < kWideTaps; ++t) {
        for (int j = 0; j < kWideUnits; ++j) sum += tap(index % rows_, t)[j] * weights(shape.tap_row(t, k))[j];
      }
      output(index % rows_, k) = sum;
    });
  }

  /// Leaves the derivatives by the first layer's sums in delta 0, and by the second's in delta 2.
  EVINET_HOST_DEVICE void backward() const {
    const WideShape shape = chain_.prior.shape;
    Team::each(rows_, [&](int row) {
      chain_.to_slopes(first_ + row, &output(row, 0));
      for (int k = 0; !chain_.sees(first_ + row) && k < shape.outputs; ++k) output(row, k) = 0;
    });
    each_lane(rows_ * kWideTaps, [&](int index, int j) {
      const int row = index / kWideTaps;
      const int t = index % kWideTaps;
      float sum = 0;
      for (int k = 0; k < shape.outputs; ++k) sum += output(row, k) * weights(shape.tap_row(t, k))[j];
      delta(row, t)[j] = t == 2 ? delta(row, t)[j] * sum : sum;
    });
    each_lane(rows_, [&](int row, int i) {
      float sum = delta(row, 1)[i];
      for (int j = 0; j < kWideUnits; ++j) sum += delta(row, 2)[j] * weights(shape.unit_row(i))[j];
      delta(row, 0)[i] += sum * wide_slope(tap(row, 0)[i]);
    });
  }

  EVINET_HOST_DEVICE void add_gradient() const {
    const WideShape shape = chain_.prior.shape;
    each_lane(chain_.prior.inputs, [&](int input, int j) {
      for (int row = 0; row < rows_; ++row) {
        const Between<float> at = between(row, input);
        wide_row(chain_.by_weight, at.slot)[j] += (1 - at.fraction) * delta(row, 0)[j];
        wide_row(chain_.by_weight, at.slot + 1)[j] += at.fraction * delta(row, 0)[j];
      }
    });
    each_lane(shape.rows() - shape.slots, [&](int index, int j) {
      const int to = shape.slots + index;
      const int tapped = to - shape.tap_row(0, 0);
      const int k = to * kWideUnits + j - shape.output_bias(0);
      float sum = 0;
      for (int row = 0; row < rows_; ++row) {
        if (to < shape.unit_row(0)) {
          sum += delta(row, 2 * index)[j];
        } else if (tapped < 0) {
          sum += tap(row, 1)[to - shape.unit_row(0)] * delta(row, 2)[j];
        } else if (k < 0) {
          sum += output(row, tapped % shape.outputs) * tap(row, tapped / shape.outputs)[j];
        } else if (k < shape.outputs) {
          sum += output(row, k);
        }
      }
      wide_row(chain_.by_weight, to)[j] += sum;
    });
  }

  const Chain<T>& chain_;
  float* tile_;
  float* outputs_;
  int first_ = 0;
  int rows_ = 0;
};

}  // namespace evinet
