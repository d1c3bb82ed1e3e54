#include <fmt/format.h>

#include <algorithm>

#include "base/words.hpp"
#include "prepare/forms.hpp"

namespace evinet {
namespace {

// Tuned on hard inputs.
/// Nats for each row on which a law leaks.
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

/// How many times its least value a target's greatest must be, for a power law to be tried.
constexpr double kPowerLawRange = 30;

/// Links with and without a knee that come within this many nats are compared again, on this many times the rows
/// and by lines alone. Hidden units can make up for either link, at a cost that leaving one out understates.
constexpr double kCloseLinks = 10;
constexpr int kRowsForLinks = 4;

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

std::optional<std::string> try_power_law(const Pilot& pilot, TrainingRows& rows) {
  constexpr Form kLogNormal = {TargetKind::positive, true};
  const Target target = rows.encoding.targets.front();
  if (rows.encoding.targets.size() > 1 || rows.encoding.sigma || target.kind != TargetKind::real ||
      !(target.minimum > 0 && target.maximum > kPowerLawRange * target.minimum))
    return std::nullopt;
  std::vector<std::string>& notes = pilot.search.run.notes;
  const auto noted = notes.size();
  TrainingRows logged = rows;
  set_form(logged, 0, kLogNormal);
  take_logarithms(pilot, logged);
  if (logged.encoding.features != rows.encoding.features) {
    const Support support = support_of(rows.alone(0), TargetKind::automatic);
    const Trial real = try_form(pilot, rows.alone(0), {}, support);
    const Trial power = try_form(pilot, logged.alone(0), kLogNormal, support);
    const double gain = power.log_probability - real.log_probability;
    if (power.rows > 0 && gain > kClearLead * power.rows && (power.is_line || !errs_more(power, real))) {
      rows = std::move(logged);
      return note_on(rows.encoding.targets.front(), gain);
    }
  }
  notes.resize(noted);
  return std::nullopt;
}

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
