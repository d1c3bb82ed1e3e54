// The posterior of one input given a row's readings: their predictive density under a flat prior, on a grid that is
// refined where they fit.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/ask.hpp"
#include "evinet/error.hpp"
#include "model/model_data.hpp"
#include "model/predictive.hpp"
#include "table/csv_writer.hpp"
#include "table/find_columns.hpp"

namespace evinet {
namespace {

// Tuned on campaigns.
/// The grid goes this far beyond the training range, as a part of it, so that intervals near its ends are whole.
constexpr double kInvertedMargin = 0.25;
constexpr int kFirstCells = 72;
/// A cell is split if a miss changes by more sds across it, unless its density is so many nats below the top.
constexpr double kLargestMissStep = 0.4;
constexpr double kNegligibleNats = 9;
constexpr int kMostCellParts = 8;
constexpr int kMostRefinements = 14;
/// Answers are apart if the density between them falls by so many nats. A second one must hold this share.
constexpr double kValleyNats = 3;
constexpr double kLeastRivalShare = 0.025;
/// No value fits readings that are this many sds from every prediction, as a root mean square.
constexpr double kLargestMiss = 4;
/// An interval is open if the density at an end of the grid is within so many nats of the top.
constexpr double kOpenNats = 1;
/// One that spans this part of the training range says nothing.
constexpr double kWidestInterval = 0.8;

// Not tuned: a bound on time or memory.
constexpr int kMostKnots = 2000;

/// The log density of a reading that its target cannot have, such as a count of 2.5.
constexpr double kImpossible = -1e300;

/// A value of the input, as a standardised feature.
struct Knot {
  double at = 0;
  double log_product = 0;      ///< Of the readings' densities.
  double log_density = 0;      ///< That, tempered.
  std::vector<double> misses;  ///< Of each reading that is not censored, in predictive sds.

  [[nodiscard]] double squared_miss() const {
    double sum = 0;
    for (const double miss : misses) sum += miss * miss;
    return sum;
  }
};

/// Whether the misses pass nearest to zero between two knots.
bool straddle(const Knot& a, const Knot& b) {
  double from_a = 0;
  double from_b = 0;
  for (int k = 0; k < a.misses.size(); ++k) {
    from_a += a.misses[k] * (b.misses[k] - a.misses[k]);
    from_b += b.misses[k] * (b.misses[k] - a.misses[k]);
  }
  return from_a < 0 && from_b > 0;
}

/// A model does not know how far its targets err together. So their readings count as one that has the error which
/// they would give in the worst case, by how fast each changes at the best value.
void temper(std::span<Knot> knots) {
  const auto best = std::ranges::max_element(knots.first(knots.size() - 1), {}, &Knot::log_product);
  double sum = 0;
  double squares = 0;
  for (int k = 0; k < best->misses.size(); ++k) {
    const double change = std::fabs(best[1].misses[k] - best->misses[k]);
    sum += change;
    squares += change * change;
  }
  for (Knot& knot : knots) knot.log_density = knot.log_product / std::fmax(sum * sum / squares, 1);
}

/// Where a profile needs more knots.
std::vector<double> refinements(std::span<const Knot> knots) {
  const double top = std::ranges::max(knots, {}, &Knot::log_density).log_density;
  std::vector<double> more;
  for (std::size_t cell = 1; cell < knots.size() && knots.size() + more.size() < kMostKnots; ++cell) {
    const Knot& a = knots[cell - 1];
    const Knot& b = knots[cell];
    double length = 0;
    for (int k = 0; k < a.misses.size(); ++k) length += square(b.misses[k] - a.misses[k]);
    if (!(length > square(kLargestMissStep)) ||
        (!straddle(a, b) && std::max(a.log_density, b.log_density) < top - kNegligibleNats))
      continue;
    const auto parts =
        static_cast<int>(std::min<double>(std::ceil(std::sqrt(length) / kLargestMissStep), kMostCellParts));
    for (int part = 1; part < parts; ++part) more.push_back(std::lerp(a.at, b.at, 1.0 * part / parts));
  }
  return more;
}

/// The knots from `begin` to `end`, around one peak of the density.
struct Basin {
  int begin = 0, end = 0;
  double mass = 0, moment = 0;
  [[nodiscard]] double mean() const { return moment / mass; }
};

class Inverter {
 public:
  Inverter(const PredictionTask& task, int feature, Observations observed)
      : task_(task), index_(feature), feature_(task.encoding.features[feature]), observed_(std::move(observed)) {
    const auto [low, high] = training_range(feature_);
    low_ = (low - feature_.centre) / feature_.scale;
    high_ = (high - feature_.centre) / feature_.scale;
    first_ = low_ - kInvertedMargin * (high_ - low_);
    starts_at_zero_ = !feature_.logarithm && low > 0 && in_own_units(first_) < 0;
    if (starts_at_zero_) first_ = -feature_.centre / feature_.scale;
  }

  void answer(std::span<const int> rows, Inversion& result) const {
    std::vector<std::vector<Knot>> profiles(rows.size());
    for (int round = 0; round < kMostRefinements; ++round) {
      std::vector<int> places;
      std::vector<double> values;
      for (int place = 0; place < rows.size(); ++place) {
        for (const double value : round == 0 ? first_grid() : refinements(profiles[place])) values.push_back(value);
        places.resize(values.size(), place);
      }
      if (values.empty()) break;
      add_knots(rows, places, values, profiles);
    }
    for (int place = 0; place < rows.size(); ++place) summarise(profiles[place], rows[place], result);
  }

 private:
  [[nodiscard]] std::vector<double> first_grid() const {
    std::vector<double> grid(kFirstCells + 1);
    for (int knot = 0; knot <= kFirstCells; ++knot)
      grid[knot] = std::lerp(first_, high_ + kInvertedMargin * (high_ - low_), 1.0 * knot / kFirstCells);
    return grid;
  }

  void add_knots(std::span<const int> rows, std::span<const int> places, std::span<const double> values,
                 std::span<std::vector<Knot>> profiles) const {
    std::vector<int> repeated;
    std::vector<int> groups;
    for (const int place : places) {
      repeated.push_back(rows[place]);
      groups.push_back(task_.groups[rows[place]]);
    }
    const Table table = task_.table.select_rows(repeated);
    PredictionTask task{task_.encoding,       task_.likelihood,
                        task_.predictors,     table,
                        {.intervals = false}, 1,
                        all_rows(table),      select_rows(task_.inputs, repeated),
                        std::move(groups)};
    std::ranges::copy(values, task.inputs.column(index_).begin());
    for (int index = 0; const Feature& feature : task.encoding.features) {
      if (feature.column == feature_.column && feature.kind == FeatureKind::missing)
        std::ranges::fill(task.inputs.column(index), encode_value(feature, 0));
      ++index;
    }
    Prediction prediction{.rows = table.rows()};
    family_of(task.likelihood).predict(task, prediction);
    for (int at = 0; at < values.size(); ++at) {
      Knot& knot = profiles[places[at]].emplace_back(Knot{values[at]});
      for (int k = 0; const TargetPrediction& target : prediction.targets) {
        const Observation reading = observed_.at(repeated[at], k++);
        if (reading.missing()) continue;
        knot.log_product += std::fmax(target.log_density[at], kImpossible);
        if (reading.side == Side::exact) knot.misses.push_back((reading.value - target.mean[at]) / target.sd[at]);
      }
    }
    for (std::vector<Knot>& knots : profiles) {
      std::ranges::sort(knots, {}, &Knot::at);
      temper(knots);
    }
  }

  [[nodiscard]] double in_own_units(double at) const {
    const double value = feature_.centre + feature_.scale * at;
    return feature_.logarithm ? std::exp(value) : value;
  }

  [[nodiscard]] bool is_trusted(double value) const {
    const double margin = kTrustedMargin * (high_ - low_);
    return value >= in_own_units(low_ - margin) && value <= in_own_units(high_ + margin);
  }

  /// Those that hold a fair share, in order. Beyond the data a model's curve may turn back, so answers there count only
  /// if there is no other.
  [[nodiscard]] std::vector<Basin> basins_of(std::span<const Knot> knots, std::span<const double> masses) const {
    std::vector<Basin> basins(1);
    double peak = knots[0].log_density;
    for (int knot = 1, valley = 0; knot < knots.size(); ++knot) {
      const double height = knots[knot].log_density;
      if (std::min(peak, height) > knots[valley].log_density + kValleyNats) {
        basins.push_back({basins.back().end = valley});
        peak = height;
      }
      if (height >= peak || height < knots[valley].log_density) valley = knot;
      peak = std::max(peak, height);
    }
    basins.back().end = static_cast<int>(masses.size());
    for (Basin& basin : basins) {
      for (int cell = basin.begin; cell < basin.end; ++cell) {
        basin.mass += masses[cell];
        basin.moment += masses[cell] * in_own_units((knots[cell].at + knots[cell + 1].at) / 2);
      }
    }
    const double most = std::ranges::max(basins, {}, &Basin::mass).mass;
    std::erase_if(basins, [&](const Basin& basin) { return basin.mass < kLeastRivalShare * most; });
    const auto outside = [&](const Basin& basin) { return !is_trusted(basin.mean()); };
    if (!std::ranges::all_of(basins, outside)) std::erase_if(basins, outside);
    return basins;
  }

  void summarise(std::span<const Knot> knots, int row, Inversion& result) const {
    const double top = std::ranges::max(knots, {}, &Knot::log_density).log_density;
    const Knot closest = std::ranges::min(knots, {}, &Knot::squared_miss);
    result.flags[row] = "out of range";
    if (std::ranges::max(knots, {}, &Knot::log_product).log_product <= kImpossible) return;
    if (!(closest.squared_miss() <= square(kLargestMiss) * std::ssize(closest.misses))) return;
    std::vector<double> masses(knots.size() - 1);
    for (int cell = 0; cell < masses.size(); ++cell) {
      const auto density = [&](int knot) { return std::exp(knots[knot].log_density - top); };
      masses[cell] = (density(cell) + density(cell + 1)) / 2 * (knots[cell + 1].at - knots[cell].at);
    }
    const std::vector<Basin> basins = basins_of(knots, masses);
    const double mean = std::ranges::max(basins, {}, &Basin::mass).mean();
    // Far out the error bars grow to hold any reading, so there the curve itself must reach it.
    const auto around = knots.first(basins.back().end + 1).subspan(basins.front().begin);
    if (!is_trusted(mean) && std::ranges::adjacent_find(around, straddle) == around.end()) return;
    const auto quantile = [&](const Basin& basin, double probability) {
      double left = probability * basin.mass;
      int cell = basin.begin;
      while (cell + 1 < basin.end && left > masses[cell]) left -= masses[cell++];
      return std::lerp(knots[cell].at, knots[cell + 1].at, left / masses[cell]);
    };
    const double lower = quantile(basins.front(), (1 - task_.options.level) / 2);
    const double upper = quantile(basins.back(), (1 + task_.options.level) / 2);
    result.mean[row] = mean;
    result.lower[row] = in_own_units(lower);
    result.upper[row] = in_own_units(upper);
    const bool closed = starts_at_zero_ && basins.front().begin == 0;
    const double edge =
        std::max(closed ? kImpossible : knots[basins.front().begin].log_density, knots[basins.back().end].log_density);
    if (mean < in_own_units(low_) || mean > in_own_units(high_)) return;
    if (basins.size() > 1 || upper - lower > kWidestInterval * (high_ - low_)) {
      result.flags[row] = "not unique";
    } else if (edge < top - kOpenNats) {
      result.flags[row].clear();
    }
  }

  const PredictionTask& task_;
  int index_;
  const Feature& feature_;
  Observations observed_;
  double low_ = 0, high_ = 0;    ///< Of the training rows.
  double first_ = 0;             ///< Of the grid.
  bool starts_at_zero_ = false;  ///< Amounts that were all positive stay so.
};

int feature_to_invert(const ModelData& model, const std::string& name, std::optional<int> members) {
  const Encoding& encoding = model.encoding;
  if (encoding.classifies()) throw InputError("A reading must be a number, and this model predicts classes.");
  const int column = input_named(encoding, name, "for");
  if (encoding.columns[column].kind != ColumnKind::number)
    throw InputError(phrase("{for} names {}, which does not hold numbers.", in_quotes(name)),
                     phrase("Choose an input that does."));
  for (int index = 0; const bool used : used_features(choose_predictors(model, members), encoding)) {
    const Feature& feature = encoding.features[index];
    if (used && feature.column == column && feature.kind == FeatureKind::number) return index;
    ++index;
  }
  throw InputError(phrase("The model found no effect of {}, so no reading can tell its value.", in_quotes(name)));
}

}  // namespace

Inversion invert(const Model& model, const Table& table, const std::string& column, const PredictOptions& options) {
  const Encoding& encoding = model.data().encoding;
  const int feature = feature_to_invert(model.data(), column, options.members);
  const int source = encoding.features[feature].column;
  if (std::ranges::none_of(encoding.targets,
                           [&](const Target& own) { return locate(encoding, table, own.name).has_value(); }))
    require_columns(encoding, table, {encoding.targets.front().name}, ColumnRole::target);
  Prediction begun;
  const PredictionTask task = task_for(model.data(), table, options, begun, source);
  Observations observed = observe(encoding, table, task.rows);
  std::vector<int> rows = task.rows;
  std::erase_if(rows, [&](int row) {
    return std::ranges::all_of(select_rows(observed.values, {&row, 1}).values,
                               [](double value) { return std::isnan(value); });
  });

  const std::vector<double> unknown(table.rows(), NAN);
  Inversion result{
      encoding.columns[source].name, unknown, unknown, unknown, std::vector<std::string>(table.rows(), "no reading"),
      std::move(begun.warnings)};
  const Inverter inverter(task, feature, std::move(observed));
  const int chunk = std::clamp(rows_at_once(table.columns() + task.inputs.cols) / kFirstCells, 1, 32);
  parallel_for((static_cast<int>(rows.size()) + chunk - 1) / chunk, task.threads, [&](int index, int) {
    const auto rest = std::span(rows).subspan(static_cast<std::size_t>(index) * chunk);
    inverter.answer(rest.first(std::min<std::size_t>(chunk, rest.size())), result);
  });
  for (const int row : rows) {
    if (begun.extrapolating[row] != 0) result.flags[row] = "out of range";
  }
  return result;
}

void write_csv(const Inversion& inversion, const Table& table, const std::vector<std::string>& keep,
               const std::function<void(std::string_view)>& write) {
  const std::string& name = inversion.column;
  write_columns(table, keep,
                {number_column(name + "_mean", inversion.mean),
                 number_column(name + "_lower", inversion.lower),
                 number_column(name + "_upper", inversion.upper),
                 {name + "_flag", [&](int row) { return inversion.flags[row]; }}},
                write);
}

}  // namespace evinet
