#pragma once
#include <optional>

#include "family/distribution.hpp"

// One component under gamma, negative_binomial, beta or beta_binomial; see distribution.hpp.
namespace evinet {

[[nodiscard]] Distribution::Bounded bounded_part(Law law, const Component& part);

[[nodiscard]] double bounded_mean(const Distribution::Bounded& part);
[[nodiscard]] double bounded_variance(Law law, const Distribution::Bounded& part, double trials);
[[nodiscard]] double bounded_log_density(Law law, const Distribution::Bounded& part, double trials, double value);
[[nodiscard]] double bounded_tail(Law law, const Distribution::Bounded& part, double trials, double value, Side side);

/// The quantile of a mixture under a discrete law, by adding up probabilities from 0; nothing if that would be slow.
[[nodiscard]] std::optional<double> counted_quantile(Law law, std::span<const Distribution::Bounded> parts,
                                                     double trials, double probability);

}  // namespace evinet
