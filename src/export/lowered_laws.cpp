#include "export/lowered_laws.hpp"

#include <functional>
#include <limits>

#include "family/predictive.hpp"

namespace evinet::steps {
namespace {

struct LoweredBump {
  Value share, location, variance;
};

/// A Component. Its location lacks the logarithm of the exposure, which multiplies the mean instead.
struct LoweredComponent {
  Value location = 0, noise = 0, model = 0, shared = 0;
  Value zero = 0, one = 0;
  Value exposure = 1;
  Value logit_gain = 1;  ///< What `shared` shrinks a logit by.
  std::vector<LoweredBump> bumps;
  std::optional<Value> bent_mean;  ///< With a knee, exp(eta). The location is then u.
};

/// Turns a member's numbers for a set of targets into steps.
class ComponentReader {
 public:
  ComponentReader(const FlatModel& model, const FlatNetwork& network, const Evaluated& at, const TargetSet& set)
      : model_(model), network_(network), member_(*network.member), at_(at), set_(set) {}

  [[nodiscard]] LoweredComponent read(const Row& row) const {
    const Value variance = at_.variance ? set_.of(*at_.variance) : 0;
    const Value noise = each([&](int k) { return (adds_noise(set_.law) ? squared_scale(k) : 1) * noise_factor(); }) *
                        exp(logarithm([&](int k) { return &member_.noise[k]; }));
    const Value location = each([&](int k) { return member_.scales[k].offset; }) +
                           each([&](int k) { return member_.scales[k].scale; }) * set_.of(at_.outputs);
    LoweredComponent part{.location = location,
                          .noise = named("noise", noise * error_factor(row, location)),
                          .model = model_variance(variance),
                          .zero = chance(&NoiseShape::zero),
                          .one = chance(&NoiseShape::one),
                          .exposure = model_.exposure ? row.exposure : 1,
                          .bumps = bumps()};
    if (!member_.groups.empty()) add_groups(part, variance, row.group);
    if (set_.law == Law::log_normal && !is(part.model, 0)) part.model = at_most(part.model, kLargestBlur);
    if (set_.has_knee) {
      const Value knee = each([&](int k) { return member_.scales[k].knee; });
      part.bent_mean = knee * activate(Activation::softplus, part.location).value;
      const Activated<Value> held = activate(Activation::softplus, named("held", at_least(part.location, kLeastBent)));
      part.model = part.model * square(held.slope / held.value);
    }
    if (row.local && takes_local_term(set_.law)) add_local(part, named("noise", noise), *row.local);
    part.model = named("doubt", part.model);
    return part;
  }

 private:
  [[nodiscard]] double noise_factor() const {
    return member_.is_network() && set_.law <= Law::log_student ? model_.committee->noise_factor : 1;
  }
  [[nodiscard]] double model_factor() const { return member_.is_network() ? model_.committee->model_factor : 1; }
  [[nodiscard]] double squared_scale(int k) const { return evinet::square(member_.scales[k].scale); }

  [[nodiscard]] Value each(const std::function<double(int)>& number) const {
    std::vector<double> values(set_.targets.size());
    std::ranges::transform(set_.targets, values.begin(), number);
    return numbers(values);
  }

  /// As NoiseModel::error_factor, for the row's measurement error or for Encoding::sigma_at.
  [[nodiscard]] Value error_factor(const Row& row, const Value& location) const {
    const Encoding& encoding = *model_.encoding;
    if (!model_.sigma && encoding.noise_knee == 0) return 1;
    const Value squared =
        model_.sigma ? square(row.sigma) : square(location / encoding.sigma_rms) + evinet::square(encoding.sigma_at(0));
    const Value even = each([&](int k) { return member_.noise[k].even_share; });
    return even + (1 - even) * squared;
  }

  [[nodiscard]] Value model_variance(const Value& variance) const {
    return each([&](int k) { return squared_scale(k) * model_factor(); }) * variance;
  }

  /// Of what each target's NoiseModel gives.
  [[nodiscard]] Value logarithm(const std::function<const NoiseModel*(int)>& model_of) const {
    if (std::ranges::all_of(set_.targets, [&](int k) { return model_of(k)->coefficients.empty(); }))
      return each([&](int k) { return model_of(k)->intercept; });
    std::vector<Link> links;
    for (int entry = 0; entry < set_.targets.size(); ++entry) {
      const NoiseModel& noise = *model_of(set_.targets[entry]);
      links.push_back({kBiasSlot, entry, noise.intercept});
      for (int unit = 0; unit < noise.coefficients.size(); ++unit) {
        if (noise.coefficients[unit] != 0)
          links.push_back({network_.unit_slots[unit], entry, noise.coefficients[unit]});
      }
    }
    const auto limit = [&](double NoiseModel::*end) {
      return each(
          [&](int k) { return model_of(k)->coefficients.empty() ? model_of(k)->intercept : model_of(k)->*end; });
    };
    const Value sum = named("logarithm", linear(at_.slots, static_cast<int>(set_.targets.size()), links));
    return clamp(sum, limit(&NoiseModel::lowest), limit(&NoiseModel::highest));
  }

  [[nodiscard]] Value chance(std::optional<NoiseModel> NoiseShape::*odds) const {
    const auto has = [&](int k) { return !member_.shapes.empty() && (member_.shapes[k].*odds).has_value(); };
    if (std::ranges::none_of(set_.targets, has)) return 0;
    const NoiseModel none;
    return named("chance",
                 each(has) * logistic(logarithm([&](int k) { return has(k) ? &*(member_.shapes[k].*odds) : &none; })));
  }

  /// A target with fewer than the others is given some without a share.
  [[nodiscard]] std::vector<LoweredBump> bumps() const {
    std::vector<LoweredBump> all;
    const auto has_more = [&](int k) { return all.size() < member_.shapes[k].bumps.size(); };
    const auto next = [&](double Bump::*field) {
      return each([&](int k) { return has_more(k) ? member_.shapes[k].bumps[all.size()].*field : 0; });
    };
    while (set_.skewed && std::ranges::any_of(set_.targets, has_more))
      all.push_back({next(&Bump::share), next(&Bump::location), next(&Bump::variance)});
    return all;
  }

  void add_groups(LoweredComponent& part, const Value& variance, const Value& group) const {
    const auto shared = [&](int k) { return squared_scale(k) * noise_factor() * member_.groups[k].variance; };
    const Value is_new = model_.group ? 1 - at_most(group, 1) : 1;
    part.shared = each(shared) * is_new;
    part.logit_gain =
        1 + each([&](int k) { return moderated_logit(Likelihood::bernoulli, 1, 1, shared(k)) - 1; }) * is_new;
    if (!model_.group) return;
    const auto known = [&](std::vector<double> GroupTerms::*list) {
      return lookup(group, member_.groups, set_.targets, list, 0);
    };
    part.location = part.location + each([&](int k) { return member_.scales[k].scale; }) * known(&GroupTerms::effects);
    part.model = each([&](int k) { return squared_scale(k); }) * known(&GroupTerms::doubts);
    if (at_.variance) part.model = part.model + model_variance(at_least(variance - known(&GroupTerms::overlaps), 0));
  }

  /// As with_local does. `variance` is the noise of a row with a typical measurement error.
  void add_local(LoweredComponent& part, Value variance, const Value& effects) const {
    std::vector<int> factors = set_.targets;
    for (int& entry : factors) entry += model_.encoding->outputs();
    if (set_.law == Law::negative_binomial) {
      const Value exposure = model_.exposure ? numbers({model_.encoding->typical_exposure}) : 1;
      const Value mean = named("count", exposure * part.bent_mean.value_or(exp(part.location)));
      variance = variance + 1 / at_least(mean, std::numeric_limits<double>::min());
    }
    const Value move = named("move", pick(effects, set_.targets) * sqrt(variance));
    if (adds_noise(set_.law)) {
      part.location = part.location + move;
    } else if (const Value gain = at_least(1 + move, kLeastLocalFactor); part.bent_mean) {
      part.bent_mean = *part.bent_mean * gain;
    } else {
      part.location = part.location + log(gain);
    }
    part.noise = named("noise", part.noise * pick(effects, factors));
  }

  const FlatModel& model_;
  const FlatNetwork& network_;
  const Member& member_;
  const Evaluated& at_;
  const TargetSet& set_;
};

/// Under log_normal.
LoweredLaw exponential_law(const LoweredComponent& part) {
  Value lift = part.noise;                          // Twice the logarithm of what the noise multiplies the mean by.
  Value scatter = expm1(part.noise + part.shared);  // The variance of that factor over its squared mean.
  if (!part.bumps.empty()) {
    std::vector<Value> factors;
    Value mean = 0;
    for (const LoweredBump& bump : part.bumps) {
      factors.push_back(named("factor", exp(sqrt(part.noise) * bump.location + 0.5 * part.noise * bump.variance)));
      mean = mean + bump.share * factors.back();
    }
    mean = named("average", mean);
    lift = 2 * log(mean);
    scatter = 0;
    for (int index = 0; const LoweredBump& bump : part.bumps) {
      const Value ratio = named("ratio", factors[index++] / mean);
      scatter =
          scatter + bump.share * (square(ratio) * expm1(part.noise * bump.variance + part.shared) + square(ratio - 1));
    }
  }
  const Value uncertainty = named_copy("variance", lift + part.shared + part.model);
  const Value prediction = part.exposure * exp(part.location + 0.5 * uncertainty);
  const Value mean = named_copy("mean", prediction);
  return {.moments = {mean, square(mean) * exp(part.model) * scatter, square(mean) * expm1(part.model)},
          .prediction = prediction,
          .uncertainty = uncertainty};
}

LoweredLaw additive_law(const TargetSet& set, const LoweredComponent& part) {
  const double ratio = Student(set.degrees_of_freedom).variance();
  const std::vector<Value> moments = {part.location, ratio * (part.noise + part.shared), ratio * part.model};
  LoweredLaw law = set.law == Law::log_normal    ? exponential_law(part)
                   : set.law == Law::log_student ? exponential_of(moments)
                                                 : LoweredLaw{.prediction = part.location};
  if (set.law != Law::log_normal) law.moments = moments;
  const Value location = is(part.exposure, 1) ? part.location : part.location + log(part.exposure);
  law.parameters = {location, part.noise, part.model + part.shared, 0, 0};
  return law;
}

LoweredLaw bounded_law(Law law, const LoweredComponent& part) {
  const bool unit = link_of(law) == LinkKind::logit;
  const Value eta = unit ? part.logit_gain * part.location : part.location + 0.5 * part.shared;
  const Value prediction = unit ? logistic(eta) : part.exposure * part.bent_mean.value_or(exp(eta));
  const Value logit = named("logit", clamp(named_copy("eta", eta), -kLargestLogit, kLargestLogit));
  const Value mean = named(
      "mean", unit ? logistic(logit)
                   : clamp(named_copy("unguarded", prediction), std::exp(-kLargestLogMean), std::exp(kLargestLogMean)));
  const Value rest = unit ? named("rest", logistic(-logit)) : 0;

  const Value zero = named("zero", unit ? part.zero * rest : part.zero);
  const Value one = named("one", part.one * mean);
  const Value inside = named("inside", 1 - zero - one);
  const Value inner_mean = named("inner_mean", mean * (1 - part.one) / inside);
  const Value inner_rest = named("inner_rest", rest * (1 - part.zero) / inside);

  const auto dispersion = [&](const Value& doubt) {
    const auto capped = [](const Value& variance) { return is(variance, 0) ? 0 : at_most(variance, kLargestBlur); };
    const Value held = capped(doubt) + capped(part.shared);
    const Value blur = named("blur", unit ? mean * rest * held : expm1(held));
    return named("dispersion", at_least(part.noise + blur + part.noise * blur, kLeastDispersion));
  };
  const auto variance = [&](const Value& s) {
    Value inner = square(inner_mean) * s + (law == Law::negative_binomial ? inner_mean : 0);
    if (unit) inner = inner_mean * inner_rest * (law == Law::beta ? s : 1 / part.exposure + s) / (1 + s);
    return named("scatter", inside * (inner + square(inner_mean - mean)) + zero * square(mean) + one * square(rest));
  };
  const Value s = dispersion(part.model);
  const Value whole = variance(s);
  const Value noise = is(part.model, 0) ? whole : variance(dispersion(0));
  return {.moments = {mean, noise, is(part.model, 0) ? 0 : at_least(whole - noise, 0)},
          .parameters = {inner_mean, inner_rest, s, zero, one},
          .prediction = prediction};
}

}  // namespace

std::vector<TargetSet> target_sets(const FlatModel& model) {
  const Member& member = *model.networks.front().member;
  std::vector<TargetSet> sets;
  for (int k = 0; k < member.scales.size(); ++k) {
    const Law law = law_of(*model.encoding, k);
    const bool skewed = is_skewed(member, k);
    const bool knee = member.scales[k].knee > 0;
    auto set = std::ranges::find_if(
        sets, [&](const TargetSet& own) { return own.law == law && own.skewed == skewed && own.has_knee == knee; });
    if (set == sets.end()) set = sets.insert(set, {law, skewed, tails_of(*model.committee, member, law, k), knee});
    set->targets.push_back(k);
  }
  return sets;
}

LoweredLaw lower_law(const FlatModel& model, const FlatNetwork& network, const Evaluated& at, const Row& row,
                     const TargetSet& set) {
  const LoweredComponent part = ComponentReader(model, network, at, set).read(row);
  return adds_noise(set.law) ? additive_law(set, part) : bounded_law(set.law, part);
}

LoweredLaw exponential_of(const std::vector<Value>& moments) {
  return exponential_law({.location = moments[0], .noise = moments[1], .model = moments[2]});
}

}  // namespace evinet::steps
