#include "run/target_noise.hpp"

#include "family/bounded_laws.hpp"
#include "family/leverage.hpp"
#include "run/bumps.hpp"

namespace evinet {
namespace {

// Not tuned: a bound on time or memory.
constexpr double kLargestOdds = 1e6;

/// A target's noise may depend on the inputs that the network has kept, on its hidden units, and on its own output.
NoiseInputs noise_inputs(const Unfinished& own, bool varies, int k) {
  if (!varies) return {};
  const Topology& topology = own.member.network.topology;
  const std::vector<bool> used = used_inputs(own.member.network);
  const int first_output = topology.unit_count() - topology.outputs();
  NoiseInputs inputs{&own.seen.units};
  for (int unit = 0; unit < first_output; ++unit) {
    if (unit >= used.size() || used[unit]) inputs.usable.push_back(unit);
  }
  inputs.usable.push_back(first_output + k);
  return inputs;
}

/// Corrected for leverage.
double corrected_residual(const Unfinished& own, int row, int k) {
  return ((*own.data.targets)(row, k) - own.seen.outputs(row, k)) /
         std::sqrt(1 - leverage(own.data, own.member.network, own.seen, row, k));
}

int tails_in_training(const NoiseKind& kind, Law law, int k) {
  return law == Law::student && !kind.is_skewed(k) ? kind.degrees_of_freedom : 0;
}

TargetNoise from_residuals(const Unfinished& own, const TrainingSet& set, const NoiseKind& kind, int k,
                           std::span<const double> counts) {
  std::vector<double> residuals(set.rows());
  std::vector<double> squares(set.rows());
  for (int row = 0; row < set.rows(); ++row) squares[row] = square(residuals[row] = corrected_residual(own, row, k));
  const int tails = tails_in_training(kind, set.numbers->laws[k], k);
  const std::vector<double>& sigmas = set.numbers->observed.sigma;
  // What samples miss is in their own spread.
  const NoiseModel even{.even_share =
                            sigmas.empty() || own.member.draws ? 0 : fit_even_share(squares, counts, tails, sigmas)};
  double log_jacobian = 0;
  for (int row = 0; !sigmas.empty() && row < set.rows(); ++row) {
    const double factor = even.error_factor(sigmas[row]);
    squares[row] = square(residuals[row] /= std::sqrt(factor));
    log_jacobian -= counts[row] * std::log(factor) / 2;
  }
  TargetNoise noise{fit_noise(squares, counts, tails, noise_inputs(own, kind.varies, k))};
  noise.size.model.even_share = even.even_share;
  noise.size.log_evidence += log_jacobian;  // Kinds of noise differ in their even shares.
  if (!kind.is_skewed(k)) return noise;
  NoiseModel& model = noise.size.model;
  for (int row = 0; row < set.rows(); ++row) residuals[row] /= std::sqrt(noise_variance(model, own.seen.units, row));
  BumpFit fit = fit_bumps(residuals, counts);
  widen(model, fit.variance);
  noise.size.log_evidence += fit.gain;
  noise.shape.bumps = std::move(fit.bumps);
  noise.asymmetry = fit.asymmetry;
  return noise;
}

TargetNoise from_likelihood(const Unfinished& own, const TrainingSet& set, const NoiseKind& kind, int k,
                            std::span<const double> counts) {
  const Law law = set.numbers->laws[k];
  const Observations& observed = set.numbers->observed;
  MemberRows left_out = set.family().leave_out(own.data, own.member.network, own.seen, set.rows());
  left_out.noise = Matrix(set.rows(), set.outputs(), 1);
  const Member bare{.scales = own.member.scales};
  std::vector<Component> parts(set.rows());
  for (int row = 0; row < set.rows(); ++row)
    parts[row] = member_component({}, bare, law, left_out, row, k, observed.at(row, k));

  TargetNoise noise;
  const auto fit_exact_value = [&](double bound, double Component::*chance) -> std::optional<NoiseModel> {
    const auto lies_there = [&](int row) {
      return observed.at(row, k).side == Side::exact && observed.values(row, k) == bound;
    };
    // The first rows may lack what a later one has.
    int row = 0;
    while (row < observed.values.rows && !lies_there(row)) ++row;
    if (row == observed.values.rows) return std::nullopt;
    const auto log_likelihood = [&](int at, double odds) {
      Component part = parts[at];
      part.*chance = odds / (1 + odds);
      const Distribution::Bounded bounded = bounded_part(law, part);
      const double probability = bound == 0 ? bounded.zero : bounded.one;
      return std::log(lies_there(at) ? probability : 1 - probability);
    };
    NoiseModel model = fit_by_likelihood(log_likelihood, counts, 1 / kLargestOdds, kLargestOdds,
                                         noise_inputs(own, set.rows() >= kFewestRowsForNoiseKinds, k))
                           .model;
    for (row = 0; row < set.rows(); ++row) parts[row].*chance = chance_from(model, own.seen.units, row);
    return model;
  };
  if (law == Law::gamma || law == Law::beta) noise.shape.zero = fit_exact_value(0, &Component::zero);
  if (law == Law::beta) noise.shape.one = fit_exact_value(1, &Component::one);

  Distribution distribution(law, 0);
  const auto log_likelihood = [&](int row, double size) {
    Component part = parts[row];
    part.noise *= size;
    const Observation value = observed.at(row, k);
    // The moments that a Distribution finds would take a third of a fit's time.
    if (value.side == Side::exact && !adds_noise(law))
      return bounded_log_density(law, bounded_part(law, part), part.trials, value.value);
    return distribution.of(part).log_density(value);
  };
  noise.size = fit_by_likelihood(log_likelihood, counts, adds_noise(law) ? 1 / kMaxBeta : kLeastDispersion,
                                 kLargestDispersion, noise_inputs(own, kind.varies, k));
  return noise;
}

/// A log-normal's mean grows as exp(variance / 2), so one row of wild noise in one member would swamp all else. No
/// Gaussian of the noise may therefore be more than kLargestBlur wider than it is on the average row.
void bound_log_normal(const Unfinished& own, int rows, int k, TargetNoise& noise) {
  NoiseModel& model = noise.size.model;
  double average = 0;
  for (int row = 0; row < rows; ++row) average += noise_variance(model, own.seen.units, row) / rows;
  double widest = 1;
  for (const Bump& bump : noise.shape.bumps)
    widest = std::max(widest, bump.variance + square(std::max(bump.location, 0.0)));
  const double most = average + kLargestBlur / (widest * square(own.member.scales[k].scale));
  model.highest = std::min(model.highest, std::log(most));
}

}  // namespace

TargetNoise fit_target_noise(const Unfinished& own, const TrainingSet& set, const NoiseKind& kind, int k) {
  std::vector<double> counts(set.rows());
  for (int row = 0; row < set.rows(); ++row) counts[row] = set.count(row, k);
  TargetNoise noise = (set.numbers->exact(k) ? from_residuals : from_likelihood)(own, set, kind, k, counts);
  if (set.numbers->laws[k] == Law::log_normal) bound_log_normal(own, set.rows(), k, noise);
  return noise;
}

void renew_sites(Unfinished& own, const TrainingSet& set, const NoiseKind& kind) {
  const NumericTargets& numbers = *set.numbers;
  MemberRows at{own.seen.outputs};
  add_noise(own.member, own.seen.units, at);
  Matrix weights(set.rows(), set.outputs());
  Matrix sites = own.guides.empty() ? Matrix() : weights;
  for (int k = 0; k < weights.cols; ++k) {
    const Law law = numbers.laws[k];
    const OutputScale& scale = own.member.scales[k];
    for (int row = 0; row < weights.rows; ++row) {
      const Observation observed = numbers.observed.at(row, k);
      if (numbers.exact(k)) {
        const double error = own.member.noise[k].error_factor(observed.sigma);
        const double ratio = square(corrected_residual(own, row, k)) / error / at.noise(row, k);
        weights(row, k) =
            set.count(row, k) / error * tail_weight(tails_in_training(kind, law, k), ratio) / at.noise(row, k);
        if (!sites.empty()) sites(row, k) = (*own.data.targets)(row, k);
        continue;
      }
      double& guide = own.guides(row, k);
      const double towards = bent(scale.knee, scale.offset + scale.scale * at.outputs(row, k));
      const Site site = unbent(scale.knee, site_at(law, moved_guide(law, bent(scale.knee, guide), towards),
                                                   member_component({}, own.member, law, at, row, k, observed),
                                                   observed, numbers.observed.censors(k)));
      guide = site.guide;
      sites(row, k) = (site.value - scale.offset) / scale.scale;
      weights(row, k) = set.count(row) * site.precision * square(scale.scale);
    }
    if (own.data.shares_errors()) own.data.group_ratios[k] = own.member.groups[k].variance;
  }
  if (!sites.empty()) own.data.targets = std::make_shared<Matrix>(std::move(sites));
  own.data.noise_weights = std::make_shared<Matrix>(std::move(weights));
  own.member.network.beta = 1;
}

}  // namespace evinet
