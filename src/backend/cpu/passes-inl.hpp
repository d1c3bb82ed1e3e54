// Sums over a range of rows, tile by tile, in one number type.
#if defined(EVINET_CPU_PASSES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EVINET_CPU_PASSES_INL
#undef EVINET_CPU_PASSES_INL
#else
#define EVINET_CPU_PASSES_INL
#endif

#include <type_traits>

#include "backend/cpu/gauss_newton-inl.hpp"
#include "backend/cpu/hessian-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace evinet::cpu::HWY_NAMESPACE {

template <class T>
class Passes {
 public:
  Tile<T> tile;

  /// `curvature` is read only by a Gauss-Newton pass. The Hessian is only summed in double.
  void sum(host::Pass pass, const CurvaturePlan& curvature, std::span<const double> weights, host::RowRange rows) {
    using host::Pass;
    pass_ = pass;
    error_ = 0;
    if (pass != Pass::error) gradient_.assign(tile.plan->weights + kDotWidth, T(0));
    if (pass == Pass::gauss_newton) gauss_newton_.start(curvature);
    if (pass == Pass::hessian) hessian_.start(*tile.plan);

    const Rows<T> deltas{deltas_.reserve(tile.computed_units() * kStride<T>), tile.inputs()};
    tile.sweep(weights, rows, [&](host::RowRange) HWY_ATTR {
      error_ += likelihood_.error(tile, deltas.from(tile.first_output()));
      if (pass == Pass::error) return;
      tile.backward(deltas);
      for (const auto& bound : tile.layers) tile.add_by_weight(*bound.plan, deltas, bound.sources, gradient_.data());
      if (pass == Pass::gauss_newton) gauss_newton_.add(tile, likelihood_);
      if constexpr (std::is_same_v<T, double>) {
        if (pass == Pass::hessian) hessian_.add(tile, likelihood_, deltas);
      }
    });
  }

  void add_sums(host::Sums& total, host::Turn turn) const {
    total.error += error_;
    for (int i = 0; i < total.gradient.size(); ++i) total.gradient[tile.plan->flat[i]] += gradient_[i];
    if (pass_ == host::Pass::gauss_newton) gauss_newton_.write(total, turn);
    if (pass_ == host::Pass::hessian) hessian_.write(*tile.plan, total.curvature, turn.first);
  }

 private:
  host::Pass pass_ = host::Pass::error;
  double error_ = 0;
  std::vector<T> gradient_;
  Scratch<T> deltas_;
  TileLikelihood<T> likelihood_;
  GaussNewton<T> gauss_newton_;
  ExactHessian<T> hessian_;
};

}  // namespace evinet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
