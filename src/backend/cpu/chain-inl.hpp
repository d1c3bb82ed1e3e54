// The pass of rules/chain.hpp on vectors.
#if defined(EVINET_CPU_CHAIN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EVINET_CPU_CHAIN_INL
#undef EVINET_CPU_CHAIN_INL
#else
#define EVINET_CPU_CHAIN_INL
#endif

#include <array>

#include "backend/cpu/activations-inl.hpp"
#include "backend/cpu/chain_rows.hpp"
#include "backend/cpu/products-inl.hpp"
#include "backend/cpu/wide_units-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace evinet::cpu::HWY_NAMESPACE {

/// A matrix with any strides.
struct StridedFactors {
  const float* first;
  std::ptrdiff_t down, across;
};

/// Rows `first` on of some matrix of kWideUnits columns, in registers.
template <int kCount>
struct UnitRows {
  int first;
  std::array<Units<float>, kCount> at;

  /// Calls `visit(row, its units)`.
  template <class Visit>
  HWY_INLINE void each(Visit visit) {
    HWY_UNROLL(8)
    for (int i = 0; i < kCount; ++i) visit(first + i, at[i]);
  }
  HWY_INLINE void fill(const Units<float>& units) {
    for (int i = 0; i < kCount; ++i) at[i] = units;
  }
  /// Adds these rows of `left`, which has `terms` columns, times `right`.
  HWY_INLINE void add_products(int terms, StridedFactors left, const float* right) {
    const float* factors = left.first + first * left.down;
    for (int term = 0; term < terms; ++term, factors += left.across, right += kWideUnits) {
      std::array<Vector<float>, kCount> held;
      for (int i = 0; i < kCount; ++i) held[i] = hn::Set(Tag<float>(), factors[i * left.down]);
      for (int v = 0; v < Units<float>::kVectors; ++v) {
        const auto passing = load_once(right + v * kLanes<float>);
        for (int i = 0; i < kCount; ++i) at[i].at[v] = hn::MulAdd(held[i], passing, at[i].at[v]);
      }
    }
  }
};

/// As many as leave registers for the operands.
constexpr int kUnitRowsAtOnce = std::max(1, (kRegisters == 32 ? 16 : 12) / Units<float>::kVectors);

/// Calls `body(UnitRows)` until the rows from `first` to `end` are covered.
template <int kCount = kUnitRowsAtOnce, class Body>
HWY_INLINE void in_registers(int first, int end, Body body) {
  for (; first + kCount <= end; first += kCount) body(UnitRows<kCount>{first});
  if constexpr (kCount > 1) in_registers<(kCount + 1) / 2>(first, end, body);
}

class ChainPass {
 public:
  explicit ChainPass(const Chain<double>& chain)
      : chain_(chain),
        shape_(chain.prior.shape),
        stretches_(chain),
        outputs_(memory_.reserve(shape_.outputs * kRows)) {}

  HWY_NOINLINE void operator()(int batch) {
    for (int i = 0; i < kWideUnits; ++i) {
      for (int j = 0; j < kWideUnits; ++j) transposed_.row(j)[i] = weights(shape_.unit_row(i))[j];
    }
    stretches_.each(batch, [&](const ChainRows& rows) HWY_ATTR {
      gather(rows);
      for (int first = 0; first < rows.count; first += kRows) {
        const int count = std::min(kRows, rows.count - first);
        forward(sums_.row(first), count);
        to_slopes(rows, first);
        backward(sums_.row(first), count);
      }
      scatter(rows);
    });
  }

 private:
  /// The layers above the slots take this many rows at a time.
  static constexpr int kRows = kWideUnits;
  /// The weights of so many slots stay in the level 1 cache while all the rows pass.
  static constexpr int kSlotsAtOnce = 160;

  template <int kCount>
  struct alignas(64) Block : std::array<float, std::size_t{kCount} * kWideUnits> {
    float* row(int index) { return wide_row(this->data(), index); }
  };

  [[nodiscard]] const float* weights(int row) const { return wide_row(chain_.weights, row); }
  [[nodiscard]] float* gradient(int row) const { return wide_row(chain_.by_weight, row); }

  /// Sets the first layer's sums.
  HWY_NOINLINE void gather(const ChainRows& rows) {
    const WidePrior& prior = chain_.prior;
    const float* slots = chain_.weights;
    int begin = 0;
    do {
      int end = std::min(begin + 1, prior.inputs);
      while (end < prior.inputs && prior.blocks[end + 1].first - prior.blocks[begin].first <= kSlotsAtOnce) ++end;
      const int numbers_end = clamped(prior.numbers, begin, end);
      constexpr int kAtOnce = std::max(1, 8 / Units<float>::kVectors);
      for (UnitRows<kAtOnce> z{0}; z.first < rows.count; z.first += kAtOnce) {
        z.each([&](int row, Units<float>& own)
                   HWY_ATTR { own = Units(begin == 0 ? weights(shape_.bias_row(0)) : sums_.row(row)); });
        const ChainRows::Link* links = rows.slots.data() + std::ptrdiff_t{begin} * rows.pitch;
        for (int input = begin; input < numbers_end; ++input, links += rows.pitch) {
          z.each([&](int row, Units<float>& own)
                     HWY_ATTR { own.add_between(links[row].fraction, slots + links[row].offset); });
        }
        for (int input = numbers_end; input < end; ++input, links += rows.pitch)
          z.each([&](int row, Units<float>& own) HWY_ATTR { own.add(Units(slots + links[row].offset)); });
        z.each([&](int row, Units<float>& own) HWY_ATTR { own.write(sums_.row(row)); });
      }
      begin = end;
    } while (begin < prior.inputs);
  }

  /// Sets the outputs, and leaves the second layer's slopes in its deltas.
  HWY_NOINLINE void forward(const float* z, int count) {
    for (int row = 0; row < count; ++row) Units(wide_row(z, row)).activate(first_.row(row), slopes_.row(row));
    in_registers(0, count, [&](auto sums) HWY_ATTR {
      sums.fill(Units(weights(shape_.bias_row(1))));
      sums.add_products(kWideUnits, {first_.data(), kWideUnits, 1}, weights(shape_.unit_row(0)));
      sums.each([&](int row, Units<float>& own) HWY_ATTR { own.activate(second_.row(row), deltas_.row(row)); });
    });
    const std::array<const float*, kWideTaps> taps = {z, first_.data(), second_.data()};
    for (int k = 0; k < shape_.outputs; ++k) {
      float* outputs = outputs_ + std::ptrdiff_t{k} * kRows;
      std::fill_n(outputs, kRows, chain_.weights[shape_.output_bias(k)]);
      for (int first = 0; first < count; first += kDotWidth) {
        std::array<Vector<float>, kDotWidth> sums;
        sums.fill(splat<float>(0));
        for (int tap = 0; tap < kWideTaps; ++tap) {
          for (int at = 0; at < kWideUnits; at += kLanes<float>) {
            const auto own = load_once(weights(shape_.tap_row(tap, k)) + at);
            for (int i = 0; i < kDotWidth; ++i)
              sums[i] = hn::MulAdd(own, load(wide_row(taps[tap], first + i) + at), sums[i]);
          }
        }
        add_totals<float>(sums, outputs + first);
      }
    }
  }

  /// Chain::to_slopes, with a lane for each row.
  HWY_NOINLINE void to_slopes(const ChainRows& rows, int first) {
    const int size = shape_.outputs * kRows;
    for (int at = 0; at < kRows; at += kLanes<float>) {
      if (chain_.likelihood == Likelihood::softmax)
        vector_softmax<float>(outputs_ + at, outputs_ + at, shape_.outputs, kRows);
      for (int i = at, cell = first + at; i < size; i += kRows, cell += rows.pitch) {
        const auto own = load(outputs_ + i);
        const auto mean = chain_.likelihood == Likelihood::bernoulli ? vector_logistic<float>(own) : own;
        store<float>(load(&rows.weights[cell]) * (mean - load(&rows.targets[cell])), outputs_ + i);
      }
    }
    for (int k = 0; k < shape_.outputs; ++k)
      chain_.by_weight[shape_.output_bias(k)] += Units<float>(wide_row(outputs_, k)).sum();
  }

  /// Adds the transpose of `left` times `right`, which have `count` rows, to `rows` rows of the gradient.
  HWY_NOINLINE void add_gradient(int first_row, int rows, StridedFactors left, const float* right, int count) {
    float* target = gradient(first_row);
    in_registers(0, rows, [&](auto sums) HWY_ATTR {
      sums.each([&](int row, Units<float>& own) HWY_ATTR { own = Units<float>(wide_row(target, row)); });
      sums.add_products(count, left, right);
      sums.each([&](int row, Units<float>& own) HWY_ATTR { own.write(wide_row(target, row)); });
    });
  }

  /// Replaces the sums by the derivatives by them.
  HWY_NOINLINE void backward(float* z, int count) {
    const int outputs = shape_.outputs;
    const std::array<const float*, kWideTaps> taps = {z, first_.data(), second_.data()};
    for (int tap = 0; tap < kWideTaps; ++tap)
      add_gradient(shape_.tap_row(tap, 0), outputs, {outputs_, kRows, 1}, taps[tap], count);

    const StridedFactors by_output{outputs_, 1, kRows};
    Units<float> by_bias(gradient(shape_.bias_row(1)));
    in_registers(0, count, [&](auto sums) HWY_ATTR {
      sums.fill(Units<float>::zeros());
      sums.add_products(outputs, by_output, weights(shape_.tap_row(2, 0)));
      sums.each([&](int row, Units<float>& own) HWY_ATTR {
        own.scale(Units<float>(deltas_.row(row)));
        own.write(deltas_.row(row));
        by_bias.add(own);
      });
    });
    by_bias.write(gradient(shape_.bias_row(1)));
    add_gradient(shape_.unit_row(0), kWideUnits, {first_.data(), 1, kWideUnits}, deltas_.data(), count);

    in_registers(0, count, [&](auto sums) HWY_ATTR {
      sums.fill(Units<float>::zeros());
      sums.add_products(kWideUnits, {deltas_.data(), kWideUnits, 1}, transposed_.data());
      sums.add_products(outputs, by_output, weights(shape_.tap_row(1, 0)));
      sums.each([&](int row, Units<float>& own) HWY_ATTR { own.scale(Units<float>(slopes_.row(row))); });
      sums.add_products(outputs, by_output, weights(shape_.tap_row(0, 0)));
      sums.each([&](int row, Units<float>& own) HWY_ATTR { own.write(wide_row(z, row)); });
    });
    by_bias = Units<float>(gradient(shape_.bias_row(0)));
    for (int row = 0; row < count; ++row) by_bias.add(Units<float>(wide_row(z, row)));
    by_bias.write(gradient(shape_.bias_row(0)));
  }

  /// Adds the derivatives by the sums to those by the slots.
  HWY_NOINLINE void scatter(const ChainRows& rows) {
    constexpr int kAtOnce = kRegisters / Units<float>::kVectors >= 16 ? 2 : 1;
    const float* deltas = sums_.data();
    float* slots = chain_.by_weight;
    const ChainRows::Link* member = rows.members.data();
    for (const auto [offset, count] : rows.segments) {
      std::array<Units<float>, kAtOnce> both, upper;
      both.fill(Units<float>::zeros());
      upper.fill(Units<float>::zeros());
      const ChainRows::Link* end = member + count;
      do {
        for (int i = 0; i < 2; ++i, ++member) {
          const Units delta(deltas + member->offset);
          both[i % kAtOnce].add(delta);
          upper[i % kAtOnce].add(member->fraction, delta);
        }
      } while (member < end);
      if constexpr (kAtOnce == 2) {
        both[0].add(both[1]);
        upper[0].add(upper[1]);
      }
      both[0].add(-1, upper[0]);
      both[0].add_to(slots + offset);
      upper[0].add_to(slots + offset + kWideUnits);
    }
  }

  Block<ChainRows::kMost + 1> sums_{};
  Block<kRows> first_{}, slopes_{}, second_{}, deltas_{};  // Each layer's units, and what becomes its derivatives.
  Block<kWideUnits> transposed_{};
  const Chain<double>& chain_;
  WideShape shape_;
  ChainStretches stretches_;
  Scratch<float> memory_;
  float* outputs_;  // For each output and row.
};

/// Flattening compiles the rules' loops for this instruction set.
HWY_FLATTEN inline void chain_step(const Chain<double>& chain, int step, ChainPass& pass) {
  take_step(OneThread(), chain, step, pass);
}

}  // namespace evinet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
