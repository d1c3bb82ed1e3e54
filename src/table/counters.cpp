#include "table/counters.hpp"

#include <algorithm>
#include <array>

#include "base/words.hpp"

namespace evinet {
namespace {

constexpr std::string_view kJoints = " _-.";

bool is_named_as_id(std::string_view name) {
  const std::string key = folded(name);
  if (key == "id" || key == "rowid" || key == "rownames" || key.starts_with("unnamed: ")) return true;
  if (key.size() < 3) return false;
  if (key.starts_with("id") && kJoints.find(key[2]) != std::string_view::npos) return true;
  if (key.ends_with("id") && kJoints.find(key[key.size() - 3]) != std::string_view::npos) return true;
  // PassengerId and sampleID, but neither acid nor LIPID.
  return name.size() > 2 && (name.ends_with("Id") || name.ends_with("ID")) && name[name.size() - 3] >= 'a';
}

/// Names that a measurement may have too: "index", "No." or "Test #", but not "Mach number".
bool may_name_a_counter(std::string_view name) {
  constexpr auto kThings = std::to_array<std::string_view>(
      {"", "case", "exp", "experiment", "obs", "record", "row", "run", "s", "sample", "serial", "specimen", "test"});
  constexpr auto kCounts = std::to_array<std::string_view>({"", "#", "idx", "index", "no", "nr", "num", "number"});
  std::string key = folded(name);
  std::erase_if(key, [](char c) { return kJoints.find(c) != std::string_view::npos; });
  return key != "s" && std::ranges::any_of(kThings, [&](std::string_view thing) {
           return key.starts_with(thing) && std::ranges::count(kCounts, key.substr(thing.size())) > 0;
         });
}

}  // namespace

bool is_counter(const Column& column, bool table_has_header) {
  const bool id = column.name.empty() ? table_has_header : is_named_as_id(column.name);
  if (column.kind != ColumnKind::number || !(id || column.name.empty() || may_name_a_counter(column.name)))
    return false;
  const auto is_whole = [](double value) { return std::isfinite(value) && value == std::floor(value); };
  if (column.values.size() < 3 || !std::ranges::all_of(column.values, is_whole)) return false;

  std::vector<double> sorted = column.values;
  std::ranges::sort(sorted);
  if (std::ranges::adjacent_find(sorted) != sorted.end()) return false;
  const bool unbroken = sorted.back() - sorted.front() + 1 == static_cast<double>(sorted.size());
  return id || (unbroken && (!column.name.empty() || sorted == column.values));
}

}  // namespace evinet
