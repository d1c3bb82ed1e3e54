#include "export/lowering.hpp"

#include <numeric>

#include "export/lowered_draws.hpp"
#include "export/lowered_rows.hpp"
#include "model/predictive.hpp"

// committee.hpp states the maths.
namespace evinet::steps {
namespace {

/// |M g|^2 for each contrast, where g is its gradient by the weights.
Value posterior_variance(const FlatNetwork& network, Likelihood likelihood, const Value& slots,
                         std::vector<Value> slopes) {
  std::vector<int> sources;
  std::vector<int> units;
  for (const Link& link : network.links) {
    sources.push_back(link.from);
    units.push_back(link.to - network.layers.front().first_slot);
  }
  const int count = network.slots() - network.first_output();
  const Value unit = count == 1 ? Value(1) : Step{.size = count};
  // The derivatives by the weighted sums, from the last layer back.
  Value deltas = (unit - (1 - contrast(likelihood, count, 0, 0))) * slopes.back();
  for (int index = static_cast<int>(network.layers.size()) - 2; index >= 0; --index) {
    const FlatLayer& layer = network.layers[index];
    std::vector<Link> back;
    for (const Link& link : network.links) {
      if (link.from < layer.first_slot || link.from >= layer.end_slot) continue;
      back.push_back({link.to - layer.end_slot, link.from - layer.first_slot, link.weight});
    }
    deltas = named("deltas", deltas);
    deltas = join(named("back", linear(deltas, layer.end_slot - layer.first_slot, back)) * slopes[index], deltas);
  }
  const Value gradient = named("gradient", pick(named("deltas", deltas), units) * pick(slots, sources));
  Value norm = named("norm", Step{.kind = Kind::squared_norm, .arguments = {gradient}, .numbers = network.posterior});
  if (count == 1) return norm;
  slopes.push_back(slots);
  return named("norms", Step{.kind = Kind::loop, .size = count, .arguments = slopes, .body = {unit, norm}});
}

Evaluated evaluated(const FlatNetwork& network, Likelihood likelihood, const Value& features) {
  Evaluated at{features, features};
  std::vector<Value> slopes;
  for (const FlatLayer& layer : network.layers) {
    std::vector<Link> links = network.links_of(layer);
    for (Link& link : links) link.to -= layer.first_slot;
    const Activated<Value> unit =
        activate(layer.activation, named("z", linear(at.slots, layer.end_slot - layer.first_slot, links)));
    at.outputs = named("units", unit.value);
    at.slots = join(at.slots, at.outputs);
    slopes.push_back(named("derivatives", unit.slope));
  }
  if (!network.posterior.empty()) at.variance = posterior_variance(network, likelihood, at.slots, slopes);
  return at;
}

/// Lowers each member, which `describe(network, evaluated, member)` gives its parts, and averages them.
void mix(const FlatModel& model, LoweredModel& lowered, const auto& describe) {
  std::vector<LoweredMember>& members = lowered.members;
  const StoredRows rows = std::make_shared<const Matrix>(model.committee->rows);
  for (const FlatNetwork& network : model.networks) {
    Evaluated at = evaluated(network, model.likelihood, lowered.row.features);
    if (!network.member->kernels.empty())
      lower_kernels(network.member->kernels, rows, lowered.row.features, model.plain, at);
    if (network.member->draws) lower_draws(*network.member->draws, model, lowered.row.features, at);
    members.push_back({network.share, at.outputs});
    describe(network, at, members.back());
  }
  for (int part = 0; part < members[0].parts.size(); ++part) {
    // Summing differences from one member keeps the mean exact when all members agree.
    const Value& first = members[0].parts[part];
    Value shift = 0;
    for (int at = 1; at < members.size(); ++at) shift = members[at].share * (members[at].parts[part] - first) + shift;
    const Value& mean = lowered.means.emplace_back(first + shift);
    Value spread = 0;
    for (const LoweredMember& member : members) spread = member.share * square(member.parts[part] - mean) + spread;
    lowered.spreads.push_back(members.size() == 1 ? 0 : spread);
  }
}

/// One value with an entry for each target, from `own(index)` for each set.
Value in_order(const std::vector<TargetSet>& sets, const auto& own) {
  std::optional<Value> all;
  std::vector<int> order;
  for (int index = 0; index < sets.size(); ++index) {
    const std::vector<int>& targets = sets[index].targets;
    Value value = own(index);
    if (value->size < targets.size() || value->kind == Kind::literal)
      value = numbers(std::vector<double>(targets.size())) + value;
    all = all ? join(*all, value) : value;
    order.insert(order.end(), targets.begin(), targets.end());
  }
  std::vector<int> places(order.size());
  for (int place = 0; place < order.size(); ++place) places[order[place]] = place;
  return std::ranges::is_sorted(order) ? *all : pick(*all, places);
}

std::vector<Value> each_in_order(const std::vector<TargetSet>& sets, const std::vector<LoweredLaw>& laws,
                                 std::vector<Value> LoweredLaw::*list) {
  std::vector<Value> values = laws.front().*list;
  for (int at = 0; at < values.size(); ++at) {
    values[at] = in_order(sets, [&](int index) { return (laws[index].*list)[at]; });
  }
  return values;
}

/// From the components' pooled moments to the targets', as describe_by_components in family/numbers.cpp.
void apply_loadings(const FlatModel& model, std::vector<Value>& moments, LoweredModel& lowered) {
  const Matrix& loadings = model.encoding->loadings;
  std::vector<Link> links;
  std::vector<Link> squares;
  std::vector<double> centres;
  std::vector<double> leftovers;
  for (int k = 0; k < loadings.rows; ++k) {
    centres.push_back(model.encoding->targets[k].centre);
    leftovers.push_back(model.encoding->targets[k].leftover);
    for (int c = 0; c < loadings.cols; ++c) {
      links.push_back({c, k, loadings(k, c)});
      squares.push_back({c, k, model.committee->target_factor(k) * evinet::square(loadings(k, c))});
    }
  }
  const auto mean_from = [&](const Value& x) { return numbers(centres) + linear(x, loadings.rows, links); };
  lowered.prediction = mean_from(named_copy("components", lowered.prediction));
  moments = {mean_from(moments[0]), numbers(leftovers) + linear(moments[1], loadings.rows, squares),
             linear(moments[2], loadings.rows, squares)};
  const double ratio = Student(model.committee->degrees_of_freedom).variance();
  const Value zeros = numbers(std::vector<double>(loadings.rows));
  lowered.parameters = {moments[0], moments[1] / ratio, moments[2] / ratio, zeros, zeros};
}

/// The members' moments, pooled by the law of total variance.
void lower_numbers(const FlatModel& model, LoweredModel& lowered) {
  const std::vector<TargetSet> sets = target_sets(model);
  // NaN for an exposure that is missing or not positive, which a guard could otherwise hide.
  const Value refusal = model.exposure ? named("refusal", call(kMultiply, {0, log(lowered.row.exposure)})) : 0;
  lowered.row.local = lower_local_terms(model, lowered.row.features);
  std::vector<LoweredLaw> laws(sets.size());
  mix(model, lowered, [&](const FlatNetwork& network, const Evaluated& at, LoweredMember& member) {
    for (int index = 0; index < sets.size(); ++index)
      laws[index] = lower_law(model, network, at, lowered.row, sets[index]);
    member.parts = each_in_order(sets, laws, &LoweredLaw::moments);
    for (Value& part : member.parts) part = part + refusal;
    member.parameters = each_in_order(sets, laws, &LoweredLaw::parameters);
  });
  lowered.prediction = in_order(sets, [&](int index) { return laws[index].prediction; });
  for (const LoweredLaw& law : laws) {
    if (law.uncertainty) lowered.uncertainty.push_back(*law.uncertainty);
  }

  std::vector<Value> moments = {lowered.means[0], lowered.means[1], lowered.means[2] + lowered.spreads[0]};
  // Under log_student it is the logarithm's moments that were pooled.
  if (std::ranges::count(sets, Law::log_student, &TargetSet::law) > 0) {
    lowered.parts_for_first_result = 3;
    for (int index = 0; const TargetSet& set : sets) {
      const std::vector<Value> own = {set.of(moments[0]), set.of(moments[1]), set.of(moments[2])};
      laws[index++].moments = set.law == Law::log_student ? exponential_of(own).moments : own;
    }
    moments = each_in_order(sets, laws, &LoweredLaw::moments);
  }
  if (!model.encoding->loadings.empty()) apply_loadings(model, moments, lowered);
  lowered.results = {{"mean", moments[0]},
                     {"sd", sqrt(moments[1] + moments[2])},
                     {"noise_sd", sqrt(moments[1])},
                     {"model_sd", sqrt(moments[2])}};
}

/// A softmax of logits that are shrunk for their posterior variance, and moved for a known group. Of two classes, the
/// first has the logit 0.
void lower_classes(const FlatModel& model, LoweredModel& lowered) {
  const int count = model.encoding->outputs();
  const double shrunk = moderated_logit(model.likelihood, count, 1, model.committee->model_factor);
  std::vector<int> outputs(count);
  std::iota(outputs.begin(), outputs.end(), 0);
  const std::vector<GroupLogits>& groups = model.committee->groups;
  const bool grouped = model.group && !groups.empty();
  const Value gain = grouped ? lookup(lowered.row.group, groups, outputs, &GroupLogits::gains, 1) : 1;
  const Value effect = grouped ? lookup(lowered.row.group, groups, outputs, &GroupLogits::effects, 0) : 0;
  mix(model, lowered, [&](const FlatNetwork&, const Evaluated& at, LoweredMember& member) {
    Value logits = at.outputs;
    if (count > 1 && (at.variance || grouped)) {
      std::vector<Link> to_mean;
      to_mean.reserve(count);
      for (const int k : outputs) to_mean.push_back({k, 0, 1.0 / count});
      logits = logits - named("average", linear(logits, 1, to_mean));
    }
    if (at.variance) {
      lowered.uncertainty = {named("variance", numbers({1 / (shrunk * shrunk) - 1}) * *at.variance)};
      logits = named("tempered", logits / sqrt(1 + lowered.uncertainty.front()));
    }
    logits = gain * logits + effect;
    if (count == 1) logits = join(0, logits);
    member.parts = {softmax(logits)};
  });
  lowered.prediction = lowered.means[0];
  lowered.results = {{"probabilities", clamp(lowered.prediction, kLeastProbability, 1 - kLeastProbability)}};
}

void keep_first_result(LoweredModel& lowered) {
  const auto keep = [](auto& list, int count) { list.erase(list.begin() + count, list.end()); };
  for (LoweredMember& member : lowered.members) {
    keep(member.parts, lowered.parts_for_first_result);
    member.parameters.clear();
  }
  keep(lowered.means, lowered.parts_for_first_result);
  keep(lowered.spreads, lowered.parts_for_first_result);
  keep(lowered.results, 1);
  lowered.parameters.clear();
}

}  // namespace
}  // namespace evinet::steps

evinet::LoweredModel evinet::lower(const FlatModel& model) {
  LoweredModel lowered{
      {steps::Step{.size = 1 + static_cast<int>(model.features.size())}, steps::Step{}, steps::Step{}, steps::Step{}}};
  switch (model.likelihood) {
    case Likelihood::gaussian:
      steps::lower_numbers(model, lowered);
      break;
    case Likelihood::bernoulli:
    case Likelihood::softmax:
      steps::lower_classes(model, lowered);
  }
  if (model.plain) steps::keep_first_result(lowered);
  return lowered;
}
