#pragma once
#include <cmath>

#include "rules/portable.hpp"

// What one more hidden unit h would add to the evidence. Equation numbers here are those of Tzikas and Likas.
namespace evinet {

/// Eq. (17): s = h^T C^-1 h, the part of the unit that the network cannot imitate, and q = h^T C^-1 t, its overlap
/// with what the network has not explained.
struct UnitFactors {
  double s = 0;
  double q = 0;
};

/// A value and its partial derivatives by s and q.
struct UnitScore {
  double value;
  double by_s;
  double by_q;
};

/// Eq. (16) for an output weight of precision alpha, less the smoothness prior's charge c s / (alpha + s).
EVINET_HOST_DEVICE inline UnitScore unit_gain(UnitFactors unit, double alpha, double c) {
  const double total = alpha + unit.s;
  return {(std::log(alpha / total) + (square(unit.q) - 2 * c * unit.s) / total) / 2,
          -(1 + (square(unit.q) + 2 * c * alpha) / total) / (2 * total), unit.q / total};
}

/// kappa = (q^2 - 2 c s) / s. Where it exceeds 1 the best alpha is s / (kappa - 1), eq. (18). Unlike the gain at
/// that alpha, it has a gradient everywhere.
EVINET_HOST_DEVICE inline UnitScore unit_kappa(UnitFactors unit, double c) {
  const double ratio = unit.q / unit.s;
  return {unit.q * ratio - 2 * c, -ratio * ratio, 2 * ratio};
}

/// What a candidate unit climbs: its score, less a Gaussian prior's cost on its input weights and bias.
struct UnitObjective {
  double output_alpha = 0;  ///< Positive: the score is unit_gain at this precision. Zero: it is unit_kappa.
  double sparsity = 0;      ///< c.
  double input_alpha = 0;
  double bias_alpha = 0;
};

EVINET_HOST_DEVICE inline UnitScore unit_score(const UnitObjective& objective, UnitFactors unit) {
  return objective.output_alpha > 0 ? unit_gain(unit, objective.output_alpha, objective.sparsity)
                                    : unit_kappa(unit, objective.sparsity);
}

}  // namespace evinet
