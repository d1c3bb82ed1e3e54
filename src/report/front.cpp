#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "report/plot.hpp"
#include "report/sections.hpp"

namespace evinet {
namespace {

/// The RMSE or the log loss; NaN if there is no estimate.
double error_in(const std::vector<Score>& scores) {
  const auto found =
      std::ranges::find_if(scores, [](const Score& own) { return own.name == "rmse" || own.name == "log_loss"; });
  return found == scores.end() ? std::numeric_limits<double>::quiet_NaN() : found->value;
}

Card error_card(const Summary& summary, const std::string& error) {
  Series sizes{.mark = Mark::marks, .label = "The best of its size"};
  Series best{.mark = Mark::marks, .label = fmt::format("The best network: {} weights", summary.weights), .colour = 1};
  for (const Summary::Size& own : summary.front) {
    sizes.add(own.weights, error_in(own.leave_one_out));
    if (own.weights == summary.weights) best.add(sizes.x.back(), sizes.y.back());
  }
  Plot plot{{"Weights", AxisKind::logarithmic},
            {error, AxisKind::logarithmic},
            {{Mark::line, "", 0, sizes.x, sizes.y}, sizes, best}};
  if (const double all = error_in(summary.leave_one_out); summary.has_committee)
    plot.series.push_back({Mark::guide, "The committee", kNeutral, {sizes.x.front(), sizes.x.back()}, {all, all}});
  return {"Error against size", draw_plot(plot), "Estimated for unseen rows, from the training rows."};
}

Card sizes_card(const Summary& summary, const std::string& error) {
  std::vector<std::vector<std::string>> rows;
  rows.reserve(summary.front.size());
  for (const Summary::Size& own : summary.front) {
    rows.push_back({own.shape, std::to_string(own.weights), rounded_text(own.log_evidence),
                    own.leave_one_out.empty() ? "" : rounded_text(error_in(own.leave_one_out))});
  }
  return {"The front", html_table({"Layers", "Weights", "Log evidence", error}, rows, CellKind::numbers),
          "Pruned weights are not counted.", true};
}

}  // namespace

Section front_section(const Summary& summary) {
  Section section{"The best network at each size", "The model holds each of these, and --size chooses one."};
  if (summary.front.size() < 2) return section;
  const std::string error = summary.classes.empty() ? "RMSE" : "Log loss";
  if (!summary.front.front().leave_one_out.empty()) section.cards.push_back(error_card(summary, error));
  section.cards.push_back(sizes_card(summary, error));
  return section;
}

}  // namespace evinet
