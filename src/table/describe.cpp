#include <fmt/format.h>

#include <algorithm>

#include "base/words.hpp"
#include "table/encoding.hpp"

namespace evinet {
namespace {

std::string listed_levels(const std::vector<std::string>& levels) {
  constexpr std::size_t kMostListed = 6;
  std::vector<std::string> shown;
  for (std::size_t index = 0; index < std::min(levels.size(), kMostListed); ++index)
    shown.push_back(printable(levels[index]));
  return fmt::format("({}{})", fmt::join(shown, ", "), levels.size() > kMostListed ? ", ..." : "");
}

std::string kind_phrase(const SourceColumn& column, bool logarithm) {
  if (column.kind == ColumnKind::category) {
    return fmt::format("category of {} {}", counted(std::ssize(column.levels), "level"), listed_levels(column.levels));
  }
  const std::string kind = column.kind == ColumnKind::date   ? "date, as days since 1970-01-01"
                           : column.kind == ColumnKind::time ? "time, as seconds"
                                                             : "number";
  return logarithm ? kind + ", by its logarithm" : kind;
}

std::string describe_target(const SourceColumn& column, const Target& target, bool alone) {
  std::string text = target.classes.empty()
                         ? "target: " + kind_phrase(column, target.logarithm)
                         : fmt::format("target: {} classes {}", target.classes.size(), listed_levels(target.classes));
  if (target.kind != TargetKind::real) {
    text = fmt::format("target: {}{}", kTargetKindNames.at(static_cast<int>(target.kind)),
                       target.kind == TargetKind::positive ? " number" : "");
  }
  if (column.missing > 0) {
    text += fmt::format("; {} without a value{}", counted(column.missing, "row"), alone ? " dropped" : "");
  }
  return text;
}

std::string describe_input(const Encoding& encoding, int index) {
  const SourceColumn& column = encoding.columns[index];
  bool logarithm = false;
  bool indicator = false;
  bool value = false;
  for (const Feature& feature : encoding.features) {
    if (feature.column != index) continue;
    logarithm = logarithm || feature.logarithm;
    (feature.kind == FeatureKind::missing ? indicator : value) = true;
  }
  if (!value) return fmt::format("only whether it has a value, which {} lack", counted(column.missing, "row"));
  std::string text = kind_phrase(column, logarithm);
  if (column.missing > 0) {
    text +=
        fmt::format("; {} imputed{}", counted(column.missing, "missing value"), indicator ? ", with an indicator" : "");
  }
  return text;
}

}  // namespace

std::string feature_name(const Encoding& encoding, int feature) {
  const Feature& found = encoding.features.at(feature);
  const SourceColumn& column = encoding.columns[found.column];
  if (found.kind == FeatureKind::level) return column.name + "=" + column.levels[found.level];
  if (found.kind == FeatureKind::missing) return "missing(" + column.name + ")";
  return found.logarithm ? "ln(" + column.name + ")" : column.name;
}

std::string describe_column(const Encoding& encoding, int column) {
  const SourceColumn& found = encoding.columns.at(column);
  if (found.role == ColumnRole::input) return describe_input(encoding, column);
  if (found.role == ColumnRole::left_out) return "left out: " + found.reason;
  if (found.role == ColumnRole::sigma) return "the target's measurement error";
  if (found.role == ColumnRole::weight) return "how much each row counts";
  if (found.role == ColumnRole::exposure) return "the target's exposure, or its number of trials";
  if (found.role == ColumnRole::group) {
    return fmt::format("{} whose rows share an error {}", counted(std::ssize(found.levels), "group"),
                       listed_levels(found.levels));
  }
  return describe_target(found, *std::ranges::find(encoding.targets, found.name, &Target::name),
                         encoding.targets.size() == 1);
}

}  // namespace evinet
