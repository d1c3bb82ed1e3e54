#pragma once
#include <span>
#include <vector>

#include "family/committee.hpp"

namespace evinet {

struct BumpFit {
  std::vector<Bump> bumps;
  double variance = 1;   ///< Of the residuals about their mean, which the bumps leave out.
  double gain = 0;       ///< In log likelihood, over the standard Gaussian.
  double asymmetry = 0;  ///< The same over the even mixture of the fit and its mirror image.
};

/// Fits a mixture of a few Gaussians to standardised residuals, each with a count, by expectation and maximisation.
[[nodiscard]] BumpFit fit_bumps(std::span<const double> residuals, std::span<const double> counts);

}  // namespace evinet
