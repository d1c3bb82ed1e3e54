#include <fmt/format.h>

#include <cmath>

#include "base/words.hpp"
#include "export/formats.hpp"
#include "export/formula.hpp"
#include "export/lowering.hpp"
#include "export/source_text.hpp"

namespace evinet {
namespace {

/// What an equation gives of a target under that law. Empty if it goes without saying.
std::string law_note(const steps::TargetSet& set, bool exact) {
  switch (set.law) {
    case Law::student:
      return set.skewed ? "the mean, about which the noise is skewed" : "";
    case Law::log_student:
    case Law::log_normal:
      if (exact) return "the mean of a positive target, fitted by its logarithm";
      return fmt::format("the {} of a positive target, fitted by its logarithm; its mean lies above that",
                         set.skewed ? "geometric mean" : "median");
    case Law::gamma:
      return "the mean of a gamma distribution, with any exact zeros counted in";
    case Law::negative_binomial:
      return "the mean of a negative binomial count";
    case Law::beta:
      return "the mean of a beta distribution, with any exact zeros and ones counted in";
    case Law::beta_binomial:
      break;
  }
  return "the mean share of successes among beta-binomial trials, whatever their number";
}

void add_notes_on_targets(const FlatModel& model, const Notation& notation, std::vector<std::string>& notes) {
  const auto name = [&](int k) { return notation.name(model.encoding->targets[k].name); };
  for (const steps::TargetSet& set : steps::target_sets(model)) {
    std::string note = law_note(set, gives_mean(model, notation));
    if (note.empty()) continue;
    if (model.exposure && link_of(set.law) == LinkKind::logarithm) {
      note += ". It is in proportion to the exposure, " + notation.name(model.inputs[*model.exposure].column->name);
    }
    notes.push_back(fmt::format("For {} this gives {}.", fmt::join(texts_of(set.targets, name), ", "), note));
  }
  if (!model.encoding->loadings.empty()) {
    notes.push_back(fmt::format("The network predicts {}, from which every target follows.",
                                counted(model.encoding->outputs(), "component")));
  }
  if (!model.group) return;
  notes.push_back(fmt::format(
      "It holds for a new or missing {}. The effects of the {} known groups are left out; "
      "predictions and the other exports have them.",
      notation.name(model.inputs[*model.group].column->name), model.inputs[*model.group].column->levels.size()));
}

}  // namespace

std::vector<std::string> formula_notes(const FlatModel& model, const Notation& notation) {
  const bool uncertain = !lower(model).uncertainty.empty();
  // The lines for the uncertainty read every feature, even one that moves no output.
  std::vector<bool> shown(model.networks.front().slots(), uncertain && gives_mean(model, notation));
  for (const Link& link : simplified(model.networks.front()).links) shown[link.from] = true;
  std::vector<std::string> notes = plain_notes(model);
  std::vector<std::string> stand_ins;
  bool indicators = false;
  for (int index = 0; index < model.features.size(); ++index) {
    if (!shown[kBiasSlot + 1 + index]) continue;
    const FlatFeature& feature = model.features[index];
    const FlatInput& input = model.inputs[feature.input];
    const std::string symbol = notation.name(symbol_name(model, feature));
    indicators = indicators || feature.kind != FeatureKind::number;
    if (feature.kind == FeatureKind::number && input.column->kind != ColumnKind::number) {
      notes.push_back(fmt::format("{} is in {}.", symbol, input_meaning(input)));
    }
    if (feature.kind != FeatureKind::missing && input.column->missing > 0) {
      const double value = feature.logarithm ? std::exp(feature.imputed) : feature.imputed;
      // Rounding must not cost a timestamp its place in the range.
      const bool rounds = notation.digits > 0 && std::fabs(feature.centre) <= kMostSpreadsUncentred * feature.scale;
      stand_ins.push_back(rounds ? fmt::format("{} = {:.{}g}", symbol, value, notation.digits)
                                 : fmt::format("{} = {}", symbol, value));
    }
  }
  if (indicators) notes.emplace_back("A symbol such as column=level or missing(column) is 1 where that holds, else 0.");
  if (!stand_ins.empty()) notes.push_back(fmt::format("For a missing value use {}.", fmt::join(stand_ins, ", ")));

  add_notes_on_targets(model, notation, notes);
  if (!uncertain) return notes;
  if (gives_mean(model, notation)) {
    notes.emplace_back("The lines up to the last v give the uncertainty, on which this prediction also depends.");
    notes.emplace_back("With each v set to 0, the lines after them give the network alone.");
  } else if (model.encoding->classifies()) {
    notes.emplace_back("Predictions move these probabilities toward even odds where the weights are uncertain.");
  }
  return notes;
}

}  // namespace evinet
