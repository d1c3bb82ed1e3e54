// A candidate unit's factors s and q, and their derivatives. In double, because s is a small difference.
#if defined(EVINET_CPU_UNIT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EVINET_CPU_UNIT_INL
#undef EVINET_CPU_UNIT_INL
#else
#define EVINET_CPU_UNIT_INL
#endif

#include <array>
#include <numeric>

#include "backend/cpu/activations-inl.hpp"
#include "backend/host/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace evinet::cpu::HWY_NAMESPACE {

inline double dot(const double* a, const double* b, int length) {
  constexpr int kStep = kLanes<double>;
  std::array<Vector<double>, 4> sums;
  sums.fill(splat<double>(0));
  int i = 0;
  for (; i + 4 * kStep <= length; i += 4 * kStep) {
    for (int k = 0; k < 4; ++k) sums[k] = hn::MulAdd(load(a + i + k * kStep), load(b + i + k * kStep), sums[k]);
  }
  for (; i + kStep <= length; i += kStep) sums[0] = hn::MulAdd(load(a + i), load(b + i), sums[0]);
  return std::inner_product(a + i, a + length, b + i, total<double>(sums[0] + sums[1] + sums[2] + sums[3]));
}

inline void add_scaled(double* HWY_RESTRICT sum, double scale, const double* HWY_RESTRICT term, int length) {
  int i = 0;
  for (; i + kLanes<double> <= length; i += kLanes<double>) {
    store<double>(hn::MulAdd(splat<double>(scale), load(term + i), load(sum + i)), sum + i);
  }
  for (; i < length; ++i) sum[i] += scale * term[i];
}

inline host::UnitDerivatives unit_pass(const UnitProblem& problem, Activation activation, std::span<const double> theta,
                                       Scratch<double>& scratch) {
  const Matrix& inputs = *problem.data.inputs;
  const int rows = problem.data.rows;
  const int padded = round_up(rows, 2 * kLanes<double>);
  double* unit = scratch.reserve(std::size_t{3} * padded);
  double* slope = unit + padded;
  double* novel = slope + padded;  // C^-1 h

  std::fill_n(unit, padded, theta.back());
  for (int input = 0; input < inputs.cols; ++input) add_scaled(unit, theta[input], inputs.column(input).data(), rows);
  activate_row<double>(activation, padded, unit, slope);
  for (int row = 0; row < rows; ++row) novel[row] = problem.precision[row] * unit[row];
  for (int col = 0; col < problem.basis.cols; ++col) {
    const double* direction = problem.basis.column(col).data();
    add_scaled(novel, -dot(direction, unit, rows), direction, rows);
  }

  host::UnitDerivatives result{{dot(unit, novel, rows), dot(unit, problem.residual.data(), rows)}};
  result.s_by_theta.reserve(theta.size());
  result.q_by_theta.reserve(theta.size());
  result.s_by_theta.push_back(2 * dot(novel, slope, rows));
  result.q_by_theta.push_back(dot(problem.residual.data(), slope, rows));
  for (int row = 0; row < rows; ++row) {
    novel[row] *= 2 * slope[row];
    slope[row] *= problem.residual[row];
  }
  for (int input = 0; input < inputs.cols; ++input) {  // The bias stays last.
    result.s_by_theta.insert(result.s_by_theta.end() - 1, dot(novel, inputs.column(input).data(), rows));
    result.q_by_theta.insert(result.q_by_theta.end() - 1, dot(slope, inputs.column(input).data(), rows));
  }
  return result;
}

}  // namespace evinet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
