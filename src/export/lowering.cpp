#include "export/lowering.hpp"

#include <numeric>

#include "model/predictive.hpp"

// committee.hpp states the maths.
namespace evinet::steps {
namespace {

/// What a family needs of a member of any kind.
struct Evaluated {
  Value outputs;
  Value slots;
  std::optional<Value> variance;  ///< The posterior variance of each output's contrast, unless it plays no part.
};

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

/// Lowers each member, with `parts(network, evaluated)` as its parts, and averages them.
void mix(const FlatModel& model, LoweredModel& lowered, const auto& parts) {
  std::vector<LoweredMember>& members = lowered.members;
  for (const FlatNetwork& network : model.networks) {
    const Evaluated at = evaluated(network, model.likelihood, lowered.features);
    members.push_back({network.share, at.outputs, parts(network, at)});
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

/// Student's t about each scaled output; under a logarithm, the moments of a log-normal.
void lower_numbers(const FlatModel& model, LoweredModel& lowered) {
  const double ratio = Student(model.committee->degrees_of_freedom).variance();
  mix(model, lowered, [&](const FlatNetwork& network, const Evaluated& at) -> std::vector<Value> {
    std::vector<double> offset, scale, noise_factor, model_factor, lowest, highest;
    for (int k = 0; k < at.outputs->size; ++k) {
      const Component unit = {1, network.member->scales[k].offset,
                              evinet::square(network.member->scales[k].scale) * model.committee->noise_factor * ratio,
                              evinet::square(network.member->scales[k].scale) * model.committee->model_factor * ratio};
      const NoiseModel& noise = network.member->noise[k];
      offset.push_back(unit.location);
      scale.push_back(network.member->scales[k].scale);
      noise_factor.push_back(unit.noise);
      model_factor.push_back(unit.model);
      lowest.push_back(noise.coefficients.empty() ? noise.intercept : noise.lowest);
      highest.push_back(noise.coefficients.empty() ? noise.intercept : noise.highest);
    }
    const Value log_noise = named("log_noise", linear(at.slots, at.outputs->size, network.noise));
    const Value noise = numbers(noise_factor) * exp(call(kClamp, {log_noise, numbers(lowest), numbers(highest)}));
    return {numbers(offset) + numbers(scale) * at.outputs, model.sigma ? noise * square(lowered.sigma) : noise,
            numbers(model_factor) * at.variance.value_or(0)};
  });
  Value mean = lowered.means[0];
  Value noise = lowered.means[1];
  Value model_variance = lowered.means[2] + lowered.spreads[0];

  std::vector<int> logarithmic;
  std::vector<int> places(mean->size);  // Of each target, once the log-normals are joined to the end.
  std::iota(places.begin(), places.end(), 0);
  for (int k = 0; k < mean->size; ++k) {
    if (!model.encoding->targets[k].logarithm) continue;
    places[k] = mean->size + static_cast<int>(logarithmic.size());
    logarithmic.push_back(k);
  }
  if (!logarithmic.empty()) {
    lowered.parts_for_first_result = 3;
    lowered.uncertainty = named("variance", pick(noise + model_variance, logarithmic));
    mean = pick(join(mean, exp(pick(mean, logarithmic) + 0.5 * *lowered.uncertainty)), places);
    const Value squared_mean = named("squared_mean", square(pick(mean, logarithmic)));
    const Value of_log = named("model_variance", pick(model_variance, logarithmic));
    noise = pick(join(noise, squared_mean * exp(of_log) * call(kExpm1, {pick(noise, logarithmic)})), places);
    model_variance = pick(join(model_variance, squared_mean * call(kExpm1, {of_log})), places);
  }
  lowered.prediction = mean;
  lowered.results = {{"mean", mean},
                     {"sd", sqrt(noise + model_variance)},
                     {"noise_sd", sqrt(noise)},
                     {"model_sd", sqrt(model_variance)}};
}

/// A softmax of logits that are shrunk for their posterior variance. Of two classes, the first has the logit 0.
void lower_classes(const FlatModel& model, LoweredModel& lowered) {
  const int count = model.encoding->outputs();
  const double shrunk = moderated_logit(model.likelihood, count, 1, model.committee->model_factor);
  mix(model, lowered, [&](const FlatNetwork&, const Evaluated& at) -> std::vector<Value> {
    Value logits = at.outputs;
    if (at.variance) {
      std::vector<Link> to_mean;
      to_mean.reserve(count);
      for (int k = 0; k < count; ++k) to_mean.push_back({k, 0, 1.0 / count});
      if (count > 1) logits = logits - named("average", linear(logits, 1, to_mean));
      lowered.uncertainty = named("variance", numbers({1 / (shrunk * shrunk) - 1}) * *at.variance);
      logits = named("tempered", logits / sqrt(1 + *lowered.uncertainty));
    }
    if (count == 1) logits = join(0, logits);
    return {Step{Kind::softmax, logits->size, {logits}}};
  });
  lowered.prediction = lowered.means[0];
  lowered.results = {{"probabilities", call(kClamp, {lowered.prediction, kLeastProbability, 1 - kLeastProbability})}};
}

}  // namespace
}  // namespace evinet::steps

evinet::LoweredModel evinet::lower(const FlatModel& model) {
  LoweredModel lowered{steps::Step{.size = 1 + static_cast<int>(model.features.size())}, steps::Step{}};
  switch (model.likelihood) {
    case Likelihood::gaussian:
      steps::lower_numbers(model, lowered);
      break;
    case Likelihood::bernoulli:
    case Likelihood::softmax:
      steps::lower_classes(model, lowered);
  }
  return lowered;
}
