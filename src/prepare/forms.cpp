#include "prepare/forms.hpp"

#include <algorithm>
#include <numeric>

#include "run/fitted.hpp"
#include "table/moments.hpp"

namespace evinet {
namespace {

// Tuned on hard inputs.
/// A bound matters if the low values come nearer to it than this share of the middle one's distance.
constexpr double kNearBound = 0.5;
/// Under log_normal the mean rests on the noise's shape, which the other laws' does not. It is given up if bumps move
/// the mean by more than this share of the noise's sd.
constexpr double kLargestShapeEffect = 0.03;

/// As a share of the target's mean.
constexpr double kKnee = 0.25;

double cell_probability(const Distribution& distribution, Law law, const Observation& observed, double cell) {
  const double value = observed.value;
  const bool on_bound = law != Law::student && (value < cell || (link_of(law) == LinkKind::logit && value > 1 - cell));
  if (observed.side != Side::exact || is_discrete(law)) return std::exp(distribution.log_density(observed));
  if (!on_bound && square(cell) < 1e-4 * distribution.moments().noise_variance) {
    return cell * std::exp(distribution.log_density(observed));
  }
  const Side side = value < distribution.moments().mean ? Side::below : Side::above;
  return std::fabs(distribution.tail(value + cell / 2, side) - distribution.tail(value - cell / 2, side));
}

}  // namespace

Support support_of(const TrainingRows& alone, TargetKind given) {
  const Observations observed = alone.observed(alone.rows);
  std::vector<double> values = observed.values.values;
  std::ranges::sort(values);
  const auto allows = [&](TargetKind kind) {
    for (int row = 0; row < alone.size(); ++row) {
      if (!is_possible(kind, observed.at(row, 0), false)) return false;
    }
    return true;
  };
  const auto end = (values.size() + 25) / 50;  // One wild value does not make a bound matter.
  const double middle = values[values.size() / 2];
  const bool near_zero = values[end] <= kNearBound * middle || std::ranges::count(observed.sides[0], Side::below) > 0;
  const bool near_one = 1 - values[values.size() - 1 - end] <= kNearBound * (1 - middle);

  Support support{.cell = values.back() - values.front(),
                  .variance = square(moments_of(values).scale),
                  .below_one = values.back() <= 1};
  for (int index = 1; index < values.size(); ++index) {
    if (values[index] > values[index - 1]) support.cell = std::min(support.cell, values[index] - values[index - 1]);
  }
  // Values that crowd at a bound can lie next to nothing apart.
  support.cell = std::max(support.cell, 1e-12 * (values.back() - values.front()));
  const bool open = given == TargetKind::automatic;
  if (support.cell == 0 || (!open && given != TargetKind::positive && given != TargetKind::count)) return support;
  double exposure = 0;
  for (int row = 0; row < alone.size(); ++row) exposure += observed.at(row, 0).exposure;
  const auto add_links = [&](TargetKind kind) {
    support.forms.push_back({kind});
    // A group's error multiplies the mean.
    if (!alone.groups)
      support.forms.push_back({kind, false, kKnee * std::reduce(values.begin(), values.end()) / exposure});
  };
  if (open) support.forms.emplace_back();
  if (open ? allows(TargetKind::count) : given == TargetKind::count) {
    add_links(TargetKind::count);
    support.cell = 1;
  }
  if (open && allows(TargetKind::proportion) && (near_zero || near_one))
    support.forms.push_back({TargetKind::proportion});
  if (open ? near_zero && !(support.below_one && near_one) && allows(TargetKind::positive)
           : given == TargetKind::positive) {
    add_links(TargetKind::positive);
    if (values.front() > 0) support.forms.push_back({TargetKind::positive, true});
  }
  return support;
}

void set_form(TrainingRows& rows, int k, Form form) {
  rows.encoding.targets[k].kind = form.kind;
  rows.encoding.targets[k].logarithm = form.logarithm;
  rows.encoding.targets[k].knee = form.knee;
  rows.set_sites(k);
}

Trial try_form(const Pilot& pilot, TrainingRows sample, Form form, const Support& support, bool enlarged) {
  sample.rows.resize(std::min(sample.size(), pilot.rows));
  set_form(sample, 0, form);
  std::optional<Pilot::Settled> settled = pilot.settle(sample);
  if (!settled) return {};
  const Search& search = settled->search;
  if (enlarged) {
    Pool pool({settled->best});
    pilot.enlarge(search, pool);
    settled->best = pool.ranked().front();
  }
  const NoiseKind noise = supported_noise(search, *settled->best);
  const std::vector<MemberCandidate> fitted = fit_members(search, {&settled->best, 1}, {noise, kGuidedRounds - 1});
  if (fitted.empty()) return {};

  const Member& member = fitted.front().member;
  const Committee committee{.degrees_of_freedom = noise.degrees_of_freedom};
  const Law law = law_of(sample.encoding, 0);
  Distribution distribution(law, tails_of(committee, member, law, 0));
  Trial trial{.log_probability = 0, .is_line = !member.network.topology.has_hidden_layer(), .noise = noise};
  double shape_effect = 0;
  for (int row = 0; row < fitted.front().left_out.outputs.rows; ++row) {
    const Observation observed = search.set.numbers->observed.at(row, 0);
    const double count = search.set.count(row);
    Component part = member_component(committee, member, law, fitted.front().left_out, row, 0, observed);
    const double probability = cell_probability(distribution.of(part), law, observed, support.cell);
    trial.rows += count;
    trial.log_probability += count * std::fmax(std::log(probability), kLeastLogLikelihood / 10);
    const double below = law == Law::student ? distribution.tail(0, Side::below) : 0;
    if (std::max(below, support.below_one ? distribution.tail(1, Side::above) : 0) > 0.025) trial.leaks += count;
    part.model = 0;
    const Moments moments = distribution.of(part).moments();
    const double error = observed.side == Side::exact ? std::fabs(moments.mean - observed.value) : 0;
    trial.squared_error += count * square(error);
    trial.absolute_error += count * error;
    part.bumps = {};
    shape_effect +=
        count * std::fabs(distribution.of(part).moments().mean - moments.mean) / std::sqrt(moments.noise_variance);
  }
  return shape_effect <= kLargestShapeEffect * trial.rows ? trial : Trial{};
}

}  // namespace evinet
