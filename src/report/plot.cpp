#include "report/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace evinet {
namespace {

// In the units of the drawing, which is about as many pixels wide on a page.
constexpr double kPlotWidth = 350;
constexpr double kPlotHeight = 250;
constexpr double kAreaTop = 8;
constexpr double kAreaHeight = kPlotHeight - kAreaTop - 40;

std::string series_class(const Series& series) {
  constexpr std::array kNames = {"line", "guide", "dots", "marks", "band", "core", "bars"};
  return fmt::format("{} {}", kNames.at(static_cast<int>(series.mark)), colour_class(series.colour));
}

bool is_area(Mark mark) { return mark == Mark::band || mark == Mark::core || mark == Mark::bars; }

/// Places data in the area between the axes.
struct Frame {
  AxisScale x;
  AxisScale y;
  double width = 0;

  /// Empty if the point cannot be shown. Far points are pulled in, since browsers drop huge coordinates.
  [[nodiscard]] std::string point(double data_x, double data_y) const {
    const double across = x.position(data_x);
    const double up = y.position(data_y);
    if (std::isnan(across) || std::isnan(up)) return "";
    return fmt::format("{:.1f} {:.1f}", width * std::clamp(across, -50.0, 50.0),
                       kAreaHeight * (1 - std::clamp(up, -50.0, 50.0)));
  }
};

std::string polyline(std::vector<std::string> points) {
  std::erase(points, "");
  return points.empty() ? "" : fmt::format("M{}", fmt::join(points, "L"));
}

std::string path_of(const Series& series, const Frame& frame) {
  std::string path;
  std::vector<std::string> points;
  for (std::size_t index = 0; index < series.x.size(); ++index) {
    const double x = series.x[index];
    const double y = series.y[index];
    if (series.width > 0) {
      const double left = x - series.width / 2;
      const double right = x + series.width / 2;
      const double top = series.upper[index];
      path += polyline({frame.point(left, y), frame.point(right, y), frame.point(right, top), frame.point(left, top)});
    } else if (series.mark == Mark::dots || series.mark == Mark::marks) {
      if (const std::string at = frame.point(x, y); !at.empty()) path += "M" + at + "h0";
    } else {
      points.push_back(frame.point(x, y));
    }
  }
  if (is_area(series.mark) && !points.empty()) {
    for (std::size_t index = series.x.size(); index-- > 0;) {
      points.push_back(frame.point(series.x[index], series.upper[index]));
    }
  }
  return path + polyline(points);
}

Frame frame_of(const Plot& plot) {
  std::vector<double> xs;
  std::vector<double> ys;
  for (const Series& series : plot.series) {
    for (const double x : series.x) xs.insert(xs.end(), {x - series.width / 2, x + series.width / 2});
    ys.insert(ys.end(), series.y.begin(), series.y.end());
    ys.insert(ys.end(), series.upper.begin(), series.upper.end());
  }
  return {{plot.x, xs}, {plot.y, ys}};
}

}  // namespace

std::string colour_class(int colour) { return colour == kNeutral ? "neutral" : fmt::format("c{}", colour % kColours); }

Html draw_legend(const std::vector<Series>& series) {
  std::string keys;
  for (const Series& one : series) {
    if (one.label.empty()) continue;
    const bool point = one.mark == Mark::dots || one.mark == Mark::marks;
    keys += fmt::format(R"(<span><svg viewBox="0 0 16 10" aria-hidden="true"><path class="{}" d="{}"/></svg>{}</span>)",
                        series_class(one), is_area(one.mark) ? "M0 0H16V10H0" : (point ? "M8 5h0" : "M1 5H15"),
                        html_escaped(shortened(one.label, 40)));
  }
  return {keys.empty() ? "" : R"(<div class="legend">)" + keys + "</div>"};
}

Html draw_plot(const Plot& plot) {
  Frame frame = frame_of(plot);
  const std::vector<Tick> y_ticks = frame.y.ticks(200);
  std::size_t widest = 1;
  for (const Tick& tick : y_ticks) widest = std::max(widest, tick.label.size() - (tick.value < 0 ? 2 : 0));
  const double left = 28 + kCharacterWidth * static_cast<double>(widest);
  frame.width = kPlotWidth - left - 14;

  std::string svg =
      fmt::format(R"svg(<svg viewBox="0 0 {} {}" role="img" aria-label="{} against {}">)svg"
                  R"svg(<g transform="translate({:.1f} {})" text-anchor="middle">)svg",
                  kPlotWidth, kPlotHeight, html_escaped(plot.y.title), html_escaped(plot.x.title), left, kAreaTop);
  std::string grid = fmt::format("M0 0V{}H{:.1f}", kAreaHeight, frame.width);
  for (const Tick& tick : y_ticks) {
    const double y = kAreaHeight * (1 - frame.y.position(tick.value));
    grid += fmt::format("M0 {:.1f}h{:.1f}", y, frame.width);
    svg += fmt::format(R"(<text x="-6" y="{:.1f}" text-anchor="end">{}</text>)", y + 4, html_escaped(tick.label));
  }
  for (const Tick& tick : frame.x.ticks(static_cast<int>(frame.width / kCharacterWidth))) {
    const double x = frame.width * frame.x.position(tick.value);
    const double half = plot.x.categories.empty() ? kCharacterWidth * static_cast<double>(tick.label.size()) / 2 : 0;
    grid += fmt::format("M{:.1f} {}v4", x, kAreaHeight);
    svg += fmt::format(R"(<text x="{:.1f}" y="{}">{}</text>)", std::min(x, kPlotWidth - left - half - 3),
                       kAreaHeight + 17, html_escaped(tick.label));
  }
  svg += fmt::format(R"svg(<text class="strong" x="{:.1f}" y="{}">{}</text>)svg"
                     R"svg(<text class="strong" transform="translate({:.1f} {}) rotate(-90)">{}</text>)svg"
                     R"svg(<path class="grid" d="{}"/>)svg",
                     frame.width / 2, kAreaHeight + 35, html_escaped(shortened(plot.x.title, 40)), 11 - left,
                     kAreaHeight / 2, html_escaped(shortened(plot.y.title, 32)), grid);
  // An inner svg element cuts off what lies outside it.
  svg += fmt::format(R"(<svg x="-4" y="-4" width="{0:.1f}" height="{1}" viewBox="-4 -4 {0:.1f} {1}">)", frame.width + 8,
                     kAreaHeight + 8);
  for (const Series& series : plot.series) {
    svg += fmt::format("\n<path class=\"{}\" d=\"{}\"/>", series_class(series), path_of(series, frame));
  }
  return {svg + "</svg></g></svg>" + draw_legend(plot.series).markup};
}

Html draw_shares(const std::vector<Score>& shares) {
  constexpr double kRowHeight = 22;
  constexpr int kLabelLength = 20;
  double largest = 1e-9;
  std::size_t longest = 0;
  for (const Score& share : shares) {
    largest = std::max(largest, share.value);
    longest = std::max(longest, std::min<std::size_t>(share.name.size(), kLabelLength));
  }
  const double left = 14 + kCharacterWidth * static_cast<double>(longest);
  std::string svg = fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="Bars">)", kPlotWidth,
                                kRowHeight * static_cast<double>(shares.size()) + 4);
  double y = 4;
  for (const Score& share : shares) {
    const double length = (kPlotWidth - left - 50) * std::max(share.value, 0.0) / largest;
    svg += fmt::format(R"(<g><title>{}</title><text class="strong" x="{:.1f}" y="{}" text-anchor="end">{}</text>)"
                       R"(<rect class="bars c0" x="{:.1f}" y="{}" width="{:.1f}" height="15" rx="2"/>)"
                       R"(<text x="{:.1f}" y="{}">{}</text></g>)",
                       html_escaped(share.name), left - 6, y + 12, html_escaped(shortened(share.name, kLabelLength)),
                       left, y, length, left + length + 5, y + 12, percent_text(share.value));
    y += kRowHeight;
  }
  return {svg + "</svg>"};
}

}  // namespace evinet
