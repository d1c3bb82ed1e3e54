#pragma once
#include <string>
#include <vector>

#include "evinet/metrics.hpp"
#include "report/axis.hpp"
#include "report/page.hpp"

// Charts as inline SVG, styled by the page's style sheet. Labels are plain text.
namespace evinet {

/// Distinct colours. They are numbered from 0, and repeat.
constexpr int kColours = 8;
constexpr int kNeutral = -1;
constexpr double kCharacterWidth = 6.8;  ///< In the units of a drawing.

enum class Mark {
  line,
  guide,  ///< A thin dashed line.
  dots,   ///< Small and faint, for many points.
  marks,  ///< Large, for a few.
  band,   ///< The area from `y` to `upper`.
  core,   ///< A darker band.
  bars,   ///< From `y` to `upper`.
};

struct Series {
  Mark mark = Mark::line;
  std::string label;  ///< For the legend; may be empty.
  int colour = 0;
  std::vector<double> x;
  std::vector<double> y;  ///< A point that its axes cannot show, such as NaN, is left out.
  std::vector<double> upper;
  double width = 0;  ///< If positive, an area is drawn as a box of this width in x at each point. Bars need it.

  void add(double across, double up) {
    x.push_back(across);
    y.push_back(up);
  }
  void add(double across, double low, double high) {
    add(across, low);
    upper.push_back(high);
  }
};

struct Plot {
  Axis x;
  Axis y;
  std::vector<Series> series;  ///< Later ones lie on top.
};

[[nodiscard]] Html draw_plot(const Plot& plot);

/// A labelled horizontal bar for each share, from 0 to 1.
[[nodiscard]] Html draw_shares(const std::vector<Score>& shares);

/// The style sheet's class for a colour.
[[nodiscard]] std::string colour_class(int colour);

/// The key to those series that have a label.
[[nodiscard]] Html draw_legend(const std::vector<Series>& series);

}  // namespace evinet
