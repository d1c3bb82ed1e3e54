#include "prepare/pilot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/words.hpp"
#include "run/fitted.hpp"
#include "table/moments.hpp"

namespace evinet {
namespace {

// Tuned on hard inputs.
/// A bound matters if the low values come nearer to it than this share of the middle one's distance.
constexpr double kNearBound = 0.5;
/// A law leaks on a row whose 95% interval passes a bound that the target keeps. It is charged nats for each such row.
constexpr double kLeakCharge = 0.15;
/// Real noise is preferred by nats for every row, unless it needs bumps to follow the target.
constexpr double kRealBonus = 0.03;
/// Where a pilot leaves less than this share of the variance, what it leaves is mostly its own misfit. The search will
/// remove that, and most of the other laws' gains with it. Unless real noise then leaks on many rows, it is preferred
/// more.
constexpr double kPreciseShare = 0.02;
constexpr double kManyLeaks = 0.1;
constexpr double kPreciseBonus = 0.45;
/// Where it leaves less than this share, a law that leads by less than these nats a row must do so with larger pilots
/// too.
constexpr double kMisfitShare = 0.4;
constexpr double kClearLead = 1;
/// A link also wins on likelihood if the noise merely grows with the target, and then costs accuracy where the target
/// is large. So it may raise the error in the target's own units by at most this factor.
constexpr double kLargestErrorRatio = 1.2;

/// Under log_normal the mean rests on the noise's shape, which the other laws' does not. It is given up if bumps move
/// the mean by more than this share of the noise's sd.
constexpr double kLargestShapeEffect = 0.03;

/// As a share of the target's mean.
constexpr double kKnee = 0.25;
/// Links with and without a knee that come within this many nats are compared again, on this many times the rows
/// and by lines alone. Hidden units can make up for either link, at a cost that leaving one out understates.
constexpr double kCloseLinks = 10;
constexpr int kRowsForLinks = 4;

struct Form {
  TargetKind kind = TargetKind::real;
  bool logarithm = false;
  double knee = 0;
  bool operator==(const Form&) const = default;
};

/// What a target's values allow, and the cell within which each is known.
struct Support {
  std::vector<Form> forms;
  double cell = 0;
  double variance = 0;
  bool below_one = false;
};

Support support_of(const TrainingRows& alone, TargetKind given) {
  const Observations observed = observe(alone.encoding, alone.table, alone.rows);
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

/// How a pilot predicts each row of its sample when that is left out.
struct Trial {
  double log_probability = kUnfit;  ///< Of the values' cells, which compares densities with probabilities.
  double squared_error = 0;
  double absolute_error = 0;
  double rows = 0;
  double leaks = 0;
  bool is_line = false;
  NoiseKind noise;
};

double cell_probability(const Distribution& distribution, Law law, const Observation& observed, double cell) {
  const double value = observed.value;
  const bool on_bound = !adds_noise(law) && (value == 0 || (link_of(law) == LinkKind::logit && value == 1));
  if (observed.side != Side::exact || is_discrete(law)) return std::exp(distribution.log_density(observed));
  if (!on_bound && square(cell) < 1e-4 * distribution.moments().noise_variance) {
    return cell * std::exp(distribution.log_density(observed));
  }
  const Side side = value < distribution.moments().mean ? Side::below : Side::above;
  return std::fabs(distribution.tail(value + cell / 2, side) - distribution.tail(value - cell / 2, side));
}

Trial try_form(const Pilot& pilot, TrainingRows sample, Form form, const Support& support, bool enlarged = false) {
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
  const NoiseKind noise = supported_noise(search, settled->best->network());
  const std::vector<Fitted> fitted = fit_members(search, {&settled->best, 1}, {noise, kGuidedRounds - 1});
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

/// Counts and proportions promise more than the others, so they win a tie.
double merit(TargetKind kind, const Trial& trial) {
  const double promise = kind == TargetKind::count        ? 2 * kPilotMargin + kRealBonus * trial.rows
                         : kind == TargetKind::proportion ? kPilotMargin
                                                          : 0;
  return trial.log_probability + promise - kLeakCharge * trial.leaks;
}

bool errs_more(const Trial& trial, const Trial& real) {
  return trial.squared_error > square(kLargestErrorRatio) * real.squared_error;
}

/// The nats by which another kind is to be preferred to real noise.
double lead_over_real(TargetKind kind, const Trial& trial, const Trial& real, double variance) {
  if (errs_more(trial, real)) return kUnfit;
  double lead = merit(kind, trial) - merit(TargetKind::real, real) - kPilotMargin;
  // A link under which a line will do has removed the misfit, and owes nothing to a pilot's luck.
  if (trial.is_line) return lead;
  if (!real.noise.is_skewed(0)) lead -= kRealBonus * trial.rows;
  if (kind == TargetKind::count) return lead;
  const double better =
      std::min(std::sqrt(real.squared_error / trial.squared_error), real.absolute_error / trial.absolute_error);
  if (better > 1) lead -= trial.rows * std::log(better);
  // Nor is it misfit that a law explains with one dispersion, where real noise has to vary.
  if (real.noise.varies && !trial.noise.varies) return lead;
  const bool precise =
      real.squared_error < kPreciseShare * variance * real.rows && real.leaks <= kManyLeaks * real.rows;
  return precise ? lead - kPreciseBonus * trial.rows : lead;
}

struct ChosenForm {
  Form form;
  std::optional<double> gain;  ///< Over real noise, if that was tried and lost.
};

ChosenForm choose_form(const Pilot& pilot, const TrainingRows& alone, const Support& support) {
  const std::vector<Form>& forms = support.forms;
  if (forms.size() == 1) return {forms.front()};
  std::vector<Trial> trials;
  trials.reserve(forms.size());
  for (const Form& form : forms) trials.push_back(try_form(pilot, alone, form, support));
  const Trial& real = trials.front();
  const bool open = forms.front().kind == TargetKind::real;
  std::vector<double> scores;
  for (int index = 0; index < trials.size(); ++index) {
    const bool out = open && real.rows > 0 && (index == 0 || errs_more(trials[index], real));
    scores.push_back(out ? kUnfit : merit(forms[index].kind, trials[index]));
  }
  auto best = std::ranges::max_element(scores) - scores.begin();
  const double gain = trials[best].log_probability - real.log_probability;
  if (open && real.rows > 0) {
    const TargetKind kind = forms[best].kind;
    double lead = best == 0 ? 0 : lead_over_real(kind, trials[best], real, support.variance);
    if (lead > 0 && lead < kClearLead * real.rows && kind != TargetKind::count && !trials[best].is_line &&
        real.squared_error < kMisfitShare * support.variance * real.rows) {
      lead = lead_over_real(kind, try_form(pilot, alone, forms[best], support, true),
                            try_form(pilot, alone, forms.front(), support, true), support.variance);
    }
    if (!(lead > 0)) return {forms.front()};
  }
  const auto twin = best + (forms[best].knee > 0 ? -1 : 1);
  if (twin < forms.size() && forms[best].knee + forms[twin].knee > 0 && forms[twin].kind == forms[best].kind &&
      scores[twin] > scores[best] - kCloseLinks) {
    const Pilot larger{pilot.search, kRowsForLinks * pilot.rows, true};
    if (try_form(larger, alone, forms[twin], support).log_probability >
        try_form(larger, alone, forms[best], support).log_probability)
      best = twin;
  }
  return {forms[best], open && best > 0 ? std::optional(gain) : std::nullopt};
}

std::string note_on(const Target& target, double gain) {
  const char* form = target.logarithm                      ? "positive, by its logarithm"
                     : target.kind == TargetKind::positive ? "positive"
                     : target.kind == TargetKind::count    ? "a count"
                                                           : "a proportion";
  return fmt::format("Fitted {} as {}, which {}.", in_quotes(target.name), form,
                     gain >= 1 && std::isfinite(gain) ? fmt::format("gains {:.0f} nats over real noise", gain)
                                                      : "keeps its limits possible");
}

}  // namespace

std::vector<std::string> choose_kinds(const Pilot& pilot, TrainingRows& rows, TargetKind given) {
  const bool exposed = rows.encoding.column_with(ColumnRole::exposure) != nullptr;
  std::vector<std::string> notes;
  for (int k = 0; k < rows.encoding.targets.size() && !rows.encoding.sigma; ++k) {
    const Target& target = rows.encoding.targets[k];
    const TrainingRows alone = rows.alone(k);
    const Support support = support_of(alone, exposed ? target.kind : given);
    if (support.forms.empty()) continue;
    const auto [form, gain] = choose_form(pilot, alone, support);
    if (pilot.search.run.stopped()) break;
    if (form != Form{target.kind, target.logarithm, target.knee}) set_form(rows, k, form);
    if (gain) notes.push_back(note_on(target, *gain));
  }
  return notes;
}

}  // namespace evinet
