#pragma once
#include <functional>
#include <optional>

#include "ask/space.hpp"

namespace evinet {

/// Both may be called from any thread.
struct RunJudge {
  std::function<Eigen::ArrayXd(const Points&)> scores;
  std::function<bool(const Eigen::VectorXd&)> is_fresh;
  int threads = 1;

  /// In chunks, side by side.
  [[nodiscard]] Eigen::ArrayXd all_scores(const Points& points) const;
};

/// The places of the scores, the highest first.
[[nodiscard]] std::vector<int> by_score(const Eigen::ArrayXd& scores);

/// The fresh run with the highest score that a search finds. It climbs from the best of `pool`, which holds possible
/// runs, and of points between those and the `leaders`. Nothing if it meets no fresh run.
[[nodiscard]] std::optional<Eigen::VectorXd> best_run(const Space& space, const RunJudge& judge, const Points& pool,
                                                      const Points& leaders, Random& random);

}  // namespace evinet
