#pragma once
#include <optional>

#include "run/fitted.hpp"
#include "run/pool.hpp"

namespace evinet {

struct Sampling {
  Stage stage;
  int folds = 0;
  int chains = 0;  ///< A multiple of the folds.
  int steps = 0;   ///< Of each.
  int batch_rows = 0;
  int draws = 0;  ///< The most that are kept.
};

/// Draws from the posterior of a wide network on all the rows and all the features of `encoding`, as one member.
///
/// Each chain leaves out one fold of the first rows, so the member's left-out predictions are real ones. `network` is
/// the best small one: chains start from its noise and sites, and give up if they stay far behind it. Nothing then, or
/// if one has no draw, because it always diverged or the run stopped.
[[nodiscard]] std::optional<MemberCandidate> sample_member(const Found& found, const Encoding& encoding,
                                                           const MemberCandidate& network, const NoiseKind& noise,
                                                           const Sampling& plan);

}  // namespace evinet
