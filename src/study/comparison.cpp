#include "study/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/words.hpp"
#include "report/plot.hpp"
#include "study/result_folder.hpp"

namespace evinet {
namespace {

/// Of each data set.
constexpr int kMostPlottedSearches = 12;
constexpr std::size_t kMostCurvePoints = 400;
constexpr std::string_view kUnbrokenSign = "\u00A0±\u00A0";

/// The cells of one data set. The page numbers them from 1.
struct Rivals {
  const DataSet& data;
  std::span<const Cell> cells;
  std::span<const CellTally> tallies;

  [[nodiscard]] std::string title(std::size_t index) const {
    return fmt::format("{}. {}", index + 1, cells[index].label);
  }
};

/// A score as the page shows it.
struct Measure {
  std::string name;
  std::string title;
};

/// Each cell's error less that of the best cell, run by run. All cells share their seeds and splits, so what a split
/// does to them all cancels. Cells whose error is of another target or task are not compared.
std::vector<std::string> gaps_to_best(const Rivals& rivals, const std::string& error) {
  std::vector<std::string> gaps(rivals.cells.size(), "–");
  std::vector<std::pair<double, std::size_t>> ranking;
  for (std::size_t index = 0; index < gaps.size(); ++index) {
    if (rivals.cells[index].options.target != rivals.cells.front().options.target) return gaps;
    if (rivals.tallies[index].values.contains(error))
      ranking.emplace_back(rivals.tallies[index].estimate(error).mean, index);
  }
  if (ranking.empty()) return gaps;
  const std::size_t best = std::ranges::min(ranking).second;
  for (const auto& [mean, index] : ranking) {
    std::vector<double> differences = rivals.tallies[index].values.at(error);
    std::ranges::transform(differences, rivals.tallies[best].values.at(error), differences.begin(), std::minus());
    gaps[index] = index == best ? "lowest" : estimate_text(estimate_of(error, differences), kUnbrokenSign);
  }
  return gaps;
}

Card scores_card(const Rivals& rivals, const std::vector<Measure>& measures, bool with_gaps, std::string title,
                 std::string caption) {
  std::vector<std::string> header = {"Combination", "Runs"};
  for (const Measure& measure : measures) header.push_back(measure.title);
  const std::vector<std::string> gaps = gaps_to_best(rivals, measures.front().name);
  if (with_gaps) header.insert(header.begin() + 3, "Above the lowest");
  std::vector<std::vector<std::string>> rows;
  for (std::size_t index = 0; index < rivals.cells.size(); ++index) {
    const CellTally& tally = rivals.tallies[index];
    auto& row = rows.emplace_back(std::vector{rivals.title(index), runs_text(tally)});
    for (const Measure& measure : measures) row.push_back(estimate_text(tally.estimate(measure.name), kUnbrokenSign));
    if (with_gaps) row.insert(row.begin() + 3, gaps[index]);
  }
  return {std::move(title), html_table(header, rows, CellKind::numbers), std::move(caption), true};
}

/// Each combination's mean, with a box of one standard error either side.
Card means_card(const Rivals& rivals, const Measure& measure) {
  Plot plot{{"Combination"}, {measure.title}};
  std::vector<double> ends;
  for (std::size_t index = 0; index < rivals.cells.size(); ++index) {
    plot.x.categories.push_back(std::to_string(index + 1));
    const auto [name, mean, error] = rivals.tallies[index].estimate(measure.name);
    if (std::isnan(mean)) continue;
    const auto colour = static_cast<int>(index);
    const auto x = static_cast<double>(index);
    plot.series.push_back({Mark::core, "", colour, {x}, {mean - error}, {mean + error}, 0.4});
    plot.series.push_back({Mark::marks, "", colour, {x}, {mean}});
    ends.insert(ends.end(), {mean, std::isnan(error) ? mean : mean - error});
  }
  if (!ends.empty()) plot.y.kind = kind_for_range(std::ranges::min(ends), std::ranges::max(ends));
  return {measure.title, draw_plot(plot), "The mean, and one standard error either side."};
}

Card trade_off_card(const Rivals& rivals, const Measure& error, const Measure& cost) {
  Plot plot{{cost.title}, {error.title}};
  std::vector<double> costs;
  for (std::size_t index = 0; index < rivals.cells.size(); ++index) {
    const double x = rivals.tallies[index].estimate(cost.name).mean;
    const auto [name, mean, spread] = rivals.tallies[index].estimate(error.name);
    if (std::isnan(x) || std::isnan(mean)) continue;
    const auto colour = static_cast<int>(index);
    plot.series.push_back({Mark::line, "", colour, {x, x}, {mean - spread, mean + spread}});
    plot.series.push_back(
        {Mark::marks, rivals.cells.size() <= kColours ? std::to_string(index + 1) : "", colour, {x}, {mean}});
    costs.push_back(x);
  }
  if (!costs.empty()) plot.x.kind = kind_for_range(std::ranges::min(costs), std::ranges::max(costs));
  return {fmt::format("{} against {}", error.title, folded(cost.title)), draw_plot(plot), "The lower left is best."};
}

Card models_card(const Rivals& rivals) {
  std::vector<std::vector<std::string>> rows;
  for (std::size_t index = 0; index < rivals.cells.size(); ++index) {
    const CellTally& tally = rivals.tallies[index];
    if (tally.shapes.empty()) continue;
    const auto& [shape, count] =
        *std::ranges::max_element(tally.shapes, {}, [](const auto& one) { return one.second; });
    rows.push_back(
        {rivals.title(index), fmt::format("{} ({} of {})", shape, count, tally.ok), result_path(tally.first_key)});
  }
  return {"Models", html_table({"Combination", "Most frequent best network", "The first run's model"}, rows),
          "evinet report MODEL TABLE --out FILE.html plots the fit of any run. runs.csv names each run's file.", true};
}

Section comparison_section(const Rivals& rivals) {
  const DataSet& data = rivals.data;
  std::string scored = "Scores are on the training rows, so they do not show how a model does on new ones.";
  if (data.how) scored = fmt::format("Scores are on the test rows of {}.", counted(data.splits, "split"));
  if (data.test_table)
    scored = fmt::format("Scores are on a test table of {}.", counted(data.test_table->rows(), "row"));
  Section section{data.name, fmt::format("A table of {}. {}", counted(data.table.rows(), "row"), scored)};

  const Measure weights{"weights", "Weights"};
  const Measure seconds{"seconds", "Seconds"};
  const std::vector<Measure> of_classes{{"error_rate", "Error rate"}, {"log_loss", "Log loss"}};
  const std::vector<Measure> of_numbers{
      {"rmse", "RMSE"}, {"log_likelihood", "Log likelihood"}, {"coverage", "Coverage"}};
  for (const bool classifies : {false, true}) {
    const auto of_task = [&](const CellTally& tally) { return tally.ok > 0 && tally.classifies == classifies; };
    if (std::ranges::none_of(rivals.tallies, of_task)) continue;
    const std::vector<Measure>& measures = classifies ? of_classes : of_numbers;
    section.cards.push_back(scores_card(rivals, measures, true, "Accuracy",
                                        "Differences are paired by seed and split. One of less than two standard "
                                        "errors could well be chance."));
    section.cards.push_back(means_card(rivals, measures.front()));
    section.cards.push_back(means_card(rivals, measures[1]));
    section.cards.push_back(trade_off_card(rivals, measures.front(), weights));
    section.cards.push_back(trade_off_card(rivals, measures.front(), seconds));
  }
  section.cards.push_back(scores_card(
      rivals, {weights, {"hidden_units", "Hidden units"}, {"networks_trained", "Networks trained"}, seconds}, false,
      "Size and cost", "Weights and hidden units are those of the best network."));
  if (section.cards.size() > 1)
    section.cards.insert(section.cards.end(), {means_card(rivals, weights), models_card(rivals)});
  return section;
}

Series curve_series(const MeanCurve& curve, std::string label, int colour) {
  Series series{Mark::line, std::move(label), colour};
  const std::vector<double> means = curve.means();
  for (std::size_t step = 0; step < means.size(); step += 1 + means.size() / kMostCurvePoints) {
    series.x.push_back(static_cast<double>(step + 1));
    series.y.push_back(means[step]);
  }
  if (means.size() == 1) series.mark = Mark::marks;
  return series;
}

Html spread_plot(const SpreadCurves& curves, Axis axis) {
  return draw_plot(
      {{"Generation", AxisKind::whole},
       std::move(axis),
       {curve_series(curves[2], "Worst", 1), curve_series(curves[1], "Mean", 2), curve_series(curves[0], "Best", 0)}});
}

/// The plots of Matteucci and Spadoni, figures 6b and 7, as means over runs.
Section searches_section(const Rivals& rivals) {
  Section section{rivals.data.name + ": the genetic searches", "Each curve is the mean over the runs."};
  int plotted = 0;
  for (std::size_t index = 0; index < rivals.cells.size(); ++index) {
    const CellTally& tally = rivals.tallies[index];
    if (tally.last_population.sums.empty()) continue;
    if (plotted++ == kMostPlottedSearches) {
      section.introduction += fmt::format(" Only the first {} combinations are shown.", kMostPlottedSearches);
      break;
    }
    const Axis size{"Weights", AxisKind::whole, 0};
    const Plot last{{"Rank, fittest first", AxisKind::whole}, size, {curve_series(tally.last_population, "", 0)}};
    section.cards.insert(section.cards.end(),
                         {{"Fitness by generation", spread_plot(tally.fitness, {"Fitness"}), rivals.title(index)},
                          {"Size by generation", spread_plot(tally.weights, size), rivals.title(index)},
                          {"The last population", draw_plot(last), rivals.title(index)}});
  }
  return section;
}

}  // namespace

std::string estimate_text(const Estimate& estimate, std::string_view sign) {
  const auto& [name, mean, error] = estimate;
  if (!(error > 0) || !std::isfinite(error + mean)) return rounded_text(mean);
  // Two digits of the error, but at most four of the mean.
  const auto place = [](double value) { return static_cast<int>(std::floor(std::log10(value))); };
  const int places = std::max(0, std::min(1 - place(error), 3 - place(std::max(std::fabs(mean), error))));
  constexpr int kMostPlaces = 7;
  if (places > kMostPlaces || std::fabs(mean) >= 1e7) return fmt::format("{}{}{:.2g}", rounded_text(mean), sign, error);
  return fmt::format("{}{:.{}f}{}{:.{}f}", mean < 0 ? "−" : "", std::fabs(mean), places, sign, error, places);
}

std::string runs_text(const CellTally& cell) {
  const int runs = cell.ok + cell.failed + cell.missing;
  return cell.ok == runs ? std::to_string(runs) : fmt::format("{} of {}", cell.ok, runs);
}

std::string comparison_page(const Plan& plan, const ExperimentTally& tally, const BatchSummary& summary) {
  Page page{.title = plan.file.stem().string(),
            .lead =
                "Figures are means over seeds and splits, ± their standard errors. Runs on one table share rows, so "
                "those errors understate how much another sample would differ.",
            .facts = {{std::to_string(plan.data.size()), "Data sets"},
                      {std::to_string(plan.seeds.size()), "Seeds"},
                      {std::to_string(summary.ok), "Runs done"},
                      {std::to_string(summary.failed), "Runs failed"},
                      {std::to_string(summary.missing), "Runs missing"}},
            .warnings = summary.failures};
  if (!tally.versions.empty()) {
    page.lead +=
        fmt::format(" Run by Evinet {} on {}.", fmt::join(tally.versions, ", "), fmt::join(tally.hardware, "; "));
  }
  for (auto first = plan.cells.begin(); first != plan.cells.end();) {
    const auto last = std::find_if(first, plan.cells.end(), [&](const Cell& cell) { return cell.data != first->data; });
    const Rivals rivals{plan.data[first->data],
                        {first, last},
                        std::span(tally.cells).subspan(first - plan.cells.begin(), last - first)};
    page.sections.insert(page.sections.end(), {comparison_section(rivals), searches_section(rivals)});
    first = last;
  }
  if (!summary.warnings.empty())
    page.sections.push_back({"Warnings", "", {{"From the runs", html_list(summary.warnings), "", true}}});
  return render_page(page);
}

}  // namespace evinet
