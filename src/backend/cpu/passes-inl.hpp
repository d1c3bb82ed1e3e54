// Whole passes over a range of rows, tile by tile, in one number type.
#if defined(EVINET_CPU_PASSES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EVINET_CPU_PASSES_INL
#undef EVINET_CPU_PASSES_INL
#else
#define EVINET_CPU_PASSES_INL
#endif

#include <type_traits>

#include "backend/cpu/hessian-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace evinet::cpu::HWY_NAMESPACE {

template <class T>
class Passes {
 public:
  Tile<T> tile;

  void sum(host::Pass pass, std::span<const double> weights, host::RowRange rows) {
    using host::Pass;
    const Plan& plan = *tile.plan;
    tile.set_weights(weights);
    error_ = 0;
    if (pass != Pass::error) gradient_.assign(plan.weights + kDotWidth, T(0));
    if (pass == Pass::gauss_newton || pass == Pass::hessian) curvature_.clear(plan.weights);
    if (pass == Pass::gauss_newton) gauss_newton_.start(plan);

    const int step = Tile<T>::tile_rows(rows);
    for (int begin = rows.begin; begin < rows.end; begin += step) {
      tile.load_rows({begin, std::min(begin + step, rows.end)});
      tile.forward(pass == Pass::error ? 0 : pass == Pass::hessian ? 2 : 1);
      error_ += tile.error();
      if (pass == Pass::error) continue;
      tile.backward(pass == Pass::hessian);
      for (const auto& bound : tile.layers) {
        const LayerPlan& layer = *bound.plan;
        add_dots<T>(tile.deltas[layer.first_unit], layer.units, bound.sources.data(), layer.fan(), tile.length,
                    &gradient_[layer.first_weight], layer.fan());
      }
      if (pass == Pass::gauss_newton) gauss_newton_.add(tile, curvature_);
      if constexpr (std::is_same_v<T, double>) {
        if (pass == Pass::hessian) hessian_.add(tile, curvature_);
      }
    }
    if (pass == Pass::gauss_newton) gauss_newton_.finish(plan, curvature_);
  }

  void add_sums(host::Sums& total) {
    const std::vector<int>& flat = tile.plan->flat;
    total.error += error_;
    for (int i = 0; i < total.gradient.size(); ++i) total.gradient[flat[i]] += gradient_[i];
    const std::ptrdiff_t size = total.curvature.rows;
    double* lower = total.curvature.values.data();
    for (int i = 0; i < size; ++i) {
      const T* row = curvature_.at(i, 0);
      const std::ptrdiff_t a = flat[i];
      for (int j = i; j < size; ++j) {
        const std::ptrdiff_t b = flat[j];
        lower[std::min(a, b) * size + std::max(a, b)] += row[j];
      }
    }
  }

  void predict(std::span<const double> weights, std::span<const double> posterior, host::RowRange rows,
               Evaluation& result) {
    const bool uncertainty = !result.variance.empty() || !result.tangents.empty();
    tile.set_weights(weights);
    if (uncertainty) transpose_posterior(posterior);
    for (int begin = rows.begin; begin < rows.end; begin += kTileRows<T>) {
      const host::RowRange part{begin, std::min(begin + kTileRows<T>, rows.end)};
      tile.load_rows(part);
      tile.forward(uncertainty ? 1 : 0);
      for (int k = 0; k < result.outputs.cols; ++k) put(tile.values[tile.first_output() + k], part, result.outputs, k);
      for (int unit = 0; unit < result.units.cols; ++unit) put(tile.values[unit], part, result.units, unit);
      for (int c = 0; uncertainty && c < tile.outputs(); ++c) predict_uncertainty(c, part, result);
    }
  }

 private:
  static constexpr int kFactorRows = 6;

  static void put(const T* row, host::RowRange part, Matrix& into, int col) {
    std::copy_n(row, part.size(), &into(part.begin, col));
  }

  /// Lays M out for Combination: kFactorRows rows at a time, transposed, as far as their last diagonal entry.
  void transpose_posterior(std::span<const double> posterior) {
    const int size = tile.plan->weights;
    factor_.clear();
    for (int first = 0; first < size; first += kFactorRows) {
      for (int col = 0; col < std::min(first + kFactorRows, size); ++col) {
        for (int row = first; row < first + kFactorRows; ++row) {
          factor_.push_back(row < size && col <= row ? posterior[packed_index(row, col)] : 0);
        }
      }
    }
  }

  void predict_uncertainty(int c, host::RowRange part, Evaluation& result) {
    const int size = tile.plan->weights;
    for (int k = 0; k < tile.outputs(); ++k) {
      std::fill_n(tile.seeds[k], tile.length, contrast(tile.likelihood(), tile.outputs(), c, k));
    }
    tile.backward();
    jacobian_.form(tile);
    flat_rows_.resize(size);
    for (int i = 0; i < size; ++i) flat_rows_[tile.plan->flat[i]] = jacobian_.rows[i];

    const Rows<T> tangents{tangents_.reserve((result.tangents.empty() ? 1 : 1 + size + kFactorRows) * kStride<T>)};
    T* variance = tangents[0];
    // A few data rows of J stay in the level 1 cache while all of M passes over them.
    for (int i = 0; i < tile.length; i += kGrain<T>) {
      auto low = splat<T>(0);
      auto high = splat<T>(0);
      const T* coefficients = factor_.data();
      for (int first = 0; first < size; first += kFactorRows) {
        const int end = std::min(first + kFactorRows, size);
        const Combination<kFactorRows, T> block(coefficients, kFactorRows, flat_rows_.data(), end, i);
        coefficients += static_cast<std::ptrdiff_t>(kFactorRows) * end;
        for (int row = 0; row < kFactorRows; ++row) {
          low = hn::MulAdd(block.low[row], block.low[row], low);
          high = hn::MulAdd(block.high[row], block.high[row], high);
        }
        if (!result.tangents.empty()) block.store_at(tangents[1 + first] + i);
      }
      store<T>(low, variance + i);
      store<T>(high, variance + i + kLanes<T>);
    }
    if (!result.variance.empty()) put(variance, part, result.variance, c);
    for (int row = 0; !result.tangents.empty() && row < size; ++row)
      put(tangents[1 + row], part, result.tangents[c], row);
  }

  double error_ = 0;
  std::vector<T> gradient_;
  UpperSums<T> curvature_;
  GaussNewton<T> gauss_newton_;
  ExactHessian<T> hessian_;

  Jacobian<T> jacobian_;
  std::vector<const T*> flat_rows_;
  std::vector<T> factor_;
  Scratch<T> tangents_;
};

}  // namespace evinet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
