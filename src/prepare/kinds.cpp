#include "prepare/pilot.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/words.hpp"
#include "run/fitted.hpp"

namespace evinet {
namespace {

// Tuned on hard inputs.
/// A bound matters if the low values come nearer to it than this share of the middle one's distance.
constexpr double kNearBound = 0.5;
/// Real noise leaks if more than this share of the rows' 95% intervals hold values that the target never takes.
constexpr double kMostLeaks = 0.01;
/// Nats for each row. Real noise that does not leak is preferred by the first, and noise that does is charged the
/// second.
constexpr double kRealBonus = 0.02;
constexpr double kLeakCharge = 0.15;
/// A link also wins on likelihood if the noise merely grows with the target, and then costs accuracy where the target
/// is large. So it may raise the error in the target's own units by at most this factor.
constexpr double kLargestErrorRatio = 1.2;

struct Form {
  TargetKind kind = TargetKind::real;
  bool logarithm = false;
};

/// What a target's values allow, and the cell within which each is known.
struct Support {
  std::vector<Form> forms;
  double cell = 0;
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
  const bool near_zero = values[end] <= kNearBound * middle;
  const bool near_one = 1 - values[values.size() - 1 - end] <= kNearBound * (1 - middle);

  Support support{.cell = values.back() - values.front(), .below_one = values.back() <= 1};
  for (int index = 1; index < values.size(); ++index) {
    if (values[index] > values[index - 1]) support.cell = std::min(support.cell, values[index] - values[index - 1]);
  }
  const bool open = given == TargetKind::automatic;
  if (support.cell == 0 || (!open && given != TargetKind::positive)) return support;
  if (open) support.forms.emplace_back();
  if (open && allows(TargetKind::count)) {
    support.forms.push_back({TargetKind::count});
    support.cell = 1;
  }
  if (open && allows(TargetKind::proportion) && (near_zero || near_one))
    support.forms.push_back({TargetKind::proportion});
  if (!open || (near_zero && allows(TargetKind::positive))) {
    support.forms.push_back({TargetKind::positive});
    if (values.front() > 0) support.forms.push_back({TargetKind::positive, true});
  }
  return support;
}

void set_form(TrainingRows& rows, int k, Form form) {
  rows.encoding.targets[k].kind = form.kind;
  rows.encoding.targets[k].logarithm = form.logarithm;
  rows.set_sites(k);
}

/// How a pilot predicts each row of its sample when that is left out.
struct Trial {
  double log_probability = kUnfit;  ///< Of the values' cells, which compares densities with probabilities.
  double squared_error = 0;
  double rows = 0;
  double leaks = 0;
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

Trial try_form(const Pilot& pilot, TrainingRows sample, Form form, const Support& support) {
  set_form(sample, 0, form);
  const std::optional<Pilot::Settled> settled = pilot.settle(sample);
  if (!settled) return {};
  const Search& search = settled->search;
  const NoiseKind noise = supported_noise(search, settled->best->network());
  const std::vector<Fitted> fitted = fit_members(search, {&settled->best, 1}, {noise, kGuidedRounds - 1});
  if (fitted.empty()) return {};

  const Member& member = fitted.front().member;
  const Committee committee{.degrees_of_freedom = noise.degrees_of_freedom};
  const Law law = law_of(sample.encoding, 0);
  Distribution distribution(law, tails_of(committee, member, law, 0));
  Trial trial{.log_probability = 0};
  for (int row = 0; row < fitted.front().left_out.outputs.rows; ++row) {
    const Observation observed = search.set.numbers->observed.at(row, 0);
    const double count = search.set.count(row);
    Component part = member_component(committee, member, law, fitted.front().left_out, row, 0, observed);
    const double probability = cell_probability(distribution.of(part), law, observed, support.cell);
    trial.rows += count;
    trial.log_probability += count * std::fmax(std::log(probability), kLeastLogLikelihood / 10);
    const double outside =
        std::max(distribution.tail(0, Side::below), support.below_one ? distribution.tail(1, Side::above) : 0);
    if (law == Law::student && outside > 0.025) trial.leaks += count;
    // The error comes mostly from the few rows of a long tail. Halfway to leaving them out, no one of them decides.
    part.model = 0;
    if (observed.side == Side::exact)
      trial.squared_error += count * square(distribution.of(part).moments().mean - observed.value);
  }
  return trial;
}

std::string note_on(const Target& target, double gain) {
  const char* form = target.logarithm                      ? "positive, by its logarithm"
                     : target.kind == TargetKind::positive ? "positive"
                     : target.kind == TargetKind::count    ? "a count"
                                                           : "a proportion";
  return fmt::format("Fitted {} as {}, which gains {:.0f} nats over real noise.", in_quotes(target.name), form, gain);
}

}  // namespace

std::vector<std::string> choose_kinds(const Pilot& pilot, TrainingRows& rows, TargetKind given) {
  std::vector<std::string> notes;
  for (int k = 0; k < rows.encoding.targets.size() && !rows.encoding.sigma; ++k) {
    TrainingRows sample = rows.alone(k);
    const bool exposed = rows.encoding.column_with(ColumnRole::exposure) != nullptr;
    const Support support = support_of(sample, exposed ? rows.encoding.targets[k].kind : given);
    if (support.forms.empty()) continue;
    sample.rows.resize(std::min(sample.size(), pilot.rows));

    Form best = support.forms.front();
    double top = kUnfit;
    double gain = 0;
    std::optional<Trial> real;
    for (const Form& form : support.forms.size() > 1 ? support.forms : std::vector<Form>()) {
      const Trial trial = try_form(pilot, sample, form, support);
      if (pilot.search.run.stopped()) return notes;
      const bool is_real = form.kind == TargetKind::real;
      const bool leaks = trial.leaks > kMostLeaks * trial.rows;
      // The narrower kinds promise more, so they win a tie.
      const double preference = leaks                               ? -kLeakCharge * trial.rows - kPilotMargin
                                : form.kind == TargetKind::positive ? 0
                                : is_real                           ? kPilotMargin + kRealBonus * trial.rows
                                                                    : 2 * kPilotMargin + kRealBonus * trial.rows;
      if (is_real && trial.rows > 0) real = trial;
      if (getenv("EVD"))
        fmt::print(stderr, "{} {} lp {:.1f} rmse {:.4g} leaks {} of {}\n", kTargetKindNames[int(form.kind)],
                   form.logarithm, trial.log_probability, std::sqrt(trial.squared_error / trial.rows), trial.leaks,
                   trial.rows);  // EXP
      if (real && trial.squared_error > square(kLargestErrorRatio) * real->squared_error) continue;
      if (!(trial.log_probability + preference > top)) continue;
      top = trial.log_probability + preference;
      best = form;
      gain = real ? trial.log_probability - real->log_probability : 0;
    }
    const Target& target = rows.encoding.targets[k];
    if (best.kind != target.kind || best.logarithm != target.logarithm) set_form(rows, k, best);
    if (real && best.kind != TargetKind::real) notes.push_back(note_on(target, gain));
  }
  return notes;
}

}  // namespace evinet
