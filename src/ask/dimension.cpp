#include "ask/dimension.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parse.hpp"
#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "evinet/option_table.hpp"
#include "table/levels.hpp"
#include "table/limits.hpp"

namespace evinet {
namespace {

/// Of a step: so that 0:0.3:0.1 reaches 0.3.
constexpr double kStepSlack = 1e-9;

double last_step(const Dimension& own) { return std::floor((own.high - own.low) / own.step + kStepSlack); }

/// Without the digits that binary fractions add.
double stepped(const Dimension& own, double steps) {
  const double places = std::pow(10.0, 14 - std::ceil(std::log10(std::max({-own.low, own.high, 1 / kMaxMagnitude}))));
  const double value = own.low + steps * own.step;
  return std::clamp(places < 1 ? value : std::round(value * places) / places + 0.0, own.low, own.high);
}

/// Each text's place in `levels`, matched as a table's cells are. Negative if it has none.
std::vector<int> places_among(const std::vector<std::string>& texts, std::span<const std::string> levels,
                              bool verbatim) {
  const Table table({{"level", texts, verbatim}});
  std::vector<int> places = match_levels(table, 0, all_rows(table), levels);
  for (int index = 0; const std::string& text : texts) {
    if (const auto same = std::ranges::find(levels, text); same != levels.end())
      places[index] = static_cast<int>(same - levels.begin());
    ++index;
  }
  return places;
}

}  // namespace

Range parse_range(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos || trimmed(text.substr(equals + 1)).empty()) {
    throw InputError(phrase("{range} is {}, which gives no values.", in_quotes(text)),
                     phrase("Write COL=LOW:HIGH, COL=LOW:HIGH:STEP or COL=A,B,C."));
  }
  Range range{.column = std::string(trimmed(text.substr(0, equals)))};
  const std::string_view rest = text.substr(equals + 1);
  std::vector<std::optional<double>> ends;
  for (std::size_t from = 0, to = 0; to != std::string_view::npos; from = to + 1) {
    to = rest.find(':', from);
    ends.push_back(parse_number(trimmed(rest.substr(from, to - from)), Decimal::point));
  }
  if (ends.size() < 2 || ends.size() > 3 || std::count(ends.begin(), ends.end(), std::nullopt) > 0) {
    range.values = split_list(std::string(rest));
    return range;
  }
  range.low = ends[0].value_or(0);
  range.high = ends[1].value_or(0);
  if (ends.size() == 3) range.step = ends[2];
  return range;
}

Dimension Dimension::of_levels(std::string name, std::vector<std::string> levels) {
  std::vector<double> values(levels.size());
  std::iota(values.begin(), values.end(), 0);
  return {std::move(name), 0, std::ssize(levels) - 1.0, 0, std::move(values), std::move(levels)};
}

double Dimension::at(double share) const {
  if (!values.empty()) return values[static_cast<std::size_t>(share * std::ssize(values))];
  return step > 0 ? stepped(*this, std::floor(share * (last_step(*this) + 1))) : low + share * (high - low);
}

double Dimension::nearest(double value) const {
  value = std::clamp(value, low, high);
  if (!values.empty()) return std::ranges::min(values, {}, [&](double own) { return std::fabs(own - value); });
  return step > 0 ? stepped(*this, std::min(std::round((value - low) / step), last_step(*this))) : value;
}

std::vector<double> Dimension::neighbours(double value) const {
  std::vector<double> near;
  if (step > 0) near = {nearest(value - step), nearest(value + step)};
  const auto own = std::ranges::lower_bound(values, value) - values.begin();
  for (int index = 0; index < values.size(); ++index) {
    if (is_category() || std::abs(index - own) == 1) near.push_back(values[index]);
  }
  std::erase(near, value);
  return near;
}

double Dimension::distance(double a, double b) const {
  if (a == b) return 0;
  return is_category() || !varies() || std::isnan(a + b) ? 1 : std::min(std::fabs(a - b) / (high - low), 1.0);
}

Dimension narrowed(Dimension dimension, bool category, const Range& range, const std::string& option, Decimal decimal) {
  const auto refuse_if = [&](bool wrong, const Phrase& cause, Pattern<0> remedy) {
    if (wrong)
      throw InputError(phrase("{} for {} {}", Phrase::option(option), in_quotes(dimension.name), cause),
                       phrase(remedy));
  };
  dimension.values.clear();
  if (range.values.empty()) {
    refuse_if(category, phrase("is a span of numbers, but the column holds categories."), "List its levels.");
    refuse_if(!(std::fabs(range.low) + std::fabs(range.high) < kMaxMagnitude), phrase("is not finite."),
              "Give two numbers.");
    refuse_if(range.low > range.high, phrase("is empty: it goes from {} to {}.", range.low, range.high),
              "Put the lower end first.");
    dimension.low = range.low;
    dimension.high = range.high;
    dimension.step = range.step.value_or(0);
    if (!range.step) return dimension;
    refuse_if(!(dimension.step > 1 / kMaxMagnitude), phrase("has a step of {}.", dimension.step),
              "Give a positive one, or none.");
    refuse_if(dimension.varies() && last_step(dimension) < 1,
              phrase("has a step of {}, which is longer than the range.", dimension.step),
              "The step comes last, as in 0:10:2.");
    dimension.high = stepped(dimension, last_step(dimension));
    return dimension;
  }
  refuse_if(range.values.size() > kMaxLevels, phrase("lists more than the limit of {} values.", kMaxLevels),
            "List fewer.");
  for (const std::string& text : range.values) {
    refuse_if(trimmed(text).empty(), phrase("has an empty value."), "Leave it out.");
    if (category) {
      const int place = places_among({text}, dimension.levels, false).front();
      dimension.values.push_back(place < 0 ? static_cast<int>(dimension.levels.size()) : place);
      if (place < 0) dimension.levels.push_back(text);
      continue;
    }
    std::optional<double> number = parse_exactly<double>(trimmed(text));
    if (!number) number = parse_number(trimmed(text), decimal);
    refuse_if(!number || std::fabs(*number) > kMaxMagnitude,
              phrase("holds {}, which is not a number.", in_quotes(text)),
              "Give numbers, or a span as LOW:HIGH with decimal points.");
    dimension.values.push_back(number.value_or(0));
  }
  std::ranges::sort(dimension.values);
  dimension.values.erase(std::unique(dimension.values.begin(), dimension.values.end()), dimension.values.end());
  dimension.low = dimension.values.front();
  dimension.high = dimension.values.back();
  return dimension;
}

PointEncoder::PointEncoder(const Encoding& encoding, std::span<const Dimension> dimensions)
    : encoding_(encoding), dimension_of_(encoding.columns.size(), -1), levels_(dimensions.size()) {
  for (int index = 0; const Dimension& dimension : dimensions) {
    const auto source = std::ranges::find(encoding.columns, dimension.name, &SourceColumn::name);
    dimension_of_[source - encoding.columns.begin()] = index;
    if (dimension.is_category()) levels_[index] = places_among(dimension.levels, source->levels, source->verbatim);
    ++index;
  }
}

QueryRows PointEncoder::operator()(const Points& points) const {
  const auto count = static_cast<int>(points.cols());
  QueryRows query{Matrix(count, static_cast<int>(encoding_.features.size())),
                  std::vector<Observation>(count, {.exposure = encoding_.typical_exposure}),
                  std::vector<int>(count, kNewGroup)};
  for (int index = 0; const Feature& feature : encoding_.features) {
    const int dimension = dimension_of_[feature.column];
    for (int point = 0; dimension >= 0 && point < count; ++point) {
      const double value = points(dimension, point);
      const bool level = !levels_[dimension].empty() && value >= 0;
      query.inputs(point, index) = encode_value(feature, level ? levels_[dimension][static_cast<int>(value)] : value);
    }
    ++index;
  }
  for (int column = 0; column < dimension_of_.size(); ++column) {
    if (encoding_.columns[column].role != ColumnRole::exposure || dimension_of_[column] < 0) continue;
    for (int point = 0; point < count; ++point) query.conditions[point].exposure = points(dimension_of_[column], point);
  }
  return query;
}

bool PointEncoder::sees(int dimension) const {
  return std::ranges::any_of(encoding_.features, [&](const Feature& feature) {
    return dimension_of_[feature.column] == dimension && feature.kind != FeatureKind::missing;
  });
}

}  // namespace evinet
