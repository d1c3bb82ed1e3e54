#pragma once
#include <optional>
#include <span>
#include <vector>

#include "backend/host/kernels.hpp"

// The bookkeeping between a curvature's inverse and the evidence. The matrix that gets factorised is
// B = C + diag(ridge) = A / beta, with a 1 on the diagonal for each held weight.
namespace evinet::host {

/// Target values in a view: N in the formulas.
[[nodiscard]] double target_values(const DataView& data, const Topology& topology);

[[nodiscard]] bool all_sane(std::span<const double> weights);

/// alpha / beta for each free weight, and 1 for each held one.
void fill_ridge(const Network& network, std::vector<double>& ridge);

/// The sum over groups of alpha E_W.
[[nodiscard]] double prior_penalty(const Network& network, std::span<const double> weights);

/// Zeroes the derivatives by held weights. Either part of `sums` may be empty.
void drop_held(const Network& network, Sums& sums);

struct Laplace {
  Evidence evidence;
  std::vector<double> shares;
};

/// The evidence from E_D and the inverse of B; nothing if it is not finite.
[[nodiscard]] std::optional<Laplace> laplace_from(const Network& network, const DataView& data, double data_error,
                                                  const Inverse& inverse);

/// Evaluation::posterior, from the inverse factor of B.
[[nodiscard]] std::vector<double> posterior_from(const Network& network, std::vector<double> factor);

/// Whether `schedule` re-estimates anything in `network`.
[[nodiscard]] bool updates_precisions(const Network& network, const Schedule& schedule, Likelihood likelihood);

/// Eqs. (30) and (31), for the groups that are not fixed and for beta.
void update_precisions(Network& network, const Schedule& schedule, const DataView& data, const Laplace& laplace);

}  // namespace evinet::host
