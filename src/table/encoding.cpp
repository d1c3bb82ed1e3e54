#include "table/encoding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "table/find_columns.hpp"
#include "table/levels.hpp"
#include "table/limits.hpp"
#include "table/moments.hpp"
#include "table/observations.hpp"
#include "table/table_data.hpp"

namespace evinet {
namespace {

/// Some rows of an input column, read as in training.
struct InputCells {
  int column = 0;  ///< In the table.
  std::vector<double> values;
  std::vector<int> levels;  ///< In place of `values`, for a category.

  InputCells(const Encoding& encoding, const SourceColumn& source, const Table& table, std::span<const int> rows)
      : column(require_column(encoding, table, source)) {
    if (source.kind == ColumnKind::category) {
      levels = match_levels(table, column, rows, source.levels);
    } else {
      values = learnt_values(encoding, source, table, column, rows);
    }
  }

  [[nodiscard]] bool missing(std::size_t row) const {
    return levels.empty() ? std::isnan(values[row]) : levels[row] == kMissingLevel;
  }
};

double transformed(const Feature& feature, double value) {
  return feature.logarithm ? std::log(value > 0 ? value : feature.minimum) : value;
}

void fill_feature(const Feature& feature, const InputCells& cells, std::span<double> encoded) {
  for (std::size_t row = 0; row < encoded.size(); ++row) {
    const double value = cells.levels.empty() ? cells.values[row] : cells.missing(row) ? kMissing : cells.levels[row];
    encoded[row] = encode_value(feature, value);
  }
}

void flag_out_of_range(const Feature& feature, std::span<const double> values, std::span<std::uint8_t> flags) {
  const FeatureRange range = trusted_range(feature);
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (std::isnan(values[row])) continue;
    const double value = transformed(feature, values[row]);
    if (value < range.low || value > range.high || (feature.logarithm && values[row] <= 0)) flags[row] = 1;
  }
}

/// A warning on the cells of a column that match none of `known`, if there are any.
void warn_of_unknown(const Table& table, int column, std::span<const int> rows, std::span<const int> codes,
                     std::span<const std::string> known, std::string_view outcome, std::vector<std::string>& warnings) {
  const auto first = std::ranges::find(codes, kUnknownLevel);
  if (first == codes.end()) return;
  const int row = rows[first - codes.begin()];
  const std::string cell = table.text(row, column);
  warnings.push_back(fmt::format("{}: {} was not seen in training; {} like this {}.{}", cell_place(table, row, column),
                                 in_quotes(cell), counted(std::ranges::count(codes, kUnknownLevel), "row"), outcome,
                                 suggestion(cell, known)));
}

/// What imputing does to a prediction. A classifier that saw enough gaps in a column has learnt what they mean.
std::string_view effect_of_gaps(const Encoding& encoding, const SourceColumn& source) {
  constexpr int kEnoughGaps = 10;
  if (!encoding.classifies()) return "Error bars leave out the doubt about what is missing";
  return source.missing >= kEnoughGaps ? "Training had such gaps too"
                                       : "Training had few such gaps or none, so the probabilities may be too bold";
}

void report_gaps(const Encoding& encoding, const SourceColumn& source, const InputCells& cells, const Table& table,
                 std::span<const int> rows, EncodedInputs& encoded) {
  int missing = 0;
  int first = 0;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (cells.missing(index) && missing++ == 0) first = rows[index];
    if (!cells.levels.empty() && cells.levels[index] == kUnknownLevel) encoded.extrapolating[index] = 1;
  }
  if (missing > 0) {
    encoded.warnings.push_back(fmt::format("{}: {} imputed{}. {}.", cell_place(table, first, cells.column),
                                           counted(missing, "missing value"), missing > 1 ? ", the first here" : "",
                                           effect_of_gaps(encoding, source)));
  }
  warn_of_unknown(table, cells.column, rows, cells.levels, source.levels,
                  "got the average level and the mark extrapolating", encoded.warnings);
}

Matrix limited_matrix(const Table& table, std::int64_t rows, std::int64_t columns, double fill) {
  if (rows * columns > kMaxEncodedCells) {
    throw InputError(
        table.source(),
        phrase("{} rows encoded as {} columns are past the limit of {} cells.", rows, columns, kMaxEncodedCells),
        phrase("Split the table."));
  }
  return {static_cast<int>(rows), static_cast<int>(columns), fill};
}

}  // namespace

double encode_value(const Feature& feature, double value) {
  double v = feature.imputed;
  if (feature.kind == FeatureKind::missing) {
    v = std::isnan(value) ? 1 : 0;
  } else if (feature.kind == FeatureKind::level) {
    if (value >= 0) v = value == feature.level ? 1 : 0;
  } else if (!std::isnan(value)) {
    v = transformed(feature, value);
  }
  return (v - feature.centre) / feature.scale;
}

FeatureRange training_range(const Feature& feature) {
  return {transformed(feature, feature.minimum), transformed(feature, feature.maximum)};
}

FeatureRange trusted_range(const Feature& feature) {
  const auto [low, high] = training_range(feature);
  return {low - kTrustedMargin * (high - low), high + kTrustedMargin * (high - low)};
}

std::vector<int> all_rows(const Table& table) {
  std::vector<int> rows(table.rows());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

std::vector<int> rows_with_target(const Encoding& encoding, const Table& table) {
  refuse_shifted_columns(encoding, table);
  std::vector<bool> has_target(table.rows());
  for (const Target& target : encoding.targets) {
    const int column = require_column(encoding, table, target_source(encoding, target));
    // A word such as "none" is a gap unless training took such words as classes.
    const bool words = std::ranges::any_of(target.classes, is_missing_value);
    const ColumnKind kind = words ? ColumnKind::category : ColumnKind::number;
    const Column& cells = table.data().columns[column];
    for (int row = 0; row < table.rows(); ++row) {
      has_target[row] = has_target[row] || (words && std::ranges::count(target.classes, table.text(row, column)) > 0) ||
                        !(cell_is_missing(table, row, column, kind) ||
                          (cells.kind == ColumnKind::number && is_missing_code(encoding, cells.values[row])));
    }
  }
  std::vector<int> rows = all_rows(table);
  std::erase_if(rows, [&](int row) { return !has_target[row]; });
  return rows_that_count(encoding, table, std::move(rows));
}

std::vector<int> rows_that_count(const Encoding& encoding, const Table& table, std::vector<int> rows) {
  const std::vector<double> weights = row_weights(encoding, table, rows);
  for (int place = 0; place < weights.size(); ++place) {
    if (weights[place] == 0) rows[place] = -1;
  }
  std::erase(rows, -1);
  return rows;
}

bool can_log_feature(const Encoding& encoding, int feature) {
  const Feature& found = encoding.features.at(feature);
  return found.kind == FeatureKind::number && encoding.columns[found.column].kind != ColumnKind::date &&
         !found.logarithm && found.minimum > 0 && std::log(found.minimum) < std::log(found.maximum);
}

Encoding with_feature_logarithm(Encoding encoding, int feature, const Table& table, std::span<const int> rows) {
  if (!can_log_feature(encoding, feature)) throw std::logic_error("This feature has no logarithm.");
  Feature& changed = encoding.features[feature];
  const SourceColumn& source = encoding.columns[changed.column];
  std::vector<double> values = learnt_values(encoding, source, table, require_column(encoding, table, source), rows);
  for (double& value : values) value = std::log(value);
  const ColumnMoments moments = moments_of(values);
  changed.logarithm = true;
  changed.imputed = changed.centre = moments.mean;
  changed.scale = moments.scale;
  return encoding;
}

Encoding keep_features(Encoding encoding, std::span<const int> features) {
  std::vector<Feature> kept;
  std::vector<bool> has_feature(encoding.columns.size());
  for (const int feature : features) has_feature[kept.emplace_back(encoding.features.at(feature)).column] = true;
  encoding.features = std::move(kept);
  for (std::size_t index = 0; index < encoding.columns.size(); ++index) {
    SourceColumn& column = encoding.columns[index];
    if (column.role != ColumnRole::input || has_feature[index]) continue;
    column.role = ColumnRole::left_out;
    column.reason = kScreenedOut;
    column.levels.clear();
  }
  return encoding;
}

Encoding with_dropped_features(Encoding screened, const Encoding& whole) {
  const auto key_of = [](const Feature& feature) { return std::tuple(feature.column, feature.kind, feature.level); };
  std::set<decltype(key_of({}))> kept;
  for (const Feature& feature : screened.features) kept.insert(key_of(feature));
  for (const Feature& feature : whole.features) {
    if (kept.contains(key_of(feature))) continue;
    screened.features.push_back(feature);
    if (screened.columns[feature.column].role != ColumnRole::input)
      screened.columns[feature.column] = whole.columns[feature.column];
  }
  return screened;
}

EncodedInputs encode_inputs(const Encoding& encoding, const Table& table, std::span<const int> rows,
                            const std::vector<bool>& used) {
  std::vector<std::vector<int>> features_of(encoding.columns.size());
  for (int feature = 0; feature < std::ssize(encoding.features); ++feature) {
    if (used.empty() || used.at(feature)) features_of[encoding.features[feature].column].push_back(feature);
  }
  std::vector<std::string> needed;
  for (std::size_t column = 0; column < features_of.size(); ++column) {
    if (!features_of[column].empty()) needed.push_back(encoding.columns[column].name);
  }
  refuse_shifted_columns(encoding, table);
  require_columns(encoding, table, std::move(needed), ColumnRole::input);

  EncodedInputs encoded{.values = limited_matrix(table, std::ssize(rows), std::ssize(encoding.features), 0),
                        .extrapolating = std::vector<std::uint8_t>(rows.size())};
  for (std::size_t column = 0; column < features_of.size(); ++column) {
    if (features_of[column].empty()) continue;
    const InputCells cells(encoding, encoding.columns[column], table, rows);
    const auto reads_value = [&](int index) { return encoding.features[index].kind != FeatureKind::missing; };
    if (std::ranges::any_of(features_of[column], reads_value)) {
      report_gaps(encoding, encoding.columns[column], cells, table, rows, encoded);
    }
    for (const int index : features_of[column]) {
      const Feature& feature = encoding.features[index];
      fill_feature(feature, cells, encoded.values.column(index));
      if (feature.kind == FeatureKind::number) flag_out_of_range(feature, cells.values, encoded.extrapolating);
    }
  }
  return encoded;
}

std::vector<double> encode_feature(const Encoding& encoding, int feature, const Table& table,
                                   std::span<const int> rows) {
  const Feature& wanted = encoding.features.at(feature);
  std::vector<double> encoded(rows.size());
  fill_feature(wanted, InputCells(encoding, encoding.columns[wanted.column], table, rows), encoded);
  return encoded;
}

Matrix encode_classes(const Encoding& encoding, const Table& table, std::span<const int> rows,
                      std::vector<std::string>* warnings) {
  Matrix encoded = limited_matrix(table, std::ssize(rows), encoding.outputs(), kMissing);
  const Target& target = encoding.targets.front();
  const std::optional<int> column = locate(encoding, table, target.name);
  if (!column) return encoded;
  const std::vector<int> classes = match_levels(table, *column, rows, target.classes);
  if (warnings != nullptr)
    warn_of_unknown(table, *column, rows, classes, target.classes, "cannot be scored", *warnings);
  const int first_class = encoded.cols == 1 ? 1 : 0;
  for (int output = 0; output < encoded.cols; ++output) {
    std::ranges::transform(classes, encoded.column(output).begin(), [&](int found) {
      return found < 0 ? kMissing : static_cast<double>(found == first_class + output);
    });
  }
  return encoded;
}

std::vector<double> encode_sigma(const Encoding& encoding, const Table& table, std::span<const int> rows) {
  if (!encoding.sigma) return {};
  std::vector<double> errors(rows.size(), kMissing);
  const std::optional<int> column = locate(encoding, table, *encoding.sigma);
  if (column) errors = column_values(table, *column, rows, ColumnKind::number, DateOrder::unknown, Reading::as_learnt);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (column && errors[index] <= 0) {
      throw InputError(cell_place(table, rows[index], *column),
                       phrase("a measurement error must be positive, not {}.", errors[index]),
                       phrase("Correct the cell, or empty it."));
    }
    errors[index] = std::isnan(errors[index]) ? 1 : errors[index] / encoding.sigma_rms;
  }
  return errors;
}

}  // namespace evinet
