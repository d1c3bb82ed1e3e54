// A network's outputs, and their uncertainty under a posterior factor M.
#if defined(EVINET_CPU_PREDICTION_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EVINET_CPU_PREDICTION_INL
#undef EVINET_CPU_PREDICTION_INL
#else
#define EVINET_CPU_PREDICTION_INL
#endif

#include "backend/cpu/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace evinet::cpu::HWY_NAMESPACE {

template <class T>
class Prediction {
 public:
  void predict(Tile<T>& tile, std::span<const double> weights, std::span<const double> posterior, host::RowRange rows,
               Evaluation& result) {
    const bool uncertainty = !result.variance.empty() || !result.tangents.empty();
    if (uncertainty) transpose_posterior(posterior.empty() ? 0 : tile.plan->weights, posterior);
    tile.sweep(weights, rows, [&](host::RowRange part) HWY_ATTR {
      for (int k = 0; k < result.outputs.cols; ++k) put(tile.values[tile.first_output() + k], part, result.outputs, k);
      for (int unit = 0; unit < result.units.cols; ++unit) put(tile.value(unit), part, result.units, unit);
      for (int c = 0; uncertainty && c < tile.outputs(); ++c) predict_uncertainty(tile, c, part, result);
    });
  }

 private:
  /// Rows of M in a block. Twice as many sums and three operands fit AVX2's sixteen registers.
  static constexpr int kFactorRows = 6;

  static void put(const T* row, host::RowRange part, Matrix& into, int col) {
    std::copy_n(row, part.size(), &into(part.begin, col));
  }

  /// Lays M out block after block, each transposed and as far as its last diagonal entry.
  void transpose_posterior(int size, std::span<const double> posterior) {
    factor_.clear();
    for (int first = 0; first < size; first += kFactorRows) {
      for (int col = 0; col < std::min(first + kFactorRows, size); ++col) {
        for (int row = first; row < first + kFactorRows; ++row) {
          factor_.push_back(row < size && col <= row ? posterior[packed_index(row, col)] : 0);
        }
      }
    }
  }

  /// Two vectors of data rows of J from `i` on, weight after weight in the flat order.
  HWY_INLINE static void form_jacobian(const Tile<T>& tile, Rows<T> deltas, int i, T* jacobian) {
    const int* flat = tile.plan->flat.data();
    for (const auto& bound : tile.layers) {
      for (int unit = bound.plan->first_unit; unit < bound.plan->end_unit(); ++unit) {
        const auto low = load(deltas[unit] + i);
        const auto high = load(deltas[unit] + i + kLanes<T>);
        for (const T* source : bound.sources) {
          T* out = jacobian + std::ptrdiff_t{2} * kLanes<T> * *flat++;
          store<T>(low * load(source + i), out);
          store<T>(high * load(source + i + kLanes<T>), out + kLanes<T>);
        }
      }
    }
  }

  HWY_NOINLINE void predict_uncertainty(Tile<T>& tile, int c, host::RowRange part, Evaluation& result) {
    const int size = tile.plan->weights;
    const bool with_tangents = !result.tangents.empty();
    const int rows = tile.computed_units() + 1 + (with_tangents ? size + kFactorRows : 0);
    const Rows<T> deltas{rows_.reserve(rows * kStride<T>), tile.inputs()};
    T* variance = deltas[tile.plan->units];
    const Rows<T> tangents = deltas.from(tile.plan->units + 1);
    T* jacobian = jacobian_.reserve(std::size_t{2} * kLanes<T> * size);
    for (int k = 0; k < tile.outputs(); ++k) {
      std::fill_n(deltas[tile.first_output() + k], tile.length, contrast(tile.likelihood(), tile.outputs(), c, k));
    }
    tile.backward(deltas);

    // A few data rows of J stay in the level 1 cache while all of M passes over them.
    for (int i = 0; i < tile.length; i += 2 * kLanes<T>) {
      form_jacobian(tile, deltas, i, jacobian);
      if (factor_.empty()) {
        for (int entry = 0; with_tangents && entry < 2 * size; ++entry) {
          store<T>(load(jacobian + entry * kLanes<T>), tangents[entry / 2] + i + entry % 2 * kLanes<T>);
        }
        continue;
      }
      std::array<Vector<T>, 2> squares{splat<T>(0), splat<T>(0)};
      const T* coefficients = factor_.data();
      for (int first = 0; first < size; first += kFactorRows) {
        std::array<std::array<Vector<T>, 2>, kFactorRows> sums;
        for (auto& pair : sums) pair.fill(splat<T>(0));
        const T* end = jacobian + std::ptrdiff_t{2} * kLanes<T> * std::min(first + kFactorRows, size);
        for (const T* entry = jacobian; entry < end; entry += 2 * kLanes<T>) {
          const std::array<Vector<T>, 2> entries{load_once(entry), load_once(entry + kLanes<T>)};
          for (auto& pair : sums) {
            const auto coefficient = hn::Set(Tag<T>(), *coefficients++);
            for (int v = 0; v < 2; ++v) pair[v] = hn::MulAdd(coefficient, entries[v], pair[v]);
          }
        }
        for (int row = 0; row < kFactorRows; ++row) {
          for (int v = 0; v < 2; ++v) {
            squares[v] = hn::MulAdd(sums[row][v], sums[row][v], squares[v]);
            if (with_tangents) store<T>(sums[row][v], tangents[first + row] + i + v * kLanes<T>);
          }
        }
      }
      for (int v = 0; v < 2; ++v) store<T>(squares[v], variance + i + v * kLanes<T>);
    }
    if (!result.variance.empty()) put(variance, part, result.variance, c);
    for (int row = 0; with_tangents && row < size; ++row) put(tangents[row], part, result.tangents[c], row);
  }

  std::vector<T> factor_;
  Scratch<T> rows_, jacobian_;
};

}  // namespace evinet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
