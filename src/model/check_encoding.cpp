#include <set>

#include "model/checks.hpp"
#include "model/model_file.hpp"

namespace evinet::checks {
namespace {

bool is_scale(double value) { return is_in_range(value) && value > 1e-10 / kMaxMagnitude; }

bool are_labels(const std::vector<std::string>& labels, int most) {
  return labels.size() <= most && std::set(labels.begin(), labels.end()).size() == labels.size();
}

/// Of a feature or a target.
void check_scaling(const auto& scaled) {
  require(is_in_range(scaled.centre) && is_scale(scaled.scale), "a column's centre or scale is out of range");
  require(is_in_range(scaled.minimum) && is_in_range(scaled.maximum) && scaled.minimum <= scaled.maximum &&
              (!scaled.logarithm || scaled.minimum > 0),
          "a column's minimum or maximum is out of range");
}

void check_feature(const Feature& feature, const std::vector<SourceColumn>& columns) {
  require(is_index(feature.column, columns.size()) && columns[feature.column].role == ColumnRole::input,
          "a feature's column is not an input");
  const SourceColumn& column = columns[feature.column];
  require(is_index(feature.level, feature.kind == FeatureKind::level ? column.levels.size() : 1) &&
              (feature.kind == FeatureKind::number ? column.kind != ColumnKind::category : !feature.logarithm),
          "a feature does not fit its column");
  require(is_in_range(feature.imputed), "an imputed value is out of range");
  check_scaling(feature);
}

void check_roles(const Encoding& encoding) {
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
    require(names.insert(target.name).second, "two targets have one name");
    require(target.classes.empty() ||
                (target.classes.size() > 1 && encoding.targets.size() == 1 && !target.logarithm && !encoding.sigma),
            "the targets are neither numbers nor one target of several classes");
    const bool exposed = encoding.column_with(ColumnRole::exposure) != nullptr;
    require(target.kind == TargetKind::real
                ? !exposed
                : target.kind != TargetKind::automatic && target.classes.empty() && !encoding.sigma &&
                      (!target.logarithm || target.kind == TargetKind::positive),
            "a target's kind does not fit the columns");
  }
  require(!by_target.empty() && by_target == by_column, "the targets are not the columns whose role is target");
  require(encoding.sigma ? sigmas == std::vector{*encoding.sigma} : sigmas.empty(),
          "sigma is not the column whose role is sigma");
}

void check_components(const Encoding& encoding) {
  const Matrix& loadings = encoding.loadings;
  const bool has_components = loadings != Matrix();
  require(!has_components || (is_whole(loadings) && loadings.rows == std::ssize(encoding.targets) &&
                              loadings.cols >= 1 && loadings.cols <= loadings.rows),
          "the loadings do not fit the targets");
  for (const Target& target : encoding.targets) {
    require(has_components ? is_not_negative(target.leftover) : target.leftover == 0,
            "a target's leftover variance is out of range");
    require(!has_components || (target.kind == TargetKind::real && target.classes.empty() && !target.logarithm &&
                                target.knee == 0 && !encoding.sigma),
            "the targets are not of a kind that has components");
  }
}

}  // namespace
}  // namespace evinet::checks

void evinet::check_encoding(const Encoding& encoding) {
  using namespace checks;
  require(encoding.columns.size() <= kMaxColumns && encoding.features.size() <= kMaxFeatures,
          "there are too many columns or features");
  for (const SourceColumn& column : encoding.columns) {
    const int most = column.role == ColumnRole::group ? kMaxGroups : kMaxLevels;
    require(are_labels(column.levels, column.kind == ColumnKind::category ? most : 0),
            "a column's levels are too many or repeat");
    require(is_index(column.missing, kMaxRows + 1), "a count of missing values is out of range");
  }
  for (const Feature& feature : encoding.features) check_feature(feature, encoding.columns);
  for (const Target& target : encoding.targets) {
    require(are_labels(target.classes, kMaxClasses), "a target's classes are too many or repeat");
    check_scaling(target);
  }
  require(is_scale(encoding.sigma_rms), "the typical measurement error is out of range");
  require(is_scale(encoding.typical_exposure), "the typical exposure is out of range");
  require(encoding.missing_codes.size() <= kMaxLevels && all_finite(encoding.missing_codes),
          "the codes for a missing value are too many or not numbers");
  check_roles(encoding);
  const Target& first = encoding.targets.front();
  require(
      encoding.noise_knee == 0 || (is_scale(encoding.noise_knee) && !encoding.sigma && encoding.targets.size() == 1 &&
                                   first.kind == TargetKind::real && first.classes.empty() && !first.logarithm),
      "the noise's knee does not fit the target");
  check_components(encoding);
}
