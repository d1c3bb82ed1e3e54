// A drawn wide network's predictions, in double.
#if defined(EVINET_CPU_WIDE_PREDICTION_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EVINET_CPU_WIDE_PREDICTION_INL
#undef EVINET_CPU_WIDE_PREDICTION_INL
#else
#define EVINET_CPU_WIDE_PREDICTION_INL
#endif

#include <array>

#include "backend/backend.hpp"
#include "backend/cpu/wide_units-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace evinet::cpu::HWY_NAMESPACE {

inline void add_slots(const SlotQuery& query, double* sums) {
  const auto [inputs, places, factor] = query;
  for (auto place = places.begin(); place != places.end(); sums += kWideUnits) {
    Units<double> sum(sums);
    for (const auto& [slots, count, between] : inputs) {
      if (between) {
        const Between<double> at(*place++, count);
        sum.add(factor * (1 - at.fraction), Units(wide_row(slots, at.slot)));
        sum.add(factor * at.fraction, Units(wide_row(slots, at.slot + 1)));
      } else {
        sum.add(factor, Units(wide_row(slots, static_cast<int>(*place++))));
      }
    }
    sum.write(sums);
  }
}

inline Matrix wide_outputs(WideShape shape, std::span<const double> weights, const Matrix& sums) {
  const auto row_of = [&](int index) { return wide_row(weights.data(), index); };
  Matrix outputs(sums.cols, shape.outputs);
  std::array<double, kWideUnits> first{}, second{}, slopes{};
  for (int row = 0; row < outputs.rows; ++row) {
    const double* z = sums.column(row).data();
    Units(z).activate(first.data(), slopes.data());
    Units sum(row_of(shape.bias_row(1)));
    for (int i = 0; i < kWideUnits; ++i) sum.add(first[i], Units(row_of(shape.unit_row(i))));
    sum.activate(second.data(), slopes.data());
    const std::array<const double*, kWideTaps> taps = {z, first.data(), second.data()};
    for (int k = 0; k < shape.outputs; ++k) {
      auto terms = Units<double>::zeros();
      for (int tap = 0; tap < kWideTaps; ++tap) terms.add(Units(taps[tap]), Units(row_of(shape.tap_row(tap, k))));
      outputs(row, k) = weights[shape.output_bias(k)] + terms.sum();
    }
  }
  return outputs;
}

}  // namespace evinet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
