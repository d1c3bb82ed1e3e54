#pragma once
#include <nlopt.h>

#include <Eigen/Core>
#include <functional>
#include <span>

namespace evinet {

/// low <= slopes . x <= high.
struct Slab {
  Eigen::VectorXd slopes;
  double low = 0;
  double high = 0;
};

struct Minimising {
  nlopt_algorithm algorithm;
  int most_calls;
  double least_step;  ///< In any coordinate.
};

/// Gives the value at a point, and writes its gradient.
using Objective = std::function<double(const Eigen::VectorXd& point, Eigen::VectorXd& gradient)>;

/// The lowest point that NLopt finds in the unit cube and within the slabs, from `start`. If it fails, that may be
/// `start`, or a point a little outside the slabs.
[[nodiscard]] Eigen::VectorXd minimise(const Minimising& plan, const Objective& objective, Eigen::VectorXd start,
                                       std::span<const Slab> slabs = {});

}  // namespace evinet
