#include "export/lowered_draws.hpp"

namespace evinet::steps {
namespace {

/// A level's feature is never this near its knot, so its ramp is a step.
constexpr double kStepWidth = 1e-12;

/// The constant 1, and then for each slot after an input's first, a ramp from 0 to 1. A number's rises between that
/// slot's knot and the one before; a category's is 1 at that slot alone.
Value ramps_of(const Draws& draws, const FlatModel& model, const Value& features) {
  std::vector<int> slot_of(model.encoding->features.size());
  for (int slot = kBiasSlot + 1; const FlatFeature& feature : model.features) slot_of[feature.index] = slot++;
  std::vector<Link> links;
  std::vector<int> sources;
  std::vector<double> starts;
  std::vector<double> widths;
  int count = 0;
  for (const WideInput& input : draws.inputs) {
    for (int i = 0; i < input.features.size(); ++i) {
      links.push_back({slot_of[input.features[i]], count + (input.is_category() ? i : 0),
                       input.is_category() ? 1 : input.loadings[i]});
    }
    for (int i = 0; i + 1 < input.slots(); ++i) {
      sources.push_back(count + (input.is_category() ? i : 0));
      starts.push_back(input.knots[i]);
      widths.push_back(input.is_category() ? kStepWidth : input.knots[i + 1] - input.knots[i]);
    }
    count = sources.back() + 1;
  }
  const Value values = pick(named("inputs", linear(features, count, links)), sources);
  return named("ramps", join(1, clamp(named("rises", (values - numbers(starts)) / numbers(widths)), 0, 1)));
}

Value units_of(const Value& sums) {
  const Value slope = named("slopes", wide_slope(sums));
  return named("units", wide_unit(sums, slope));
}

Value outputs_of(const Draws& draws, WideShape shape, const std::vector<float>& weights, const Value& ramps) {
  const auto weight = [&](int row, int lane) -> double { return weights[row * kWideUnits + lane]; };
  std::vector<double> first;
  std::vector<double> second;
  for (int j = 0; j < kWideUnits; ++j) {
    const std::size_t bias = first.size();
    first.push_back(weight(shape.bias_row(0), j));
    for (int start = 0; const WideInput& input : draws.inputs) {
      first[bias] += weight(start, j);
      for (int slot = start + 1; slot < start + input.slots(); ++slot)
        first.push_back(weight(slot, j) - weight(input.is_category() ? start : slot - 1, j));
      start += input.slots();
    }
    second.push_back(weight(shape.bias_row(1), j));
    for (int i = 0; i < kWideUnits; ++i) second.push_back(weight(shape.unit_row(i), j));
  }
  std::vector<double> last;
  for (int k = 0; k < shape.outputs; ++k) {
    last.push_back(weights[shape.output_bias(k)]);
    for (int i = 0; i < kWideTaps * kWideUnits; ++i)
      last.push_back(weight(shape.tap_row(i / kWideUnits, k), i % kWideUnits));
  }
  const Value sums = named("z", dense(ramps, std::move(first)));
  const Value units = units_of(sums);
  const Value deeper = units_of(named("z", dense(join(1, units), std::move(second))));
  return named("draw", dense(join({1, sums, units, deeper}), std::move(last)));
}

Value mean_of(const std::vector<Value>& values) {
  Value sum = 0;
  for (const Value& value : values) sum = named_copy("sum", sum + value);
  return named("mean", sum / static_cast<double>(values.size()));
}

}  // namespace

void lower_draws(const Draws& draws, const FlatModel& model, const Value& features, Evaluated& at) {
  const WideShape shape = draws.shape(model.encoding->outputs());
  const bool classes = model.encoding->classifies();
  const Value ramps = ramps_of(draws, model, features);
  std::vector<Value> each;
  for (const std::vector<float>& weights : draws.networks) {
    const Value outputs = outputs_of(draws, shape, weights, ramps);
    each.push_back(classes ? softmax(shape.outputs == 1 ? join(0, outputs) : outputs) : outputs);
  }
  at.outputs = mean_of(each);
  if (classes) {
    const Value logs = named("logits", log(at_least(at.outputs, kLeastProbability)));
    at.outputs = shape.outputs == 1 ? pick(logs, {1}) - pick(logs, {0}) : logs;
    return;
  }
  for (Value& own : each) own = square(own - at.outputs);
  at.variance = mean_of(each);
}

}  // namespace evinet::steps
