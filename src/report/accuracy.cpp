#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/words.hpp"
#include "model/model_data.hpp"
#include "report/plot.hpp"
#include "report/sections.hpp"
#include "table/moments.hpp"

namespace evinet {
namespace {

constexpr std::array kCalibrationLevels = {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99};
constexpr int kReliabilityBins = 10;
constexpr int kMostConfusionClasses = 50;

Series diagonal(double low, double high) { return {Mark::guide, "", kNeutral, {low, high}, {low, high}}; }

Card observed_card(const Target& target, const TargetPrediction& predicted, const std::vector<double>& observed) {
  const ColumnMoments moments = moments_of(observed);
  const auto [low, high] = std::pair(moments.minimum, moments.maximum);
  const AxisKind kind = target.logarithm ? kind_for_range(low, high) : AxisKind::linear;
  const Plot plot{
      {"Observed", kind}, {"Predicted", kind}, {diagonal(low, high), {Mark::dots, "", 0, observed, predicted.mean}}};
  return {"Predicted against observed", draw_plot(plot), "A perfect prediction lies on the dashed line."};
}

Card residual_card(const Target& target, const TargetPrediction& predicted, const std::vector<double>& observed) {
  Series inside{.mark = Mark::dots, .label = "Inside its interval"};
  Series outside{.mark = Mark::dots, .label = "Outside", .colour = 1};
  for (std::size_t row = 0; row < observed.size(); ++row) {
    if (std::isnan(observed[row])) continue;
    Series& series = predicted.lower[row] <= observed[row] && observed[row] <= predicted.upper[row] ? inside : outside;
    const double mean = predicted.mean[row];
    series.add(mean, target.logarithm ? observed[row] / mean - 1 : observed[row] - mean);
  }
  const auto [low, high] = std::ranges::minmax(predicted.mean);
  const Plot plot{{"Predicted", target.logarithm ? kind_for_range(low, high) : AxisKind::linear},
                  target.logarithm ? Axis{"Observed ÷ predicted − 1", AxisKind::percent} : Axis{"Observed − predicted"},
                  {{Mark::guide, "", kNeutral, {low, high}, {0, 0}}, inside, outside}};
  return {"Residuals", draw_plot(plot), "A curve or a step here is something that the model has missed."};
}

/// Where a share counted over `rows` rows falls by chance, 19 times in 20, when its expected value is x.
Series chance_band(int rows) {
  Series band{.mark = Mark::band, .label = "Within chance", .colour = kNeutral};
  for (int step = 0; step <= 50; ++step) {
    const double share = step / 50.0;
    const double reach = 1.96 * std::sqrt(share * (1 - share) / rows);
    band.add(share, std::max(share - reach, 0.0), std::min(share + reach, 1.0));
  }
  return band;
}

Card calibration_card(const std::vector<Metrics>& by_level, int target, bool has_ties) {
  Series line;
  for (const Metrics& metrics : by_level) line.add(metrics.level, metrics.targets[target].coverage);
  const Plot plot{{"Interval's level", AxisKind::percent, 0, 1},
                  {"Rows inside", AxisKind::percent, 0, 1},
                  {chance_band(by_level.front().rows), diagonal(0, 1), line, {Mark::marks, "", 0, line.x, line.y}}};
  return {"Calibration", draw_plot(plot),
          has_ties
              ? "Below the dashed line the intervals are too narrow. Whole numbers, exact zeros and limits lift the "
                "curve above it, since an interval holds all of such a value or none."
              : "Above the dashed line the intervals are too wide; below it, too narrow."};
}

Card confusion_card(const ClassMetrics& metrics) {
  const auto shown = std::min<std::size_t>(metrics.labels.size(), kMostConfusionClasses);
  std::string markup = R"(<div class="scroll"><table class="numbers"><thead><tr><th>True class</th>)";
  for (std::size_t k = 0; k < shown; ++k) markup += "<th>" + html_escaped(shortened(metrics.labels[k], 16)) + "</th>";
  markup += "</tr></thead><tbody>\n";
  for (std::size_t truth = 0; truth < shown; ++truth) {
    const int total = std::reduce(metrics.confusion[truth].begin(), metrics.confusion[truth].end());
    markup += "<tr><th>" + html_escaped(metrics.labels[truth]) + "</th>";
    for (std::size_t k = 0; k < shown; ++k) {
      const int count = metrics.confusion[truth][k];
      markup += fmt::format(R"(<td class="shaded {}" style="--share:{:.0f}%"><span>{}</span></td>)",
                            colour_class(k == truth ? 0 : 1), 45 * std::sqrt(1.0 * count / std::max(total, 1)), count);
    }
    markup += "</tr>\n";
  }
  std::string caption = "Rows counted by their true class (down) and their predicted class (across).";
  if (shown < metrics.labels.size()) caption += fmt::format(" The first {} classes are shown.", shown);
  return {"Confusion table", {markup + "</tbody></table></div>"}, caption, shown > 6};
}

Card reliability_card(const PlottedRows& sample) {
  const ClassPrediction& predicted = *sample.prediction.classes;
  const bool binary = predicted.labels.size() == 2;
  struct Bin {
    double cases = 0, stated = 0, came_true = 0;
  };
  std::array<Bin, kReliabilityBins> bins;
  for (std::size_t column = 0; column < sample.observed.size(); ++column) {
    for (int row = 0; row < sample.prediction.rows; ++row) {
      const double probability = predicted.probabilities[binary ? 1 : column][row];
      if (std::isnan(sample.observed[column][row] + probability)) continue;
      Bin& bin = bins.at(std::min(static_cast<int>(probability * kReliabilityBins), kReliabilityBins - 1));
      bin = {bin.cases + 1, bin.stated + probability, bin.came_true + sample.observed[column][row]};
    }
  }
  Series marks{.mark = Mark::marks};
  Series ranges{.mark = Mark::core, .label = "95% range", .width = 0.02};
  for (const Bin& bin : bins) {
    if (bin.cases == 0) continue;
    marks.add(bin.stated / bin.cases, bin.came_true / bin.cases);
    // Wilson's interval, with z = 2.
    const double centre = (bin.came_true + 2) / (bin.cases + 4);
    const double reach = 2 * std::sqrt(bin.came_true * (1 - marks.y.back()) + 1) / (bin.cases + 4);
    ranges.add(marks.x.back(), centre - reach, centre + reach);
  }
  const Plot plot{
      {binary ? "Probability of " + predicted.labels[1] : "Probability of a class", AxisKind::percent, 0, 1},
      {"How often it was true", AxisKind::percent, 0, 1},
      {diagonal(0, 1), ranges, marks}};
  return {"Reliability", draw_plot(plot), "Probabilities that mean what they say lie on the dashed line."};
}

std::string scope_sentences(const Metrics& metrics, const PlottedRows& sample) {
  std::string text = fmt::format("On {} of the table", counted(metrics.rows, "row"));
  if (sample.table.rows() < metrics.rows) text += fmt::format("; the plots show {} of them", sample.table.rows());
  if (metrics.rows_extrapolating > 0)
    text += fmt::format("; {} outside the training range", metrics.rows_extrapolating);
  return text + ". Rows that the model was trained on flatter it.";
}

}  // namespace

std::vector<Section> accuracy_sections(const Model& model, const Metrics& metrics, const PlottedRows& sample) {
  const std::string scope = scope_sentences(metrics, sample);
  if (metrics.classes) {
    return {{"How well it predicts",
             fmt::format("Error rate {}, log loss {}. {}", percent_text(metrics.classes->error_rate),
                         rounded_text(metrics.classes->log_loss), scope),
             {confusion_card(*metrics.classes), reliability_card(sample)}}};
  }
  std::vector<Metrics> by_level;
  by_level.reserve(kCalibrationLevels.size());
  for (const double level : kCalibrationLevels) by_level.push_back(model.evaluate(sample.table, {.level = level}));
  std::vector<Section> sections;
  for (int index = 0; index < metrics.targets.size() && index < kMostPlottedTargets; ++index) {
    const Target& target = model.data().encoding.targets[index];
    const TargetMetrics& own = metrics.targets[index];
    const TargetPrediction& predicted = sample.prediction.targets[index];
    const bool has_ties = !adds_noise(law_of(model.data().encoding, index)) ||
                          moments_of(sample.observed[index]).count < sample.table.rows();
    sections.push_back(
        {metrics.targets.size() == 1 ? "How well it predicts" : "How well it predicts " + target.name,
         fmt::format("RMSE {}, R² {}, mean log-likelihood {}; the {:g}% intervals hold {} of the rows. {}",
                     rounded_text(own.rmse), rounded_text(own.r2), rounded_text(own.log_likelihood),
                     100 * metrics.level, percent_text(own.coverage), scope),
         {observed_card(target, predicted, sample.observed[index]),
          residual_card(target, predicted, sample.observed[index]), calibration_card(by_level, index, has_ties)}});
  }
  return sections;
}

}  // namespace evinet
