#include "export/float_check.hpp"

#include "base/phrase.hpp"
#include "base/words.hpp"
#include "export/lowering.hpp"
#include "export/step_values.hpp"
#include "rules/random.hpp"

namespace evinet {
namespace {

constexpr int kTrialRows = 24;
/// What floats may change: a probability; a plain mean, as a part of its target's range; and a mean or an sd, as a part
/// of that sd. The last is never asked to be finer than a float is over the range.
constexpr double kMostProbabilityChange = 1e-3;
constexpr double kMostRangeChange = 1e-4;
constexpr double kMostSdChange = 0.02;
constexpr double kFloatStep = std::numeric_limits<float>::epsilon();

/// The v of each feature, as in Feature. Row 0 is the centre. Of the others, half are training rows, as far as the
/// export holds any: kernels and local terms cancel most there.
std::vector<double> trial_values(const FlatModel& model, int trial) {
  const Committee& committee = *model.committee;
  const Matrix& rows = model.kernel_members > 0 || committee.local.empty() ? committee.rows : committee.local[0].rows;
  Random random(trial);
  const int row = model.stored_rows > 0 && trial % 2 == 1 ? random.below(rows.rows) : -1;
  // Where inputs are collinear only rows near the centre are like the data, and have error bars as narrow.
  const double reach = trial % 3 == 0 ? 1e-3 : 1;
  std::vector<double> values;
  for (const FlatFeature& feature : model.features) {
    const auto [low, high] = training_range(feature);
    double v = clamped(feature.centre + reach * feature.scale * random.normal(), low, high);
    if (feature.kind == FeatureKind::missing) v = 0;
    if (feature.kind == FeatureKind::level) {
      const int levels = static_cast<int>(model.inputs[feature.input].column->levels.size());
      v = Random(trial * model.inputs.size() + feature.input).below(levels) == feature.level ? 1 : 0;
    }
    if (row >= 0 && feature.index < rows.cols) v = feature.centre + feature.scale * rows(row, feature.index);
    values.push_back(trial == 0 ? feature.centre : v);
  }
  return values;
}

template <class Real>
Real encoded(const FlatFeature& feature, double v) {
  const Real value = feature.logarithm ? std::log(static_cast<Real>(std::exp(v))) : static_cast<Real>(v);
  return (value - static_cast<Real>(feature.centre)) / static_cast<Real>(feature.scale);
}

/// The means and then the sds, or the probabilities.
template <class Real>
std::vector<std::vector<Real>> trial_results(const FlatModel& model, const LoweredModel& lowered, int trial) {
  std::vector<Real> features = {1};
  for (int index = 0; const double v : trial_values(model, trial))
    features.push_back(encoded<Real>(model.features[index++], v));
  const int groups = model.group ? 1 + static_cast<int>(model.inputs[*model.group].column->levels.size()) : 1;
  steps::Known<std::vector<Real>> known = {
      {lowered.row.features, features},
      {lowered.row.sigma, {1}},
      {lowered.row.exposure, {static_cast<Real>(model.encoding->typical_exposure)}},
      {lowered.row.group, {static_cast<Real>(trial % groups)}}};
  std::vector<std::vector<Real>> results = {computed(lowered.results[0].second, known)};
  if (lowered.results.size() > 1) results.push_back(computed(lowered.results[1].second, known));
  return results;
}

/// 1 for a constant 0.
double range_of(const Target& target) {
  const double range = target.maximum > target.minimum ? target.maximum - target.minimum : std::fabs(target.maximum);
  return range > 0 ? range : 1;
}

/// What is likeliest to help, given that floats change this target.
Phrase float_remedy(const FlatModel& model, const Target& target) {
  const auto is_offset = [](double centre, double spread) {
    return std::fabs(centre) * kFloatStep > kMostRangeChange * spread;
  };
  const auto shift = [](const std::string& name) {
    return phrase("A float has too few digits for column {}. Subtract an origin from it, and fit again.",
                  in_quotes(name));
  };
  if (target.classes.empty() && is_offset(target.maximum, range_of(target))) return shift(target.name);
  for (const FlatFeature& feature : model.features) {
    if (is_offset(feature.centre, feature.scale)) return shift(model.inputs[feature.input].column->name);
  }
  if (model.networks.size() > 1 || model.stored_rows > 0)
    return phrase("Try the best network alone, with {members} 1.");
  return model.plain ? phrase("Try units that bring the columns nearer to 1.") : phrase("Try {plain}.");
}

}  // namespace

std::optional<Fault> float_fault(const FlatModel& model) {
  const LoweredModel lowered = lower(model);
  const bool classes = model.encoding->classifies();
  for (int trial = 0; trial < kTrialRows; ++trial) {
    const auto wide = trial_results<double>(model, lowered, trial);
    const auto narrow = trial_results<float>(model, lowered, trial);
    for (int k = 0; k < wide[0].size(); ++k) {
      const Target& target = model.encoding->targets[classes ? 0 : k];
      // A made-up row can lie far from the data, and so can its mean.
      const double range = std::max(range_of(target), std::fabs(wide[0][k] - target.minimum));
      const double allowed = classes       ? kMostProbabilityChange
                             : model.plain ? kMostRangeChange * range
                                           : std::max(kMostSdChange * wide[1][k], kFloatStep * range);
      for (int result = 0; result < wide.size(); ++result) {
        if (std::fabs(narrow[result][k] - wide[result][k]) <= allowed) continue;
        const Phrase cause = phrase("With {precision} float this model would be wrong: one {} of {} is {}, not {}.",
                                    classes ? "probability" : lowered.results[result].first, in_quotes(target.name),
                                    fmt::format("{:.10g}", narrow[result][k]), fmt::format("{:.10g}", wide[result][k]));
        return Fault{.cause = cause, .remedy = float_remedy(model, target)}.with_remedy(phrase("Or keep to double."));
      }
    }
  }
  return std::nullopt;
}

}  // namespace evinet
