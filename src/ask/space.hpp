#pragma once
#include <optional>
#include <vector>

#include "ask/dimension.hpp"
#include "ask/minimiser.hpp"
#include "ask/requirement.hpp"
#include "rules/random.hpp"

namespace evinet {

/// The runs that are possible: a value of each dimension, under linear requirements.
class Space {
 public:
  Space() = default;
  /// The requirements' columns are places among the dimensions, none of them a category.
  Space(std::vector<Dimension> dimensions, std::span<const Requirement> requirements);

  [[nodiscard]] const std::vector<Dimension>& dimensions() const { return dimensions_; }
  [[nodiscard]] int size() const { return static_cast<int>(dimensions_.size()); }

  /// Whether a run lies in the ranges and meets the requirements, as nearly as that part of a span. It need not be on
  /// the steps, and may lack values.
  [[nodiscard]] bool holds(const Eigen::VectorXd& point, double slack = kExact) const;

  /// The largest in any dimension.
  [[nodiscard]] double distance(const Eigen::VectorXd& a, const Eigen::VectorXd& b) const;

  /// Moves a point to a possible run near it. False if it finds none.
  [[nodiscard]] bool settle(Eigen::VectorXd& point) const;
  /// A possible run with no more digits than matter, if the requirements allow that.
  [[nodiscard]] Eigen::VectorXd rounded(const Eigen::VectorXd& point) const;

  /// Up to `count` possible runs, spread evenly. None if the requirements cannot be met.
  [[nodiscard]] Points sample(int count, Random& random) const;

  /// Some numbers of a point, as a cube in which the others stay as they are.
  struct Section {
    Eigen::VectorXd origin;
    std::vector<int> axes;
    Eigen::VectorXd low, width;
    std::vector<Slab> slabs;  ///< The requirements that they take part in.

    [[nodiscard]] Eigen::VectorXd start() const { return (origin(axes) - low).cwiseQuotient(width); }
    [[nodiscard]] Eigen::VectorXd point(const Eigen::VectorXd& unit) const;
  };
  /// Of the numbers that vary, with or without the discrete ones.
  [[nodiscard]] Section section(const Eigen::VectorXd& point, bool discrete_too) const;

  static constexpr double kExact = 1e-11;

 private:
  /// The largest by which a point misses a requirement.
  [[nodiscard]] double violation(const Eigen::VectorXd& point) const;
  [[nodiscard]] Eigen::VectorXd projected(const Eigen::VectorXd& point, bool discrete_too) const;

  std::vector<Dimension> dimensions_;
  std::vector<Slab> slabs_;  ///< Scaled so that a miss is a distance in the unit cube.
};

}  // namespace evinet
