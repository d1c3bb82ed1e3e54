#include "ask/best_run.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"

namespace evinet {
namespace {

using Eigen::VectorXd;

// Tuned on campaigns.
constexpr int kNearPoints = 192;
constexpr int kMostNearLeaders = 4;
constexpr double kShortestMove = 0.005;
constexpr int kClimbs = 6;
/// Climbs start this far apart in some input, as a part of its span.
constexpr double kStartsApart = 0.15;
constexpr int kMostDiscreteMoves = 8;
constexpr double kSlopeStep = 5e-5;
constexpr Minimising kClimbing{NLOPT_LD_SLSQP, 60, 1e-4};
/// SLSQP's first step is the gradient itself.
constexpr double kFirstStep = 0.05;

struct ScoredRun {
  VectorXd point;
  double score = 0;
};

/// Part of the way from a leader to a point of the pool, in all the inputs or in some.
Points near_leaders(const Space& space, const Points& pool, const Points& leaders, Random& random) {
  Points near(space.size(), leaders.cols() > 0 ? kNearPoints : 0);
  int found = 0;
  for (int tried = 0; tried < near.cols(); ++tried) {
    const VectorXd far = pool.col(random.below(static_cast<int>(pool.cols())));
    VectorXd point = leaders.col(tried % std::min<Eigen::Index>(leaders.cols(), kMostNearLeaders));
    const double way = std::pow(kShortestMove, random.uniform());
    const double moved = random.chance(0.5) ? 1 : 0.4;
    for (int axis = 0; const Dimension& own : space.dimensions()) {
      if (std::isnan(point[axis]) || (own.is_category() && random.chance(0.25))) point[axis] = far[axis];
      if (!own.is_category() && random.chance(moved)) point[axis] = std::lerp(point[axis], far[axis], way);
      ++axis;
    }
    if (space.settle(point)) near.col(found++) = point;
  }
  return near.leftCols(found);
}

class RunClimber {
 public:
  RunClimber(const Space& space, const RunJudge& judge) : space_(space), judge_(judge) {}

  [[nodiscard]] ScoredRun climb(ScoredRun run) const {
    slide(run, true);
    for (int move = 0; move < kMostDiscreteMoves && hop(run); ++move) slide(run, false);
    return run;
  }

 private:
  /// Takes the best of `points` if it is better.
  bool consider(std::vector<VectorXd> points, ScoredRun& run) const {
    Points settled(space_.size(), points.size());
    int found = 0;
    for (VectorXd& point : points) {
      if (space_.settle(point)) settled.col(found++) = space_.rounded(point);
    }
    if (found == 0) return false;
    const Eigen::ArrayXd scores = judge_.scores(settled.leftCols(found));
    for (const int index : by_score(scores)) {
      if (!(scores[index] > run.score)) break;
      if (!judge_.is_fresh(settled.col(index))) continue;
      run = {settled.col(index), scores[index]};
      return true;
    }
    return false;
  }

  /// Along the numbers. Discrete ones are then rounded to their values.
  void slide(ScoredRun& run, bool discrete_too) const {
    const Space::Section section = space_.section(run.point, discrete_too);
    const auto axes = std::ssize(section.axes);
    double scale = 0;
    const Objective objective = [&](const VectorXd& unit, VectorXd& gradient) {
      Points points = section.point(unit).replicate(1, axes + 1);
      const Eigen::ArrayXd steps = (unit.array() < 0.5).select(VectorXd::Constant(axes, kSlopeStep), -kSlopeStep);
      for (int axis = 0; axis < axes; ++axis) points(section.axes[axis], axis) += steps[axis] * section.width[axis];
      // A score falls as the square of the distance from all promise, which would swamp a line search.
      Eigen::ArrayXd falls = run.score - judge_.scores(points);
      for (double& fall : falls) fall = std::asinh(fall);
      gradient = (falls.head(axes) - falls[axes]) / steps;
      if (scale == 0) scale = kFirstStep / std::max(gradient.norm(), 1e-3);
      gradient *= scale;
      return scale * falls[axes];
    };
    if (axes > 0) consider({section.point(minimise(kClimbing, objective, section.start(), section.slabs))}, run);
  }

  /// To the best neighbour in one discrete input.
  bool hop(ScoredRun& run) const {
    std::vector<VectorXd> points;
    for (int axis = 0; axis < space_.size(); ++axis) {
      for (const double value : space_.dimensions()[axis].neighbours(run.point[axis]))
        points.emplace_back(run.point)[axis] = value;
    }
    return consider(std::move(points), run);
  }

  const Space& space_;
  const RunJudge& judge_;
};

}  // namespace

Eigen::ArrayXd RunJudge::all_scores(const Points& points) const {
  constexpr int kChunk = 192;
  Eigen::ArrayXd all(points.cols());
  parallel_for(static_cast<int>((points.cols() + kChunk - 1) / kChunk), threads, [&](int chunk, int) {
    const Eigen::Index first = Eigen::Index{chunk} * kChunk;
    const Eigen::Index count = std::min<Eigen::Index>(kChunk, points.cols() - first);
    all.segment(first, count) = scores(points.middleCols(first, count));
  });
  return all;
}

std::vector<int> by_score(const Eigen::ArrayXd& scores) {
  std::vector<int> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int index) { return scores[index]; });
  return order;
}

std::optional<VectorXd> best_run(const Space& space, const RunJudge& judge, const Points& pool, const Points& leaders,
                                 Random& random) {
  const Points near = near_leaders(space, pool, leaders, random);
  Points points(space.size(), pool.cols() + near.cols());
  points.leftCols(pool.cols()) = pool;
  points.rightCols(near.cols()) = near;
  const Eigen::ArrayXd scores = judge.all_scores(points);
  std::vector<ScoredRun> runs;
  for (const int index : by_score(scores)) {
    const auto is_near = [&](const ScoredRun& run) {
      return space.distance(run.point, points.col(index)) < kStartsApart;
    };
    if (runs.size() == kClimbs) break;
    if (std::ranges::any_of(runs, is_near)) continue;
    const VectorXd point = space.rounded(points.col(index));
    if (judge.is_fresh(point)) runs.push_back({point, scores[index]});
  }
  if (runs.empty()) return std::nullopt;
  const RunClimber climber(space, judge);
  parallel_for(static_cast<int>(runs.size()), judge.threads,
               [&](int index, int) { runs[index] = climber.climb(runs[index]); });
  return std::ranges::max(runs, {}, &ScoredRun::score).point;
}

}  // namespace evinet
