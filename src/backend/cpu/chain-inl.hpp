// The pass of rules/chain.hpp on vectors.
#if defined(EVINET_CPU_CHAIN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EVINET_CPU_CHAIN_INL
#undef EVINET_CPU_CHAIN_INL
#else
#define EVINET_CPU_CHAIN_INL
#endif

#include <array>
#include <vector>

#include "backend/cpu/wide_units-inl.hpp"
#include "rules/chain.hpp"

HWY_BEFORE_NAMESPACE();
namespace evinet::cpu::HWY_NAMESPACE {

/// A matrix with any strides.
struct StridedFactors {
  const float* first;
  std::ptrdiff_t down, across;
};

/// Adds to each of `count` rows of `sums` its `terms` factors times the rows of `right`.
template <int kAtOnce = std::max(1, 8 / Units<float>::kVectors)>
HWY_NOINLINE void add_row_products(int count, int terms, StridedFactors left, const float* right, float* sums) {
  for (; count >= kAtOnce; count -= kAtOnce, left.first += kAtOnce * left.down, sums = wide_row(sums, kAtOnce)) {
    std::array<Units<float>, kAtOnce> own;
    for (int i = 0; i < kAtOnce; ++i) own[i] = Units(wide_row(sums, i));
    for (int term = 0; term < terms; ++term) {
      const Units row(wide_row(right, term));
      for (int i = 0; i < kAtOnce; ++i) own[i].add(left.first[i * left.down + term * left.across], row);
    }
    for (int i = 0; i < kAtOnce; ++i) own[i].write(wide_row(sums, i));
  }
  if constexpr (kAtOnce > 1) add_row_products<1>(count, terms, left, right, sums);
}

class ChainPass {
 public:
  explicit ChainPass(const Chain<double>& chain)
      : chain_(chain),
        shape_(chain.prior.shape),
        offsets_(static_cast<std::size_t>(chain.prior.inputs) * kRows),
        fractions_(offsets_.size()),
        outputs_(static_cast<std::size_t>(shape_.outputs) * kRows) {}

  HWY_NOINLINE void operator()(int begin, int end) {
    for (int i = 0; i < kWideUnits; ++i) {
      for (int j = 0; j < kWideUnits; ++j) wide_row(transposed_.data(), j)[i] = weights(shape_.unit_row(i))[j];
    }
    for (int first = begin; first < end; first += kRows) {
      locate(first, std::min(kRows, end - first));
      forward(first);
      backward();
    }
  }

 private:
  static constexpr int kRows = 32;
  static_assert(kRows == kWideUnits, "one type holds a tile and a layer's weights");
  struct alignas(64) Square : std::array<float, std::size_t{kRows} * kWideUnits> {
    float* row(int index) { return wide_row(data(), index); }
  };

  [[nodiscard]] const float* weights(int row) const { return wide_row(chain_.weights, row); }
  [[nodiscard]] float* gradient(int row) const { return wide_row(chain_.by_weight, row); }

  HWY_FLATTEN void locate(int first, int count) {
    for (int input = 0; input < chain_.prior.inputs; ++input) {
      const WideBlock block = chain_.prior.blocks[input];
      const double* places = chain_.places + input * chain_.pitch + first;
      int* offsets = &offsets_[static_cast<std::size_t>(input) * kRows];
      float* fractions = &fractions_[static_cast<std::size_t>(input) * kRows];
      // A category's last slot needs no neighbour above it.
      const int slots = block.count + (input < chain_.prior.numbers ? 0 : 1);
      OneThread::each(count, [=](int row) {
        const Between<float> at(static_cast<float>(places[row]), slots);
        offsets[row] = (block.first + at.slot) * kWideUnits;
        fractions[row] = at.fraction;
      });
    }
    count_ = 0;
    for (int row = 0; row < count; ++row) {
      if (chain_.sees(first + row)) seen_[count_++] = row;
    }
  }

  void forward(int first) {
    const int numbers = chain_.prior.numbers * kRows;
    const int inputs = chain_.prior.inputs * kRows;
    const float* slots = chain_.weights;
    for (int row = 0; row < count_; ++row) {
      Units z(weights(shape_.bias_row(0)));
      auto upper = Units<float>::zeros();
      int cell = seen_[row];
      for (; cell < numbers; cell += kRows) {
        z.add(1 - fractions_[cell], Units(slots + offsets_[cell]));
        upper.add(fractions_[cell], Units(slots + offsets_[cell] + kWideUnits));
      }
      for (; cell < inputs; cell += kRows) z.add(1, Units(slots + offsets_[cell]));
      z.add(1, upper);
      z.write(taps_[0].row(row));
      z.activate(taps_[1].row(row), slopes_[0].row(row));
      Units(weights(shape_.bias_row(1))).write(taps_[2].row(row));
    }
    add_row_products(count_, kWideUnits, {taps_[1].data(), kWideUnits, 1}, weights(shape_.unit_row(0)),
                     taps_[2].data());
    for (int row = 0; row < count_; ++row) {
      Units(taps_[2].row(row)).activate(taps_[2].row(row), slopes_[1].row(row));
      float* outputs = &outputs_[static_cast<std::size_t>(row) * shape_.outputs];
      for (int k = 0; k < shape_.outputs; ++k) {
        auto sum = Units<float>::zeros();
        for (int tap = 0; tap < kWideTaps; ++tap)
          sum.add(Units(taps_[tap].row(row)), Units(weights(shape_.tap_row(tap, k))));
        outputs[k] = chain_.weights[shape_.output_bias(k)] + sum.sum();
      }
    }
    for (int row = 0; row < count_; ++row) {
      float* outputs = &outputs_[static_cast<std::size_t>(row) * shape_.outputs];
      chain_.to_slopes(first + seen_[row], outputs);
      for (int k = 0; k < shape_.outputs; ++k) chain_.by_weight[shape_.output_bias(k)] += outputs[k];
    }
  }

  void backward() {
    for (int tap = 0; tap < kWideTaps; ++tap) {
      for (int row = 0; row < count_; ++row) Units<float>::zeros().write(deltas_[tap].row(row));
      add_row_products(count_, shape_.outputs, {outputs_.data(), shape_.outputs, 1}, weights(shape_.tap_row(tap, 0)),
                       deltas_[tap].data());
      add_row_products(shape_.outputs, count_, {outputs_.data(), 1, shape_.outputs}, taps_[tap].data(),
                       gradient(shape_.tap_row(tap, 0)));
    }
    for (int row = 0; row < count_; ++row) {
      auto delta = Units<float>::zeros();
      delta.add(Units(slopes_[1].row(row)), Units(deltas_[2].row(row)));
      delta.write(deltas_[2].row(row));
      delta.add_to(gradient(shape_.bias_row(1)));
    }
    add_row_products(count_, kWideUnits, {deltas_[2].data(), kWideUnits, 1}, transposed_.data(), deltas_[1].data());
    add_row_products(kWideUnits, count_, {taps_[1].data(), 1, kWideUnits}, deltas_[2].data(),
                     gradient(shape_.unit_row(0)));

    const int numbers = chain_.prior.numbers * kRows;
    const int inputs = chain_.prior.inputs * kRows;
    float* slots = chain_.by_weight;
    const int* offsets = offsets_.data();
    const float* fractions = fractions_.data();
    for (int row = 0; row < count_; ++row) {
      Units delta(deltas_[0].row(row));
      delta.add(Units(slopes_[0].row(row)), Units(deltas_[1].row(row)));
      delta.add_to(gradient(shape_.bias_row(0)));
      int cell = seen_[row];
      for (; cell < numbers; cell += kRows) {
        float* lower = slots + offsets[cell];
        const float fraction = fractions[cell];
        delta.add_to(lower, 1 - fraction);
        delta.add_to(lower + kWideUnits, fraction);
      }
      for (; cell < inputs; cell += kRows) delta.add_to(slots + offsets[cell]);
    }
  }

  std::array<Square, kWideTaps> taps_{}, deltas_{};
  std::array<Square, 2> slopes_{};
  Square transposed_{};
  const Chain<double>& chain_;
  WideShape shape_;
  std::vector<int> offsets_;  // For each input and row of the tile, as are the fractions.
  std::vector<float> fractions_;
  std::vector<float> outputs_;
  std::array<int, kRows> seen_{};  // The rows of the tile that are not held out. All else is by their place here.
  int count_ = 0;
};

/// Flattening compiles the rules' loops for this instruction set.
HWY_FLATTEN inline void chain_step(const Chain<double>& chain, int step, ChainPass& pass) {
  take_step(OneThread(), chain, step, pass);
}

}  // namespace evinet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
