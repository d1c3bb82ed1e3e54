#include <fmt/format.h>

#include <algorithm>

#include "model/model_data.hpp"
#include "report/plot.hpp"
#include "report/sections.hpp"

namespace evinet {
namespace {

constexpr int kMostHistogramBars = 20;

Plot by_generation(const History& history, Spread GenerationRecord::*quantity, Axis axis) {
  Plot plot{{"Generation", AxisKind::whole},
            std::move(axis),
            {{Mark::line, "Worst", 1}, {Mark::line, "Mean", 2}, {Mark::line, "Best", 0}}};
  for (const GenerationRecord& generation : history.generations) {
    const Spread& spread = generation.*quantity;
    const auto number = static_cast<double>(plot.series[0].x.size() + 1);
    plot.series[0].add(number, spread.worst);
    plot.series[1].add(number, spread.mean);
    plot.series[2].add(number, spread.best);
  }
  return plot;
}

/// Cuts the y axis off where `bulk` would otherwise be squeezed against the top. Returns a sentence if it did.
std::string cut_off_stragglers(Plot& plot, double lowest, double bulk, double top) {
  const double floor = bulk - 2 * (top - bulk);
  if (bulk >= top || lowest >= floor) return "";
  plot.y.low = floor;
  plot.y.high = top + 0.04 * (top - floor);
  return fmt::format(" Values down to {} are cut off.", rounded_text(lowest));
}

Card fitness_card(const History& history) {
  Plot plot = by_generation(history, &GenerationRecord::fitness, {"Fitness"});
  const std::string note = cut_off_stragglers(plot, std::ranges::min(plot.series[0].y),
                                              std::ranges::min(plot.series[1].y), std::ranges::max(plot.series[2].y));
  return {"Fitness by generation", draw_plot(plot), "Higher is fitter." + note};
}

Card size_card(const History& history) {
  return {"Size by generation",
          draw_plot(by_generation(history, &GenerationRecord::weights, {"Weights", AxisKind::whole, 0})),
          "The size of the fittest network, the mean size, and that of the least fit."};
}

Card growth_card(const History& history) {
  Series line;
  for (const NetworkRecord& network : history.growth) line.add(network.hidden_units, network.log_evidence);
  const Plot plot{{"Hidden units", AxisKind::whole}, {"Log evidence"}, {line, {Mark::marks, "", 0, line.x, line.y}}};
  return {"Evidence by unit", draw_plot(plot), "The network after each round of growth."};
}

Card population_card(const std::vector<int>& sizes) {
  const auto [least, most] = std::ranges::minmax(sizes);
  const auto span = static_cast<std::int64_t>(most) - least;
  const std::int64_t width = span / kMostHistogramBars + 1;
  Series bars{.mark = Mark::bars, .width = 0.85 * static_cast<double>(width)};
  for (std::int64_t first = 0; first <= span; first += width) {
    bars.add(least + static_cast<double>(2 * first + width - 1) / 2, 0, 0);
  }
  for (const std::int64_t size : sizes) ++bars.upper[(size - least) / width];
  return {"The last population", draw_plot({{"Weights", AxisKind::whole}, {"Networks", AxisKind::whole, 0}, {bars}}),
          "The sizes on which the search settled."};
}

Card evidence_card(const History& history, const Summary& summary) {
  Series others{.mark = Mark::dots, .label = "Other networks"};
  for (const NetworkRecord& network : history.ranking) others.add(network.weights, network.log_evidence);
  Plot plot{{"Weights", AxisKind::whole},
            {"Log evidence"},
            {others, {Mark::marks, "The best network", 1, {1.0 * summary.weights}, {summary.log_evidence}}}};
  std::vector<double> sorted = others.y;
  sorted.push_back(summary.log_evidence);
  std::ranges::sort(sorted);
  const std::string note = cut_off_stragglers(plot, sorted.front(), sorted[sorted.size() / 4], sorted.back());
  return {"Evidence against size", draw_plot(plot),
          "The evidence charges for weights that the data do not need. A lead of 3 is odds of 20 to 1." + note};
}

Card runners_up_card(const Summary& summary) {
  std::vector<std::vector<std::string>> rows;
  rows.reserve(summary.runners_up.size());
  for (const Summary::Candidate& other : summary.runners_up) {
    rows.push_back({other.shape, std::to_string(other.weights), rounded_text(other.log_evidence)});
  }
  return {"Runners-up", html_table({"Layers", "Weights", "Log evidence"}, rows, CellKind::numbers),
          "Each starts with its number of inputs. Brackets list the layers that feed one.", true};
}

}  // namespace

Section search_section(const Model& model, const Summary& summary) {
  const History& history = model.data().record.history;
  Section section{"The search", fmt::format("Networks trained: {}, in {} seconds, by the method {} on the {} back end.",
                                            summary.networks_trained, rounded_text(summary.seconds), summary.method,
                                            summary.backend)};
  if (history.generations.size() > 1) section.cards = {fitness_card(history), size_card(history)};
  if (!history.last_population.empty()) section.cards.push_back(population_card(history.last_population));
  if (!history.growth.empty()) section.cards.push_back(growth_card(history));
  if (!history.ranking.empty()) section.cards.push_back(evidence_card(history, summary));
  if (!summary.runners_up.empty()) section.cards.push_back(runners_up_card(summary));
  return section;
}

}  // namespace evinet
