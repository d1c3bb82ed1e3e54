#pragma once
#include <cmath>
#include <cstdint>

#include "table/encoding.hpp"

namespace evinet {

/// How a numeric target scatters about what a network predicts. The network's scaled output is a location `eta`.
/// distribution.hpp gives each law in full.
enum class Law : std::uint8_t {
  student,            ///< The mean is eta.
  log_student,        ///< The target's logarithm is as under `student`. Only models of format 1 have it.
  log_normal,         ///< The mean of the target's logarithm is eta.
  gamma,              ///< The mean is exp(eta). There may be exact zeros.
  negative_binomial,  ///< The mean is exp(eta).
  beta,               ///< The mean is logistic(eta). There may be exact zeros and ones.
  beta_binomial,      ///< The same mean, of successes over trials.
};

[[nodiscard]] inline Law law_of(const Encoding& encoding, int k) {
  const Target& target = encoding.targets[k];
  switch (target.kind) {
    case TargetKind::positive:
      return target.logarithm ? Law::log_normal : Law::gamma;
    case TargetKind::count:
      return Law::negative_binomial;
    case TargetKind::proportion:
      return encoding.column_with(ColumnRole::exposure) != nullptr ? Law::beta_binomial : Law::beta;
    case TargetKind::automatic:
    case TargetKind::real:
      break;
  }
  return target.logarithm ? Law::log_student : Law::student;
}

enum class LinkKind : std::uint8_t { identity, logarithm, logit };

[[nodiscard]] constexpr LinkKind link_of(Law law) {
  if (law == Law::student) return LinkKind::identity;
  return law == Law::beta || law == Law::beta_binomial ? LinkKind::logit : LinkKind::logarithm;
}

/// What a row's exposure adds to eta.
[[nodiscard]] inline double exposure_offset(Law law, double exposure) {
  return link_of(law) == LinkKind::logarithm ? std::log(exposure) : 0;
}

/// Whether noise is added to eta, so that it has a variance in eta's units. Otherwise it has a dispersion, with none.
[[nodiscard]] constexpr bool adds_noise(Law law) { return law <= Law::log_normal; }

[[nodiscard]] constexpr bool is_discrete(Law law) { return law == Law::negative_binomial || law == Law::beta_binomial; }

}  // namespace evinet
