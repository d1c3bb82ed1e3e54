#include "ask/design.hpp"

#include <algorithm>
#include <cmath>

namespace evinet {
namespace {

using Eigen::ArrayXd;

// Not tuned: a bound on time or memory.
constexpr int kMostAveragedPoints = 512;
constexpr int kMostExchangeRounds = 6;

/// The kernel between a point and each row of `rows`.
ArrayXd likeness(std::span<const Dimension> dimensions, const Points& rows, const Eigen::VectorXd& point) {
  // With many inputs each counts for less, so that single inputs and pairs are still what is balanced.
  const double weight = std::min(0.5, 2.0 / std::ssize(dimensions));
  ArrayXd product = ArrayXd::Ones(rows.rows());
  for (int axis = 0; axis < dimensions.size(); ++axis) {
    const Dimension& own = dimensions[axis];
    if (!own.varies() || std::isnan(point[axis])) continue;
    const double span = own.is_category() ? 1 : own.high - own.low;
    product *= 1 - weight * ((rows.col(axis).array() - point[axis]).abs() / span).min(1);
  }
  return product;
}

}  // namespace

std::vector<int> spread_evenly(std::span<const Dimension> dimensions, const Points& pool, std::vector<bool> fresh,
                               const Points& made, int count) {
  const Points rows = pool.transpose();
  const auto like = [&](const auto& point) { return likeness(dimensions, rows, point); };
  const auto averaged = std::min<Eigen::Index>(pool.cols(), kMostAveragedPoints);
  ArrayXd usual = ArrayXd::Zero(pool.cols());
  for (int index = 0; index < averaged; ++index) usual += like(pool.col(index)) / averaged;
  ArrayXd crowding = ArrayXd::Zero(pool.cols());
  for (const auto& point : made.colwise()) crowding += like(point);

  std::vector<int> picks;
  const auto pick = [&](Eigen::Index runs) {
    const ArrayXd cost = crowding - static_cast<double>(runs) * usual;
    int best = -1;
    for (int index = 0; index < cost.size(); ++index) {
      if (fresh[index] && (best < 0 || cost[index] < cost[best])) best = index;
    }
    fresh[best] = false;
    crowding += like(pool.col(best));
    return best;
  };
  count = std::min<int>(count, std::count(fresh.begin(), fresh.end(), true));
  picks.reserve(count);
  while (picks.size() < count) picks.push_back(pick(made.cols() + std::ssize(picks) + 1));
  for (int round = 0; round < kMostExchangeRounds; ++round) {
    for (int& own : picks) {
      fresh[own] = true;
      crowding -= like(pool.col(own));
      own = pick(made.cols() + count);
    }
  }
  return picks;
}

}  // namespace evinet
