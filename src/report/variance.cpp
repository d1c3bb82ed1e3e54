#include <fmt/format.h>

#include "ask/explain.hpp"
#include "model/model_data.hpp"
#include "report/sections.hpp"

namespace evinet {
namespace {

constexpr int kMostListedInputs = 10;
// Not tuned: a bound on time or memory.
constexpr int kMostReportedFeatures = 400;

std::string share_cell(const Explanation::Share& share) {
  return fmt::format("{:.1f} ({:.1f}–{:.1f})", 100 * share.value, 100 * share.lower, 100 * share.upper);
}

}  // namespace

Section variance_section(const Model& model, const Summary& summary) {
  Section section{.title = "Where the variation comes from"};
  if (summary.relevance.size() < 2 || model.data().encoding.features.size() > kMostReportedFeatures) return section;
  const Explanation explanation = explain_briefly(model, kMostPlottedTargets);
  section.introduction = fmt::format(
      "Sobol's indices, in percent, with {:g}% intervals: shares of the prediction's variance if each input varies "
      "independently and evenly over its training range.",
      100 * explanation.level);
  for (const std::string& warning : explanation.warnings) section.introduction += " " + warning;
  for (const Explanation::Target& target : explanation.targets) {
    if (!(target.inputs.front().total.upper > 0)) continue;
    std::vector<std::vector<std::string>> rows;
    for (const Explanation::Input& input : target.inputs) {
      if (rows.size() < kMostListedInputs)
        rows.push_back({input.name, share_cell(input.main), share_cell(input.total)});
    }
    section.cards.push_back(
        {"Inputs of " + target.name, html_table({"", "Alone", "With its interactions"}, rows, CellKind::numbers),
         rows.size() < target.inputs.size() ? fmt::format("The largest {} are shown.", rows.size()) : ""});
    rows.clear();
    for (const Explanation::Interaction& pair : target.interactions)
      rows.push_back({pair.first + " and " + pair.second, share_cell(pair.share)});
    if (!rows.empty())
      section.cards.push_back(
          {"Interactions in " + target.name, html_table({"", "Beyond each alone"}, rows, CellKind::numbers)});
  }
  return section;
}

}  // namespace evinet
