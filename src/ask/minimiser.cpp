#include "ask/minimiser.hpp"

#include <cmath>
#include <deque>
#include <exception>
#include <memory>

namespace evinet {
namespace {

using Eigen::VectorXd;

/// By which a point may leave a slab and still count as the lowest.
constexpr double kSlabSlack = 1e-6;

struct Minimisation {
  const Objective& objective;
  std::span<const Slab> slabs;
  nlopt_opt optimiser;
  VectorXd lowest;
  double least = HUGE_VAL;
  std::exception_ptr thrown;  ///< None may pass through NLopt, which is C.

  static double call(unsigned size, const double* at, double* slopes, void* data) {
    auto& self = *static_cast<Minimisation*>(data);
    try {
      const VectorXd point = VectorXd::Map(at, size);
      VectorXd gradient = VectorXd::Zero(size);
      const double value = point.allFinite() ? self.objective(point, gradient) : NAN;
      if (slopes != nullptr) VectorXd::Map(slopes, size) = gradient;
      const auto holds = [&](const Slab& slab) {
        const double sum = slab.slopes.dot(point);
        return sum > slab.low - kSlabSlack && sum < slab.high + kSlabSlack;
      };
      if (value < self.least && std::ranges::all_of(self.slabs, holds)) {
        self.least = value;
        self.lowest = point;
      }
      if (std::isfinite(value) && gradient.allFinite()) return value;
    } catch (...) {
      self.thrown = std::current_exception();
    }
    nlopt_force_stop(self.optimiser);
    return 0;
  }
};

/// slopes . x - limit, which NLopt holds at zero or below it.
struct Face {
  VectorXd slopes;
  double limit;

  static double call(unsigned size, const double* at, double* gradient, void* data) {
    const auto& self = *static_cast<const Face*>(data);
    if (gradient != nullptr) VectorXd::Map(gradient, size) = self.slopes;
    return self.slopes.dot(VectorXd::Map(at, size)) - self.limit;
  }
};

}  // namespace

VectorXd minimise(const Minimising& plan, const Objective& objective, VectorXd start, std::span<const Slab> slabs) {
  if (start.size() == 0) return start;
  const std::unique_ptr<nlopt_opt_s, decltype(&nlopt_destroy)> owner(nlopt_create(plan.algorithm, start.size()),
                                                                     nlopt_destroy);
  nlopt_opt optimiser = owner.get();
  if (optimiser == nullptr) throw std::bad_alloc();
  start = start.cwiseMax(0).cwiseMin(1);
  Minimisation state{objective, slabs, optimiser, start};
  nlopt_set_min_objective(optimiser, Minimisation::call, &state);
  nlopt_set_lower_bounds1(optimiser, 0);
  nlopt_set_upper_bounds1(optimiser, 1);
  nlopt_set_maxeval(optimiser, plan.most_calls);
  nlopt_set_xtol_abs1(optimiser, plan.least_step);
  nlopt_set_vector_storage(optimiser, 20);  // Left unset, L-BFGS allocates ten megabytes.
  std::deque<Face> faces;
  for (const Slab& slab : slabs) {
    const auto add = slab.low == slab.high ? nlopt_add_equality_constraint : nlopt_add_inequality_constraint;
    if (std::isfinite(slab.high))
      add(optimiser, Face::call, &faces.emplace_back(Face{slab.slopes, slab.high}), kSlabSlack);
    if (std::isfinite(slab.low) && slab.low != slab.high)
      add(optimiser, Face::call, &faces.emplace_back(Face{-slab.slopes, -slab.low}), kSlabSlack);
  }
  double value = 0;
  nlopt_optimize(optimiser, start.data(), &value);
  if (state.thrown) std::rethrow_exception(state.thrown);
  return state.lowest;
}

}  // namespace evinet
