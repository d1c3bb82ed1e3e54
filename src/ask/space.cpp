#include "ask/space.hpp"

#include <algorithm>
#include <cmath>

#include "ask/picks.hpp"

namespace evinet {
namespace {

using Eigen::VectorXd;

/// Of a span: a suggestion has this many decimal places.
constexpr int kSuggestedDigits = 4;
/// By which a strict requirement is met.
constexpr double kStrictMargin = 100 * Space::kExact;

// Not tuned: a bound on time or memory.
constexpr int kMostSweeps = 40;
constexpr int kMostRepairs = 24;
constexpr int kStepsBetweenSamples = 12;
constexpr Minimising kProjecting{NLOPT_LD_LBFGS, 300, 0};

/// Signed.
double miss_of(const Slab& slab, const VectorXd& point) {
  const double sum = slab.slopes.dot(point);
  return sum - std::clamp(sum, slab.low, slab.high);
}

/// Projects onto each slab in turn, along the axes that are not at their ends. True once all are met.
bool sweep(std::span<const Slab> slabs, VectorXd& unit) {
  for (int round = 0; round < kMostSweeps; ++round) {
    bool met = true;
    for (const Slab& slab : slabs) {
      const double miss = miss_of(slab, unit);
      if (std::fabs(miss) < Space::kExact / 10) continue;
      met = false;
      const Eigen::ArrayXd wanted = -miss * slab.slopes;
      const VectorXd way =
          ((wanted > 0 && unit.array() < 1) || (wanted < 0 && unit.array() > 0)).select(slab.slopes, 0);
      if (way.squaredNorm() == 0) return false;
      unit = (unit - miss / way.squaredNorm() * way).cwiseMax(0).cwiseMin(1);
    }
    if (met) return true;
  }
  return false;
}

/// A random walk within the slabs and the cube, each step to anywhere on a chord (Smith 1984). A chord follows an axis,
/// as far as the equations let it, or the line between two points that were found inside.
class ChordWalk {
 public:
  ChordWalk(std::span<const Slab> slabs, Points inside)
      : slabs_(slabs),
        inside_(std::move(inside)),
        at_(inside_.rowwise().mean()),
        ways_(Points::Identity(at_.size(), at_.size())) {
    for (const Slab& slab : slabs) {
      const VectorXd normal = ways_ * slab.slopes;
      if (slab.low == slab.high && normal.norm() > 1e-9)
        ways_ -= normal.lazyProduct(normal.transpose()) / normal.squaredNorm();
    }
  }

  const VectorXd& step(Random& random) {
    const auto any = [&](const Points& points) { return points.col(random.below(static_cast<int>(points.cols()))); };
    const bool along_axis = random.chance(0.75);
    VectorXd way = any(along_axis ? ways_ : inside_);
    if (!along_axis) way -= any(inside_);
    double back = -HUGE_VAL;
    double forth = HUGE_VAL;
    const auto bound = [&](double value, double speed, double low, double high) {
      if (std::fabs(speed) < 1e-9) return;
      back = std::max(back, ((speed > 0 ? low : high) - value) / speed);
      forth = std::min(forth, ((speed > 0 ? high : low) - value) / speed);
    };
    for (int axis = 0; axis < at_.size(); ++axis) bound(at_[axis], way[axis], 0, 1);
    for (const Slab& slab : slabs_) bound(slab.slopes.dot(at_), slab.slopes.dot(way), slab.low, slab.high);
    if (back < forth && std::isfinite(forth - back)) at_ += std::lerp(back, forth, random.uniform()) * way;
    return at_;
  }

 private:
  std::span<const Slab> slabs_;
  Points inside_;
  VectorXd at_;
  Points ways_;
};

}  // namespace

Space::Space(std::vector<Dimension> dimensions, std::span<const Requirement> requirements)
    : dimensions_(std::move(dimensions)) {
  for (const Requirement& requirement : requirements) {
    VectorXd slopes = VectorXd::Zero(size());
    double scale = 0;
    double largest = 0;
    for (const auto& [axis, factor] : requirement.factors) {
      const Dimension& own = dimensions_[axis];
      slopes[axis] = factor;
      scale = std::hypot(scale, factor * (own.high - own.low));
      largest += std::fabs(factor) * std::max(-own.low, own.high);
    }
    // Values that dwarf their spans leave fewer digits to compare.
    scale = std::max({scale, 1e-3 * largest, 1e-300});
    const double limit = requirement.limit / scale - (requirement.sign == Requirement::Sign::below ? kStrictMargin : 0);
    slabs_.push_back({slopes / scale, requirement.sign == Requirement::Sign::equal ? limit : -HUGE_VAL, limit});
  }
}

double Space::violation(const VectorXd& point) const {
  double most = 0;
  for (const Slab& slab : slabs_)
    most = std::fmax(most, std::fabs(miss_of(slab, (slab.slopes.array() == 0).select(0, point))));
  return most;
}

bool Space::holds(const VectorXd& point, double slack) const {
  for (int axis = 0; const Dimension& own : dimensions_) {
    const double value = point[axis++];
    const bool listed = !own.values.empty();
    if (!std::isnan(value) &&
        own.distance(value, listed ? own.nearest(value) : std::clamp(value, own.low, own.high)) > slack)
      return false;
  }
  return violation(point) <= slack;
}

double Space::distance(const VectorXd& a, const VectorXd& b) const {
  double most = 0;
  for (int axis = 0; axis < size(); ++axis) most = std::max(most, dimensions_[axis].distance(a[axis], b[axis]));
  return most;
}

VectorXd Space::Section::point(const VectorXd& unit) const {
  VectorXd whole = origin;
  whole(axes) = low + unit.cwiseProduct(width);
  return whole;
}

Space::Section Space::section(const VectorXd& point, bool discrete_too) const {
  Section own{point};
  for (int axis = 0; const Dimension& dimension : dimensions_) {
    if (dimension.varies() && !dimension.is_category() && (discrete_too || !dimension.is_discrete()))
      own.axes.push_back(axis);
    ++axis;
  }
  own.low = own.width = VectorXd::Zero(std::ssize(own.axes));
  for (int index = 0; const int axis : own.axes) {
    own.low[index] = dimensions_[axis].low;
    own.width[index++] = dimensions_[axis].high - dimensions_[axis].low;
  }
  for (const Slab& slab : slabs_) {
    const double base = slab.slopes.dot(own.point(VectorXd::Zero(own.low.size())));
    VectorXd slopes = slab.slopes(own.axes).cwiseProduct(own.width);
    if (slopes.squaredNorm() > 0) own.slabs.push_back({std::move(slopes), slab.low - base, slab.high - base});
  }
  return own;
}

VectorXd Space::projected(const VectorXd& point, bool discrete_too) const {
  const Section own = section(point, discrete_too);
  VectorXd unit = own.start();
  if (sweep(own.slabs, unit) || own.slabs.size() < 2) return own.point(unit);
  // Sweeps crawl along a narrow wedge.
  constexpr double kMagnification = 1e6;
  const Objective misses = [&](const VectorXd& at, VectorXd& gradient) {
    double sum = 0;
    for (const Slab& slab : own.slabs) {
      const double miss = miss_of(slab, at);
      sum += kMagnification * miss * miss / 2;
      gradient += kMagnification * miss * slab.slopes;
    }
    return sum;
  };
  unit = minimise(kProjecting, misses, unit);
  std::ignore = sweep(own.slabs, unit);
  return own.point(unit);
}

bool Space::settle(VectorXd& point) const {
  const auto snapped = [&](VectorXd own) {
    for (int axis = 0; axis < size(); ++axis) own[axis] = dimensions_[axis].nearest(own[axis]);
    return own;
  };
  const auto mended = [&](const VectorXd& own) {
    return violation(own) <= kExact ? own : snapped(projected(own, false));
  };
  point = mended(snapped(point));
  // Then one discrete number at a time takes the step that helps most.
  for (int repair = 0; repair < kMostRepairs && violation(point) > kExact; ++repair) {
    VectorXd best = point;
    for (int axis = 0; axis < size(); ++axis) {
      if (std::ranges::none_of(slabs_, [&](const Slab& slab) { return slab.slopes[axis] != 0; })) continue;
      for (const double value : dimensions_[axis].neighbours(point[axis])) {
        VectorXd moved = point;
        moved[axis] = value;
        moved = mended(moved);
        if (violation(moved) < violation(best) - kExact / 10) best = moved;
      }
    }
    if (best == point) break;
    point = best;
  }
  return violation(point) <= kExact;
}

VectorXd Space::rounded(const VectorXd& point) const {
  Space coarse = *this;
  for (Dimension& own : coarse.dimensions_) {
    if (own.is_discrete() || !own.varies()) continue;
    const double places = std::pow(10.0, kSuggestedDigits - std::floor(std::log10(own.high - own.low)));
    own.step = 1 / places;
    own.low = std::max(own.low, std::ceil(own.low * places - 1e-6) / places);
  }
  VectorXd tidy = point;
  return coarse.settle(tidy) ? tidy : point;
}

Points Space::sample(int count, Random& random) const {
  Points points = quasi_random(size(), count, random);
  for (int axis = 0; axis < size(); ++axis) {
    for (double& value : points.row(axis)) value = dimensions_[axis].at(value);
  }
  if (slabs_.empty()) return points;

  const Section whole = section(points.col(0), true);
  Points inside(whole.axes.size(), std::min(count, 2 * size() + 8));
  int found = 0;
  for (int seed = 0; seed < inside.cols(); ++seed) {
    const VectorXd point = projected(points.col(seed), true);
    if (violation(point) < 1e-8) inside.col(found++) = section(point, true).start();
  }
  if (found == 0) return Points::Zero(size(), 0);
  ChordWalk walk(whole.slabs, inside.leftCols(found));
  found = 0;
  for (int index = 0; index < count; ++index) {
    VectorXd point = points.col(index);
    if (violation(point) > kExact && !whole.axes.empty()) {
      for (int step = 0; step < kStepsBetweenSamples + size(); ++step) walk.step(random);
      point(whole.axes) = whole.point(walk.step(random))(whole.axes);
    }
    if (settle(point)) points.col(found++) = point;
  }
  return points.leftCols(found);
}

}  // namespace evinet
