#pragma once
#include <Eigen/Core>
#include <string>
#include <vector>

#include "evinet/range.hpp"
#include "family/mixer.hpp"
#include "table/numbers.hpp"

namespace evinet {

/// The values that one input may take. A category's are places in `levels`.
struct Dimension {
  std::string name;
  double low = 0;
  double high = 0;
  double step = 0;             ///< From `low`, if it is positive.
  std::vector<double> values;  ///< If there are any, only these, which rise.
  std::vector<std::string> levels;

  [[nodiscard]] static Dimension of_levels(std::string name, std::vector<std::string> levels);

  [[nodiscard]] bool is_category() const { return !levels.empty(); }
  [[nodiscard]] bool varies() const { return high > low; }
  [[nodiscard]] bool is_discrete() const { return step > 0 || !values.empty(); }
  /// The value at a share of the way through, from 0 to below 1. Discrete ones have equal parts.
  [[nodiscard]] double at(double share) const;
  [[nodiscard]] double nearest(double value) const;
  /// The values next to a discrete one; for a category, all the others.
  [[nodiscard]] std::vector<double> neighbours(double value) const;
  /// Between two values, where the whole span is 1, and so is any change of level.
  [[nodiscard]] double distance(double a, double b) const;
};

/// `dimension` held to a range that the option of that name gave. A category gains the levels that it lacks. Throws
/// InputError if the range is empty, or of the wrong kind.
[[nodiscard]] Dimension narrowed(Dimension dimension, bool category, const Range& range, const std::string& option,
                                 Decimal decimal = Decimal::point);

/// Points have a column each, with a value for each dimension, or NaN.
using Points = Eigen::MatrixXd;

/// Encodes points for a model, as rows of a new group. An input that is no dimension is at its mean.
class PointEncoder {
 public:
  /// The encoding must outlive it.
  PointEncoder(const Encoding& encoding, std::span<const Dimension> dimensions);

  [[nodiscard]] QueryRows operator()(const Points& points) const;
  /// Whether the model has a feature that tells that dimension's values apart.
  [[nodiscard]] bool sees(int dimension) const;

 private:
  const Encoding& encoding_;
  std::vector<int> dimension_of_;         ///< For each column of the encoding, or negative.
  std::vector<std::vector<int>> levels_;  ///< For each dimension: its levels' places among the model's.
};

}  // namespace evinet
