#include "report/axis.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "report/page.hpp"

namespace evinet {
namespace {

constexpr int kMostTicks = 6;
constexpr double kSecondsPerDay = 86400;
constexpr double kMostDays = 3e6;

/// 1, 2 or 5 times a power of ten.
double round_step(double least) {
  const double power = std::pow(10.0, std::floor(std::log10(least)));
  for (const double factor : {1.0, 2.0, 5.0}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

/// With just the digits that tell multiples of `step` apart.
std::string tick_label(double value, double step) {
  if (value == 0) return "0";
  const double size = std::fabs(value);
  const auto place = [](double number) { return static_cast<int>(std::floor(std::log10(number) + 1e-9)); };
  const std::string text = step >= 1e-4 && step < 1e5 && size < 1e15
                               ? fmt::format("{:.{}f}", size, std::max(0, -place(step)))
                               : fmt::format("{:.{}e}", size, std::clamp(place(size) - place(step), 0, 16));
  return value < 0 ? "−" + text : text;
}

std::string date_label(double days, double step) {
  const std::tm moment = fmt::gmtime(static_cast<std::time_t>(std::llround(days * kSecondsPerDay)));
  return step >= 1 ? fmt::format("{:%Y-%m-%d}", moment) : fmt::format("{:%m-%d %H:%M:%S}", moment);
}

}  // namespace

AxisScale::AxisScale(Axis axis, std::span<const double> values)
    : axis_(std::move(axis)), low_(std::numeric_limits<double>::infinity()), high_(-low_) {
  for (const double value : values) {
    const double at = transformed(value);
    if (!std::isfinite(at)) continue;
    low_ = std::min(low_, at);
    high_ = std::max(high_, at);
  }
  if (low_ > high_) low_ = high_ = 0;
  double margin = 0.04 * (high_ - low_);
  if (high_ - low_ <= 1e-14 * std::fabs(high_)) {
    margin = axis_.kind == AxisKind::whole || high_ == 0 ? 1 : 0.01 * std::fabs(high_);
  }
  low_ = axis_.low ? transformed(*axis_.low) : low_ - margin;
  high_ = axis_.high ? transformed(*axis_.high) : high_ + margin;
  if (!axis_.categories.empty()) {
    low_ = -0.5;
    high_ = static_cast<double>(axis_.categories.size()) - 0.5;
  }
}

double AxisScale::transformed(double value) const {
  return axis_.kind == AxisKind::logarithmic ? std::log10(value) : value;
}

double AxisScale::position(double value) const {
  const double at = (transformed(value) - low_) / (high_ - low_);
  return std::isfinite(at) ? at : std::numeric_limits<double>::quiet_NaN();
}

std::vector<Tick> AxisScale::round_ticks(int wanted) const {
  const bool logarithmic = axis_.kind == AxisKind::logarithmic;
  double step = round_step((high_ - low_) / wanted);
  if (logarithmic || axis_.kind == AxisKind::whole) step = std::max(step, 1.0);
  std::vector<Tick> ticks;
  if (!std::isfinite(step)) return ticks;
  const double first = logarithmic ? std::floor(low_ / step) : std::ceil(low_ / step - 1e-9);
  for (int index = 0; index <= wanted + 1; ++index) {
    const double value = (first + index) * step;
    if (logarithmic) {
      for (const double factor : {1.0, 2.0, 5.0}) {
        const double tick = factor * std::pow(10.0, value);
        if (factor == 1 || 3 * (high_ - low_) <= wanted) ticks.push_back({tick, fmt::format("{:g}", tick)});
      }
    } else if (axis_.kind == AxisKind::percent) {
      ticks.push_back({value, tick_label(100 * value, 100 * step) + "%"});
    } else {
      const bool date = axis_.kind == AxisKind::date && std::fabs(value) < kMostDays;
      ticks.push_back({value, date ? date_label(value, step) : tick_label(value, step)});
    }
  }
  std::erase_if(ticks, [&](const Tick& tick) { return std::fabs(position(tick.value) - 0.5) > 0.5 + 1e-9; });
  return ticks;
}

std::vector<Tick> AxisScale::ticks(int characters) const {
  std::vector<Tick> ticks;
  if (const auto count = static_cast<int>(axis_.categories.size()); count > 0) {
    const int stride = 1 + count * 4 / characters;
    for (int index = 0; index < count; index += stride) {
      ticks.push_back({1.0 * index, shortened(axis_.categories[index], characters * stride / count - 1)});
    }
    return ticks;
  }
  for (int wanted = kMostTicks; wanted >= 2; --wanted) {
    ticks = round_ticks(wanted);
    std::size_t needed = 0;
    for (const Tick& tick : ticks) needed += tick.label.size() + 2;
    if (needed <= characters) break;
  }
  return ticks;
}

AxisKind kind_for_range(double low, double high) {
  return low > 0 && high > 30 * low ? AxisKind::logarithmic : AxisKind::linear;
}

}  // namespace evinet
