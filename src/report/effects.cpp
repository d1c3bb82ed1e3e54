#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "family/mixture.hpp"
#include "model/model_data.hpp"
#include "report/plot.hpp"
#include "report/sections.hpp"

namespace evinet {
namespace {

constexpr int kMostEffects = 8;
constexpr int kMostRelevanceBars = 15;
constexpr int kMostEffectDots = 500;
constexpr double kLeastRelevance = 0.005;
/// A class's band spans the central share of a committee's networks, of which so many are asked.
constexpr double kClassBandShare = 0.5;
constexpr std::size_t kFewestBandMembers = 10;
constexpr std::size_t kMostBandMembers = 60;

double raw_value(const Feature& feature, double v) { return feature.logarithm ? std::exp(v) : v; }

/// The model with its dates and times read as plain numbers, as the tables made here hold them.
Model reading_numbers(const Model& model) {
  auto data = std::make_shared<ModelData>(model.data());
  for (SourceColumn& column : data->encoding.columns) {
    if (column.kind != ColumnKind::category) column.kind = ColumnKind::number;
  }
  return Model(std::move(data));
}

/// Evenly spaced members of a classifier's committee, each as a model of its own: its draws, if it has any,
/// or else its networks. None if there are too few.
std::vector<Model> separate_members(const ModelData& model) {
  std::vector<Member> members = model.encoding.classifies() ? model.committee.members : std::vector<Member>();
  if (!members.empty() && members.front().draws) {
    Member one = std::move(members.front());
    members.clear();
    for (std::vector<float>& weights : std::exchange(one.draws->networks, {}))
      members.emplace_back(one).draws->networks = {std::move(weights)};
  }
  std::vector<Model> models;
  if (members.size() < kFewestBandMembers) return models;
  const std::size_t count = std::min(members.size(), kMostBandMembers);
  for (std::size_t index = 0; index < count; ++index) {
    const Committee one{.members = {members[index * members.size() / count]},
                        .model_factor = model.committee.model_factor};
    models.emplace_back(std::make_shared<ModelData>(ModelData{model.encoding, model.likelihood, one}));
  }
  return models;
}

/// One input swept over its training range, or over its levels, with the others at typical values.
struct Sweep {
  int column = 0;
  int feature = -1;  ///< Of a number.
  Axis axis;
  std::vector<double> x;
  Prediction prediction;
  std::vector<ClassPrediction> by_member;
};

class Sweeper {
 public:
  explicit Sweeper(const Model& model)
      : model_(reading_numbers(model)),
        members_(separate_members(model_.data())),
        encoding_(model.data().encoding),
        number_feature_(encoding_.columns.size(), -1),
        common_level_(encoding_.columns.size(), 0) {
    std::vector<double> largest_share(encoding_.columns.size(), 0);
    for (int index = 0; index < encoding_.features.size(); ++index) {
      const Feature& feature = encoding_.features[index];
      if (feature.kind == FeatureKind::number) number_feature_[feature.column] = index;
      if (feature.kind != FeatureKind::level) continue;
      // A level's stand-in for a missing value is its share of the rows.
      const bool outnumbered = encoding_.columns[feature.column].levels.size() == 2 && feature.imputed < 0.5;
      if (outnumbered || feature.imputed <= largest_share[feature.column]) continue;
      largest_share[feature.column] = feature.imputed;
      common_level_[feature.column] = feature.level;
    }
  }

  /// Nothing for a column that only tells whether it is missing.
  [[nodiscard]] std::optional<Sweep> sweep(const std::string& name, int points) const {
    const auto source = std::ranges::find(encoding_.columns, name, &SourceColumn::name);
    Sweep sweep{.column = static_cast<int>(source - encoding_.columns.begin()),
                .axis = {.title = name, .categories = source->levels}};
    sweep.feature = number_feature_[sweep.column];
    for (int level = 0; level < source->levels.size(); ++level) sweep.x.push_back(level);
    if (sweep.feature >= 0) {
      const Feature& feature = encoding_.features[sweep.feature];
      if (feature.logarithm) sweep.axis.kind = kind_for_range(feature.minimum, feature.maximum);
      if (source->kind == ColumnKind::date) sweep.axis.kind = AxisKind::date;
      const auto [low, high] = training_range(feature);
      for (int step = 0; step < points; ++step) {
        sweep.x.push_back(raw_value(feature, std::lerp(low, high, step / (points - 1.0))));
      }
    }
    if (sweep.x.empty()) return std::nullopt;
    const Table table = table_for(sweep);
    sweep.prediction = model_.predict(table, {.log_density = false});
    for (const Model& member : members_) sweep.by_member.push_back(*member.predict(table).classes);
    return sweep;
  }

 private:
  [[nodiscard]] Table table_for(const Sweep& sweep) const {
    std::vector<NamedColumn> columns;
    for (int index = 0; index < encoding_.columns.size(); ++index) {
      const SourceColumn& source = encoding_.columns[index];
      if (source.role == ColumnRole::exposure) {
        columns.push_back({source.name, std::vector(sweep.x.size(), encoding_.typical_exposure)});
      }
      if (source.role != ColumnRole::input) continue;
      const bool swept = index == sweep.column;
      if (!source.levels.empty()) {
        columns.push_back({source.name,
                           swept ? source.levels : std::vector(sweep.x.size(), source.levels[common_level_[index]]),
                           source.verbatim});
        continue;
      }
      const int feature = number_feature_[index];
      const double typical =
          feature < 0 ? 0 : raw_value(encoding_.features[feature], encoding_.features[feature].centre);
      columns.push_back({source.name, swept ? sweep.x : std::vector(sweep.x.size(), typical)});
    }
    return Table(std::move(columns));
  }

  Model model_;
  std::vector<Model> members_;
  const Encoding& encoding_;
  std::vector<int> number_feature_;
  std::vector<int> common_level_;
};

/// The rows of the sample, each moved to where it would lie if the other inputs were typical: the curve at its
/// input plus its residual. With one input that is the row itself.
Series adjusted_rows(const Encoding& encoding, const Sweep& sweep, int target, const PlottedRows& sample, bool alone) {
  Series dots{.mark = Mark::dots, .label = "Rows", .colour = kNeutral};
  const Feature& feature = encoding.features[sweep.feature];
  const std::vector<double>& curve = sweep.prediction.targets[target].mean;
  const std::vector<double> encoded = encode_feature(encoding, sweep.feature, sample.table, all_rows(sample.table));
  const bool moved = !alone || encoding.column_with(ColumnRole::exposure) != nullptr;
  for (int row = 0; row < encoded.size() && (alone || row < kMostEffectDots); ++row) {
    const double v = feature.centre + feature.scale * encoded[row];
    if (encoding.columns[sweep.column].missing > 0 && std::fabs(v - feature.imputed) <= 1e-9 * feature.scale) continue;
    const double x = raw_value(feature, v);
    double y = sample.observed[target][row];
    if (moved) {
      if (x < sweep.x.front() - 1e-9 * feature.scale || x > sweep.x.back() + 1e-9 * feature.scale) continue;
      const auto after = std::upper_bound(sweep.x.begin() + 1, sweep.x.end() - 1, x) - sweep.x.begin();
      const double along = (x - sweep.x[after - 1]) / (sweep.x[after] - sweep.x[after - 1]);
      const double typical = std::lerp(curve[after - 1], curve[after], along);
      const double own = sample.prediction.targets[target].mean[row];
      y = link_of(law_of(encoding, target)) == LinkKind::logarithm ? y * typical / own : y + typical - own;
    }
    dots.add(x, y);
  }
  return dots;
}

Plot target_effect(const Encoding& encoding, const Sweep& sweep, int index, const PlottedRows* sample, bool alone) {
  const Target& target = encoding.targets[index];
  const TargetPrediction& predicted = sweep.prediction.targets[index];
  const double level = PredictOptions{}.level;
  const double width = sweep.feature < 0 ? 0.5 : 0;
  const double reach = Student(0).quantile((1 + level) / 2);
  Series core{.mark = Mark::core, .label = "Doubt in the mean", .x = sweep.x, .width = width};
  for (std::size_t at = 0; at < sweep.x.size(); ++at) {
    const double mean = predicted.mean[at];
    const double sd = predicted.model_sd[at];
    const double factor = std::exp(reach * std::sqrt(std::log1p(square(sd / mean))));
    const bool scales = target.kind != TargetKind::real || target.logarithm;
    // An interval of counts may be the one value 0, which lies below the mean.
    const double highest = scales && predicted.upper[at] < mean ? mean * factor : predicted.upper[at];
    core.y.push_back(std::max(std::min(predicted.lower[at], mean), scales ? mean / factor : mean - reach * sd));
    core.upper.push_back(std::min(highest, scales ? mean * factor : mean + reach * sd));
  }
  Plot plot{sweep.axis, {target.name, target.logarithm ? kind_for_range(target.minimum, target.maximum) : AxisKind{}}};
  plot.series = {
      {Mark::band, fmt::format("{:g}% of rows", 100 * level), 0, sweep.x, predicted.lower, predicted.upper, width},
      core};
  if (sample != nullptr && sweep.feature >= 0 && sample->table.find(sweep.axis.title)) {
    plot.series.push_back(adjusted_rows(encoding, sweep, index, *sample, alone));
  }
  plot.series.push_back({sweep.feature < 0 ? Mark::marks : Mark::line, "", 0, sweep.x, predicted.mean});
  return plot;
}

/// Gives the plots one y axis, so that the effects can be compared by eye.
void share_y_axis(std::vector<Plot>& plots) {
  std::vector<double> values;
  for (const Plot& plot : plots) {
    for (const Series& series : plot.series) {
      values.insert(values.end(), series.y.begin(), series.y.end());
      values.insert(values.end(), series.upper.begin(), series.upper.end());
    }
  }
  const bool logarithmic = plots.front().y.kind == AxisKind::logarithmic;
  std::erase_if(values, [&](double value) { return !std::isfinite(value) || (logarithmic && value <= 0); });
  if (values.empty()) return;
  const auto [low, high] = std::ranges::minmax(values);
  for (Plot& plot : plots) {
    if (low < high) std::tie(plot.y.low, plot.y.high) = std::pair(low, high);
  }
}

Series class_band(const Sweep& sweep, int label, int colour) {
  Series band{.mark = Mark::band, .colour = colour, .width = sweep.feature < 0 ? 0.2 : 0};
  const auto outside = static_cast<std::size_t>(std::lround((1 - kClassBandShare) / 2 * std::ssize(sweep.by_member)));
  std::vector<double> values;
  for (std::size_t at = 0; at < sweep.x.size(); ++at) {
    values.clear();
    for (const ClassPrediction& member : sweep.by_member) values.push_back(member.probabilities[label][at]);
    std::ranges::sort(values);
    band.add(sweep.x[at], values[outside], values[values.size() - 1 - outside]);
  }
  return band;
}

Plot class_effect(const Sweep& sweep) {
  const ClassPrediction& predicted = *sweep.prediction.classes;
  // With more classes than colours, those that come out highest.
  std::vector<std::pair<double, int>> peaks;
  for (int k = predicted.labels.size() == 2 ? 1 : 0; k < predicted.labels.size(); ++k) {
    peaks.emplace_back(predicted.labels.size() > kColours ? -std::ranges::max(predicted.probabilities[k]) : 0, k);
  }
  std::ranges::sort(peaks);
  Plot plot{sweep.axis, {"Probability", AxisKind::percent, 0, 1}};
  for (int rank = 0; rank < peaks.size() && rank < kColours; ++rank) {
    const int k = peaks[rank].second;
    if (!sweep.by_member.empty()) plot.series.insert(plot.series.begin(), class_band(sweep, k, rank));
    plot.series.push_back(
        {sweep.feature < 0 ? Mark::marks : Mark::line, predicted.labels[k], rank, sweep.x, predicted.probabilities[k]});
  }
  return plot;
}

Card relevance_card(std::vector<Score> relevance) {
  std::string caption = "Each input's share of the variation in the model's predictions over the training rows.";
  if (relevance.size() > kMostRelevanceBars) {
    caption += fmt::format(" The first {} of {} are shown.", kMostRelevanceBars, relevance.size());
    relevance.resize(kMostRelevanceBars);
  }
  return {"Input relevance", draw_shares(relevance), caption};
}

}  // namespace

Section effects_section(const Model& model, const Summary& summary, const PlottedRows* sample) {
  const Encoding& encoding = model.data().encoding;
  const bool alone = summary.relevance.size() == 1;
  const Sweeper sweeper(model);
  std::vector<Sweep> sweeps;
  for (const Score& input : summary.relevance) {
    if (sweeps.size() == kMostEffects || (!alone && input.value < kLeastRelevance)) break;
    if (auto sweep = sweeper.sweep(input.name, alone ? 400 : 120)) sweeps.push_back(std::move(*sweep));
  }

  Section section{.title = alone ? "The fit" : "What the inputs do"};
  if (!summary.relevance.empty()) section.cards.push_back(relevance_card(summary.relevance));
  if (sweeps.empty()) {
    section.introduction = "No input's value moves the prediction.";
    return section;
  }
  if (!alone) {
    section.introduction = "Each plot moves one input and holds the others at their mean or commonest level.";
    if (sample != nullptr && !encoding.classifies()) {
      section.introduction += " Dots are rows of the table, less what the model puts down to the other inputs.";
    }
  }
  const auto say = [&](const std::string& sentence) {
    section.introduction += (section.introduction.empty() ? "" : " ") + sentence;
  };
  if (const SourceColumn* exposure = encoding.column_with(ColumnRole::exposure)) {
    say(fmt::format("The curves are for the median of {}, {}.", exposure->name,
                    rounded_text(encoding.typical_exposure)));
  }
  if (const SourceColumn* group = encoding.column_with(ColumnRole::group))
    say("The curves are for a new " + group->name + ".");
  const auto add = [&](const Plot& plot, const std::string& target) {
    const Card card{alone || summary.targets.size() > 1 ? target + " against " + plot.x.title : plot.x.title,
                    draw_plot(plot)};
    section.cards.insert(section.cards.end() - (alone ? 1 : 0), card);
  };
  if (encoding.classifies()) {
    if (!sweeps.front().by_member.empty()) {
      section.introduction +=
          fmt::format(" Bands hold the middle {:g}% of the committee's networks.", 100 * kClassBandShare);
    }
    for (const Sweep& sweep : sweeps) add(class_effect(sweep), summary.targets.front());
    return section;
  }
  for (int target = 0; target < encoding.targets.size() && target < kMostPlottedTargets; ++target) {
    std::vector<Plot> plots;
    plots.reserve(sweeps.size());
    for (const Sweep& sweep : sweeps) plots.push_back(target_effect(encoding, sweep, target, sample, alone));
    if (!alone) share_y_axis(plots);
    for (const Plot& plot : plots) add(plot, summary.targets[target]);
  }
  return section;
}

}  // namespace evinet
