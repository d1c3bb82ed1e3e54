#pragma once
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace evinet {

enum class AxisKind { linear, whole, percent, logarithmic, date };

struct Axis {
  std::string title;
  AxisKind kind = AxisKind::linear;  ///< A date is in days since 1970-01-01.
  std::optional<double> low;         ///< Unset: where the data end. Data beyond a set bound are cut off.
  std::optional<double> high;
  std::vector<std::string> categories;  ///< If any, they name the values 0, 1, and so on.
};

struct Tick {
  double value = 0;
  std::string label;
};

/// An axis fitted to its data.
class AxisScale {
 public:
  AxisScale(Axis axis, std::span<const double> values);

  /// From 0 at the low end to 1 at the high end; NaN for a value that the axis cannot show.
  [[nodiscard]] double position(double value) const;
  /// Round values, few enough that their labels fit in about `characters` characters side by side.
  [[nodiscard]] std::vector<Tick> ticks(int characters) const;

 private:
  [[nodiscard]] double transformed(double value) const;
  [[nodiscard]] std::vector<Tick> round_ticks(int wanted) const;

  Axis axis_;
  double low_;  ///< Transformed.
  double high_;
};

/// Logarithmic for positive values that span well over a decade, else linear.
[[nodiscard]] AxisKind kind_for_range(double low, double high);

}  // namespace evinet
