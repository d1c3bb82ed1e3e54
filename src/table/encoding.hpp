#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/matrix.hpp"
#include "evinet/options.hpp"
#include "evinet/table.hpp"

/// From a table's columns to standardised matrices and back. Every function that takes a table finds its columns by
/// name and reads them as they were read in training; each throws InputError for what the user can correct.
namespace evinet {

/// A date's value is days since 1970-01-01 00:00 UTC, with a fraction; a time's is seconds.
enum class ColumnKind { number, date, time, category };
inline constexpr std::array kColumnKindNames = {"number", "date", "time", "category"};
enum class ColumnRole { input, target, sigma, left_out, exposure, group, weight };
enum class DateOrder { unknown, dmy, mdy, ymd };

inline constexpr std::string_view kScreenedOut = "screening found other inputs more useful";

/// A column of the training table.
struct SourceColumn {
  std::string name;
  ColumnKind kind = ColumnKind::number;
  ColumnRole role = ColumnRole::input;
  std::string reason;                         ///< Why it is left out, as a phrase: "it is constant".
  std::vector<std::string> levels;            ///< Of a category or the groups, as most often spelled, sorted.
  int missing = 0;                            ///< Training rows without a value.
  DateOrder date_order = DateOrder::unknown;  ///< Settles dates such as 01/02/2024 at prediction.
  bool verbatim = false;  ///< Its levels or classes were given letter for letter, as in NamedColumn.

  /// Whether the fit could use it, though screening may have left it out.
  [[nodiscard]] bool was_input() const { return role == ColumnRole::input || reason == kScreenedOut; }
  bool operator==(const SourceColumn&) const = default;
};

enum class FeatureKind { number, level, missing };
inline constexpr std::array kFeatureKindNames = {"number", "level", "missing"};

/// A column of the input matrix. Its entry is (v - centre) / scale, where v is
///
///   number:   x, or ln x with `logarithm` (there x <= 0 is replaced by `minimum`); `imputed` if x is missing
///   level:    1 if the cell is that level, 0 if it is another known level; `imputed` if it is missing or unknown
///   missing:  1 if the cell is missing, else 0
///
/// So `imputed`, `centre` and `scale` are in the units of v, after any logarithm; `minimum` and `maximum` in those of
/// x. A category of two levels has one feature, for its second level; one of more has a feature for each.
struct Feature {
  int column = 0;  ///< In Encoding::columns.
  FeatureKind kind = FeatureKind::number;
  int level = 0;  ///< In the column's levels.
  bool logarithm = false;
  double imputed = 0;
  double centre = 0;
  double scale = 1;
  double minimum = 0;  ///< Over the training rows.
  double maximum = 1;
  bool operator==(const Feature&) const = default;
};

/// Networks predict (v - centre) / scale for a numeric target, where v is its mean, or the logarithm or the logit of
/// that, as its kind has it; see family/law.hpp.
struct Target {
  std::string name;
  std::vector<std::string> classes;  ///< As most often spelled, sorted. Empty for a number.
  bool logarithm = false;            ///< Whether networks are fitted to the logarithms of its values.
  double centre = 0;
  double scale = 1;    ///< 1 for a constant target.
  double minimum = 0;  ///< Of the target over the training rows.
  double maximum = 0;
  TargetKind kind = TargetKind::real;
  double knee = 0;      ///< See family/knee.hpp.
  double leftover = 0;  ///< With Encoding::loadings: the variance that the components leave, in its own units.
  bool operator==(const Target&) const = default;
};

struct Encoding {
  std::vector<SourceColumn> columns;  ///< Every column of the training table, in its order.
  std::vector<Feature> features;      ///< There may be none.
  std::vector<Target> targets;        ///< One class target, or one or more numeric ones.
  std::optional<std::string> sigma;   ///< The column of known measurement errors.
  double sigma_rms = 1;               ///< Its root mean square over the training rows.
  std::vector<double> missing_codes;  ///< Numbers that stood for "no value" in training, and so do in later tables.
  double typical_exposure = 1;        ///< The median over the training rows.
  /// Targets by components, or empty. Members then have an output for each component, and a target, which is real, is
  /// its centre plus its loadings times the components. Committee::target_factors says how their errors add up.
  Matrix loadings;
  /// If positive, the lone real target's measurement error is no column but goes as hypot(noise_knee, its mean).
  double noise_knee = 0;

  /// That error over the typical one, which is `sigma_rms`.
  [[nodiscard]] double sigma_at(double mean) const { return std::hypot(noise_knee, mean) / sigma_rms; }

  /// The first column of that role, or null.
  [[nodiscard]] const SourceColumn* column_with(ColumnRole role) const {
    const auto found = std::ranges::find(columns, role, &SourceColumn::role);
    return found == columns.end() ? nullptr : &*found;
  }
  [[nodiscard]] bool classifies() const { return !targets.empty() && !targets.front().classes.empty(); }
  /// A member's outputs: one for each component or numeric target, one for two classes, else one for each class.
  [[nodiscard]] int outputs() const {
    if (!classifies()) return loadings.empty() ? static_cast<int>(targets.size()) : loadings.cols;
    const int classes = static_cast<int>(targets.front().classes.size());
    return classes == 2 ? 1 : classes;
  }
  bool operator==(const Encoding&) const = default;
};

/// Values of a feature's v.
struct FeatureRange {
  double low = 0;
  double high = 1;
};
[[nodiscard]] FeatureRange training_range(const Feature& feature);
constexpr double kTrustedMargin = 0.05;
/// Wider by that part at each end. A row is extrapolating if a number lies outside it or is not positive under a
/// logarithm, or if a level is unknown.
[[nodiscard]] FeatureRange trusted_range(const Feature& feature);

// Training.

/// Decides what to do with each column, from the options that name columns, the task and the kind, using only
/// the rows that have a target. Appends to `warnings` what the user should know, the table's own notes included.
[[nodiscard]] Encoding learn_encoding(const Table& table, const FitOptions& options,
                                      std::vector<std::string>* warnings = nullptr);

/// Those of `rows` whose weight is not zero.
[[nodiscard]] std::vector<int> rows_that_count(const Encoding& encoding, const Table& table, std::vector<int> rows);
/// The rows that count, and in which some target has a value. It is an error if the table lacks a target's column.
[[nodiscard]] std::vector<int> rows_with_target(const Encoding& encoding, const Table& table);
[[nodiscard]] std::vector<int> all_rows(const Table& table);

/// Whether it is a number (no date or indicator), not yet a logarithm, varies, and was positive in every training row.
[[nodiscard]] bool can_log_feature(const Encoding& encoding, int feature);
/// `encoding` with that feature replaced by its logarithm, standardised anew on the training `rows`.
[[nodiscard]] Encoding with_feature_logarithm(Encoding encoding, int feature, const Table& table,
                                              std::span<const int> rows);
/// `encoding` with only the given features, in the given order. An input left with none is marked as screened out.
[[nodiscard]] Encoding keep_features(Encoding encoding, std::span<const int> features);
/// `screened` with the features of `whole` that it lacks after its own, and their columns as inputs again.
[[nodiscard]] Encoding with_dropped_features(Encoding screened, const Encoding& whole);

// Training and prediction.

struct EncodedInputs {
  Matrix values;                            ///< rows x features.
  std::vector<std::uint8_t> extrapolating;  ///< For each row.
  std::vector<std::string> warnings;        ///< Sentences: unknown levels, counts of imputed cells.
};

/// A feature's entry where its column holds that number, or the level of that index. NaN stands for a missing value.
[[nodiscard]] double encode_value(const Feature& feature, double value);

/// `used` has a flag for each feature, or is empty for all. A feature that is not used is encoded as 0 and never
/// read, so its column may be absent.
[[nodiscard]] EncodedInputs encode_inputs(const Encoding& encoding, const Table& table, std::span<const int> rows,
                                          const std::vector<bool>& used = {});
/// One column of that matrix.
[[nodiscard]] std::vector<double> encode_feature(const Encoding& encoding, int feature, const Table& table,
                                                 std::span<const int> rows);

/// rows x outputs(): 1 for the second of two classes, else 0; or one-hot. NaN where the cell is missing or the table
/// lacks the column. A class unseen in training is NaN too, with a warning.
[[nodiscard]] Matrix encode_classes(const Encoding& encoding, const Table& table, std::span<const int> rows,
                                    std::vector<std::string>* warnings = nullptr);

/// Each row's measurement error over sigma_rms; 1 where the cell or the column is absent. Empty without `sigma`.
[[nodiscard]] std::vector<double> encode_sigma(const Encoding& encoding, const Table& table, std::span<const int> rows);

// Words.

/// "water", "ln(water)", "island=Dream" or "missing(water)".
[[nodiscard]] std::string feature_name(const Encoding& encoding, int feature);
/// What was done with a column, without its name: "number; 6 missing values imputed, with an indicator".
[[nodiscard]] std::string describe_column(const Encoding& encoding, int column);

/// A hash of a table's names and values, the same on every machine. Not proof against forgery.
[[nodiscard]] std::uint64_t content_hash(const Table& table);

}  // namespace evinet
