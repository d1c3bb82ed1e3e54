#include "table/encoding_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "base/words.hpp"
#include "evinet/error.hpp"
#include "table/dates.hpp"
#include "table/limits.hpp"

namespace evinet {
namespace {

using Json = nlohmann::json;

constexpr std::array kColumnRoleNames = {"input", "target", "sigma", "left_out"};

/// An object of the stored encoding. A field that is absent or out of range is an InputError that gives its path.
class StoredObject {
 public:
  StoredObject(const Json& json, std::string path) : json_(json), path_(std::move(path)) {}

  void require(bool holds, std::string_view key, std::string_view what) const {
    if (!holds) throw InputError(fmt::format("{}.{} must be {}", path_, key, what));
  }

  [[nodiscard]] bool has(const char* key) const { return json_.is_object() && json_.contains(key); }
  [[nodiscard]] const Json& field(const char* key) const {
    require(has(key), key, "present");
    return json_[key];
  }
  [[nodiscard]] std::string text(const char* key) const {
    require(field(key).is_string(), key, "text");
    return field(key).get<std::string>();
  }
  [[nodiscard]] bool flag(const char* key) const {
    require(field(key).is_boolean(), key, "true or false");
    return field(key).get<bool>();
  }
  [[nodiscard]] double number(const char* key) const {
    require(field(key).is_number() && std::abs(field(key).get<double>()) <= 2 * kMaxMagnitude, key,
            "a number in range");
    return field(key).get<double>();
  }
  [[nodiscard]] double scale(const char* key) const {
    require(number(key) > 1e-10 / kMaxMagnitude, key, "positive");
    return number(key);
  }
  [[nodiscard]] int index(const char* key, std::int64_t end) const {
    require(
        field(key).is_number_integer() && field(key).get<std::int64_t>() >= 0 && field(key).get<std::int64_t>() < end,
        key, fmt::format("a whole number from 0 to {}", end - 1));
    return field(key).get<int>();
  }
  [[nodiscard]] int choice(const char* key, std::span<const char* const> names) const {
    const auto found = std::ranges::find(names, text(key));
    require(found != names.end(), key, fmt::format("one of {}", fmt::join(names, ", ")));
    return static_cast<int>(found - names.begin());
  }
  [[nodiscard]] const Json& list(const char* key, int most) const {
    require(field(key).is_array() && field(key).size() <= most, key, fmt::format("a list of at most {}", most));
    return field(key);
  }
  [[nodiscard]] std::vector<std::string> labels(const char* key, int most) const {
    require(std::ranges::all_of(list(key, most), &Json::is_string), key, "a list of texts");
    auto labels = field(key).get<std::vector<std::string>>();
    require(std::set(labels.begin(), labels.end()).size() == labels.size(), key, "all different");
    return labels;
  }
  [[nodiscard]] std::vector<StoredObject> objects(const char* key, int most) const {
    std::vector<StoredObject> objects;
    for (const Json& item : list(key, most))
      objects.emplace_back(item, fmt::format("{}.{}[{}]", path_, key, objects.size()));
    return objects;
  }

 private:
  const Json& json_;
  std::string path_;
};

SourceColumn stored_column(const StoredObject& stored) {
  SourceColumn column{.name = stored.text("name"),
                      .kind = static_cast<ColumnKind>(stored.choice("kind", kColumnKindNames)),
                      .role = static_cast<ColumnRole>(stored.choice("role", kColumnRoleNames)),
                      .reason = stored.text("reason"),
                      .levels = stored.labels("levels", kMaxLevels),
                      .missing = stored.index("missing", kMaxRows + 1),
                      .date_order = date_order_named(stored.text("date_order")),
                      .verbatim = stored.has("verbatim") && stored.flag("verbatim")};
  stored.require(date_order_name(column.date_order) == stored.text("date_order"), "date_order",
                 "dmy, mdy, ymd or unknown");
  stored.require(column.levels.empty() || column.kind == ColumnKind::category, "levels", "empty except for a category");
  return column;
}

/// Reads the fields that a feature and a target share.
template <class Scaled>
Scaled with_stored_scaling(Scaled scaled, const StoredObject& stored) {
  scaled.logarithm = stored.flag("logarithm");
  scaled.centre = stored.number("centre");
  scaled.scale = stored.scale("scale");
  scaled.minimum = stored.number("minimum");
  scaled.maximum = stored.number("maximum");
  stored.require(scaled.minimum <= scaled.maximum, "minimum", "at most the maximum");
  stored.require(!scaled.logarithm || scaled.minimum > 0, "minimum", "positive under a logarithm");
  return scaled;
}

template <class Scaled>
Json with_scaling(Json json, const Scaled& scaled) {
  json["logarithm"] = scaled.logarithm;
  json["centre"] = scaled.centre;
  json["scale"] = scaled.scale;
  json["minimum"] = scaled.minimum;
  json["maximum"] = scaled.maximum;
  return json;
}

Feature stored_feature(const StoredObject& stored, const std::vector<SourceColumn>& columns) {
  Feature feature{.column = stored.index("column", std::ssize(columns)),
                  .kind = static_cast<FeatureKind>(stored.choice("kind", kFeatureKindNames)),
                  .imputed = stored.number("imputed")};
  const SourceColumn& column = columns[feature.column];
  feature.level = stored.index("level", feature.kind == FeatureKind::level ? std::ssize(column.levels) : 1);
  feature = with_stored_scaling(feature, stored);
  stored.require(column.role == ColumnRole::input, "column", "an input");
  stored.require(feature.kind != FeatureKind::number || column.kind != ColumnKind::category, "kind",
                 "that of its column");
  stored.require(!feature.logarithm || feature.kind == FeatureKind::number, "logarithm", "false for an indicator");
  return feature;
}

void check_roles(const StoredObject& stored, const Encoding& encoding) {
  std::multiset<std::pair<std::string, bool>> by_column;  // Each target's name, and whether it has classes.
  std::vector<std::string> sigmas;
  for (const SourceColumn& column : encoding.columns) {
    if (column.role == ColumnRole::target) by_column.emplace(column.name, column.kind == ColumnKind::category);
    if (column.role == ColumnRole::sigma) sigmas.push_back(column.name);
  }
  std::multiset<std::pair<std::string, bool>> by_target;
  std::set<std::string> names;
  for (const Target& target : encoding.targets) {
    by_target.emplace(target.name, !target.classes.empty());
    stored.require(names.insert(target.name).second, "targets", "all different");
    stored.require(target.classes.empty() || (target.classes.size() > 1 && encoding.targets.size() == 1 &&
                                              !target.logarithm && !encoding.sigma),
                   "targets", "numbers, or one target of several classes");
  }
  stored.require(!by_target.empty() && by_target == by_column, "targets", "the columns whose role is target");
  stored.require(encoding.sigma ? sigmas == std::vector{*encoding.sigma} : sigmas.empty(), "sigma",
                 "the column whose role is sigma");
}

}  // namespace

Json encoding_to_json(const Encoding& encoding) {
  Json json = {{"columns", Json::array()},
               {"features", Json::array()},
               {"targets", Json::array()},
               {"sigma", encoding.sigma ? Json(*encoding.sigma) : Json()},
               {"sigma_rms", encoding.sigma_rms}};
  if (!encoding.missing_codes.empty()) json["missing_codes"] = encoding.missing_codes;
  for (const SourceColumn& column : encoding.columns) {
    json["columns"].push_back({{"name", column.name},
                               {"kind", kColumnKindNames[static_cast<int>(column.kind)]},
                               {"role", kColumnRoleNames[static_cast<int>(column.role)]},
                               {"reason", column.reason},
                               {"levels", column.levels},
                               {"missing", column.missing},
                               {"date_order", date_order_name(column.date_order)}});
    if (column.verbatim) json["columns"].back()["verbatim"] = true;
  }
  for (const Feature& feature : encoding.features) {
    json["features"].push_back(with_scaling({{"column", feature.column},
                                             {"kind", kFeatureKindNames[static_cast<int>(feature.kind)]},
                                             {"level", feature.level},
                                             {"imputed", feature.imputed}},
                                            feature));
  }
  for (const Target& target : encoding.targets) {
    json["targets"].push_back(with_scaling({{"name", target.name}, {"classes", target.classes}}, target));
  }
  return json;
}

Encoding encoding_from_json(const Json& json) {
  const StoredObject stored(json, "encoding");
  Encoding encoding;
  for (const StoredObject& column : stored.objects("columns", kMaxColumns))
    encoding.columns.push_back(stored_column(column));
  for (const StoredObject& feature : stored.objects("features", kMaxFeatures)) {
    encoding.features.push_back(stored_feature(feature, encoding.columns));
  }
  for (const StoredObject& target : stored.objects("targets", kMaxColumns)) {
    encoding.targets.push_back(with_stored_scaling(
        Target{.name = target.text("name"), .classes = target.labels("classes", kMaxClasses)}, target));
  }
  if (!stored.field("sigma").is_null()) encoding.sigma = stored.text("sigma");
  encoding.sigma_rms = stored.scale("sigma_rms");
  if (json.contains("missing_codes")) {
    const Json& codes = stored.list("missing_codes", kMaxLevels);
    stored.require(std::ranges::all_of(codes, &Json::is_number), "missing_codes", "a list of numbers");
    codes.get_to(encoding.missing_codes);
  }
  check_roles(stored, encoding);
  return encoding;
}

}  // namespace evinet
