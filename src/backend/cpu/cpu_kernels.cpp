// The cpu back end: Highway compiles these kernels for several instruction sets, and picks one at run time.

// The kernels keep vectors in arrays, which the scalable instruction sets do not allow.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
// That leaves 64-bit Arm with NEON, which all its processors have. This turns off Highway's choice at run time, under
// which g++ would compile the kernels for NEON with AES, and then refuse to construct a std::array of their vectors.
#ifdef __aarch64__
#define TOOLCHAIN_MISS_SYS_AUXV_H
#endif

// Included before Highway sets a target, so that their inline functions are compiled for the baseline.
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>
#include <numeric>
#include <utility>

#include "backend/cpu/chain_rows.hpp"
#include "backend/cpu/cpu_kernels.hpp"
#include "backend/cpu/curvature_plan.hpp"
#include "backend/cpu/flush_to_zero.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/cpu_kernels.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/chain-inl.hpp"
#include "backend/cpu/cholesky-inl.hpp"
#include "backend/cpu/kernel_matrix-inl.hpp"
#include "backend/cpu/passes-inl.hpp"
#include "backend/cpu/prediction-inl.hpp"
#include "backend/cpu/unit-inl.hpp"
#include "backend/cpu/wide_prediction-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace evinet::cpu::HWY_NAMESPACE {

class CpuKernels final : public host::Kernels {
 public:
  void bind(const DataView& data, const Topology& topology) override {
    if (topology != plan_.topology) {
      plan_ = Plan(topology);
      curvature_plan_.blocks.clear();
    }
    data_ = &data;
    single_.tile.plan = precise_.tile.plan = nullptr;
  }

  void sum(host::Pass pass, Arithmetic arithmetic, std::span<const double> weights, host::RowRange rows) override {
    const FlushToZero flush;
    if (pass == host::Pass::gauss_newton && curvature_plan_.blocks.empty()) curvature_plan_ = CurvaturePlan(plan_);
    summed_in_float_ = arithmetic == Arithmetic::single && pass != host::Pass::hessian;
    summed_in_float_ ? ready(single_).sum(pass, curvature_plan_, weights, rows)
                     : ready(precise_).sum(pass, curvature_plan_, weights, rows);
  }

  void add_sums(host::Sums& total, host::Turn turn) override {
    summed_in_float_ ? single_.add_sums(total, turn) : precise_.add_sums(total, turn);
  }

  void predict(std::span<const double> weights, std::span<const double> posterior, host::RowRange rows,
               Evaluation& result) override {
    const FlushToZero flush;
    prediction_.predict(ready(precise_).tile, weights, posterior, rows, result);
  }

  bool solve(Arithmetic arithmetic, const Matrix& lower, std::span<const double> ridge,
             std::span<double> vector) override {
    const FlushToZero flush;
    return arithmetic == Arithmetic::single ? single_cholesky_.solve(lower, ridge, vector)
                                            : precise_cholesky_.solve(lower, ridge, vector);
  }

  bool invert(Arithmetic arithmetic, const Matrix& lower, std::span<const double> ridge, bool with_factor,
              host::Inverse& inverse) override {
    const FlushToZero flush;
    return arithmetic == Arithmetic::single ? single_cholesky_.invert(lower, ridge, with_factor, inverse)
                                            : precise_cholesky_.invert(lower, ridge, with_factor, inverse);
  }

  host::UnitDerivatives unit_derivatives(const UnitProblem& problem, Activation activation,
                                         std::span<const double> theta) override {
    const FlushToZero flush;
    return unit_pass(problem, activation, theta, unit_scratch_);
  }

  KernelResult factorise_kernel(const KernelJob& job, const Control& control) override {
    const FlushToZero flush;
    return kernel_matrix_.factorise(job, precise_cholesky_, control);
  }

  bool run_chain(const Chain<double>& chain, const Control& control) override {
    const FlushToZero flush;
    ChainPass pass(chain);
    int step = 0;
    while (step < chain.leg.steps && !control.stopped()) chain_step(chain, step++, pass);
    return step == chain.leg.steps;
  }

 private:
  template <class T>
  Passes<T>& ready(Passes<T>& passes) {
    if (passes.tile.plan == nullptr) passes.tile.bind(plan_, *data_);
    return passes;
  }

  const DataView* data_ = nullptr;
  Plan plan_;
  CurvaturePlan curvature_plan_;  // Made when it is first needed.
  Passes<float> single_;
  Passes<double> precise_;
  bool summed_in_float_ = false;
  Prediction<double> prediction_;
  Cholesky<float> single_cholesky_;
  Cholesky<double> precise_cholesky_;
  Scratch<double> unit_scratch_;
  KernelMatrix kernel_matrix_;
};

std::unique_ptr<host::Kernels> make_kernels() { return std::unique_ptr<host::Kernels>(new CpuKernels); }
KernelSums kernel_sums(const KernelQuery& query) {
  const FlushToZero flush;
  return KernelMatrix().sum(query);
}
const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace evinet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace evinet::cpu {

HWY_EXPORT(make_kernels);
HWY_EXPORT(kernel_sums);
HWY_EXPORT(add_slots);
HWY_EXPORT(wide_outputs);
HWY_EXPORT(target_name);

std::unique_ptr<host::Kernels> best_kernels() { return HWY_DYNAMIC_DISPATCH(make_kernels)(); }
KernelSums best_kernel_sums(const KernelQuery& query) { return HWY_DYNAMIC_DISPATCH(kernel_sums)(query); }
void best_add_slots(const SlotQuery& query, double* sums) { HWY_DYNAMIC_DISPATCH(add_slots)(query, sums); }
Matrix best_wide_outputs(WideShape shape, std::span<const double> weights, const Matrix& sums) {
  return HWY_DYNAMIC_DISPATCH(wide_outputs)(shape, weights, sums);
}
const char* best_target_name() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

}  // namespace evinet::cpu

std::unique_ptr<evinet::Backend> evinet::make_cpu_backend(int threads) {
  return host::make_host_backend("cpu", threads, cpu::best_kernels);
}

evinet::KernelSums evinet::cpu_kernel_sums(const KernelQuery& query) { return cpu::best_kernel_sums(query); }

void evinet::cpu_add_slots(const SlotQuery& query, double* sums) { cpu::best_add_slots(query, sums); }

evinet::Matrix evinet::cpu_wide_outputs(WideShape shape, std::span<const double> weights, const Matrix& sums) {
  return cpu::best_wide_outputs(shape, weights, sums);
}

std::string_view evinet::cpu_simd_target() { return cpu::best_target_name(); }
#endif
