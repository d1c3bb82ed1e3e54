#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "table/column_values.hpp"
#include "table/encoding.hpp"
#include "table/levels.hpp"
#include "table/limits.hpp"
#include "table/moments.hpp"
#include "table/observations.hpp"
#include "table/table_data.hpp"

namespace evinet {
namespace {

/// A level may be spelled in several ways, so more spellings are counted than there may be levels.
constexpr int kMostSpellings = 4 * kMaxLevels;

/// The feature that is 1 in `hits` of the `known` rows, and their share in the rest of all `rows`.
Feature indicator_feature(int column, FeatureKind kind, int level, int hits, int known, int rows) {
  const double share = static_cast<double>(hits) / known;
  const double scale = std::sqrt(share * (1 - share) * known / rows);
  return {.column = column,
          .kind = kind,
          .level = level,
          .imputed = share,
          .centre = share,
          .scale = scale > 0 ? scale : 1};
}

/// How many different values there are, if they are so few, whole and recurrent that they may be classes; else 0.
int count_codes(const std::vector<double>& values) {
  constexpr std::size_t kMostCodes = 10;
  constexpr std::size_t kLeastRowsEach = 5;
  std::set<double> codes;
  for (const double value : values) {
    codes.insert(value);
    if (value != std::floor(value) || codes.size() > std::min(kMostCodes, values.size() / kLeastRowsEach)) return 0;
  }
  return static_cast<int>(codes.size());
}

/// The first spelling that is a number and a unit, such as "162 kg", if nearly all are so with one unit.
const Spelling* first_with_shared_unit(const Spellings& spellings) {
  std::map<std::string_view, std::vector<const Spelling*>> by_unit;
  for (const Spelling& spelling : spellings.distinct) {
    const std::string_view text = spelling.text;
    const std::size_t end = text.find_first_not_of("0123456789.,+- ");
    if (end != std::string_view::npos && is_number(trimmed(text.substr(0, end))))
      by_unit[text.substr(end)].push_back(&spelling);
  }
  for (const auto& [unit, members] : by_unit) {
    if (members.size() > 10 && 10 * members.size() >= 8 * spellings.distinct.size()) return members.front();
  }
  return nullptr;
}

/// Whether `end`, the least or the greatest of some values, is written as 99, -999 or 999.9 are, and lies far from all
/// the others.
bool may_mark_gaps(double end, std::span<const double> values) {
  constexpr double kLeastRangesAway = 2;
  const std::string text = fmt::format("{}", std::fabs(end));
  if (!text.starts_with("99") || text.find_first_not_of("9.") != std::string::npos) return false;
  std::vector<double> others;
  std::ranges::remove_copy(values, std::back_inserter(others), end);
  const ColumnMoments rest = moments_of(others);
  return rest.varies &&
         std::max(end - rest.maximum, rest.minimum - end) > kLeastRangesAway * (rest.maximum - rest.minimum);
}

class EncodingLearner {
 public:
  EncodingLearner(const Table& table, const FitOptions& options, std::vector<std::string>& warnings)
      : table_(table),
        options_(options),
        warnings_(warnings),
        categorical_(flags(options.categorical)),
        chosen_(flags(options.inputs)) {}

  Encoding learn() && {
    encoding_.missing_codes = table_.data().missing_codes;
    assign_roles();
    find_rows();
    for (const int column : target_columns_) learn_target(column);
    if (options_.sigma) learn_sigma(table_.column(*options_.sigma));
    if (options_.group) learn_groups(table_.column(*options_.group));
    if (!encoding_.classifies()) learn_kinds();
    learn_inputs();
    return std::move(encoding_);
  }

 private:
  [[nodiscard]] const Column& data(int column) const { return table_.data().columns[column]; }
  [[nodiscard]] int row_count() const { return static_cast<int>(rows_.size()); }

  [[nodiscard]] std::vector<bool> flags(const std::vector<std::string>& names) const {
    std::vector<bool> named(table_.columns());
    for (const std::string& name : names) named[table_.column(name)] = true;
    return named;
  }

  [[noreturn]] void refuse(int column, const Phrase& cause, Pattern<0> remedy) const {
    throw InputError(table_.source(), phrase("column {} {}", in_quotes(table_.name(column)), cause), phrase(remedy));
  }

  void leave_out(int column, std::string reason) {
    SourceColumn& source = encoding_.columns[column];
    source.role = ColumnRole::left_out;
    source.reason = std::move(reason);
    source.levels.clear();
  }

  [[nodiscard]] std::vector<double> values(int column, ColumnKind kind, std::vector<Side>* sides = nullptr) const {
    return column_values(table_, column, rows_, kind, DateOrder::unknown, Reading::to_learn, sides);
  }

  void warn_of_codes(int column, const std::vector<double>& numbers, const ColumnMoments& moments) {
    for (const double end : {moments.minimum, moments.maximum}) {
      if (!may_mark_gaps(end, numbers)) continue;
      warnings_.push_back(fmt::format(
          "{}: {} lies far from the other values, in {}. If it means that there is no value, empty such cells or name "
          "it with --missing.",
          cell_place(table_, rows_[std::ranges::find(numbers, end) - numbers.begin()], column), end,
          counted(std::ranges::count(numbers, end), "row")));
    }
  }

  void assign_roles() {
    if (options_.target.empty())
      throw InputError(phrase("No target is given."), phrase("Name the column to predict with {target}."));
    for (int column = 0; column < table_.columns(); ++column) {
      if (data(column).verbatim) categorical_[column] = true;
      encoding_.columns.push_back(
          {.name = table_.name(column),
           .kind = categorical_[column] ? ColumnKind::category : data(column).kind,
           .date_order = data(column).kind == ColumnKind::date ? data(column).date_order : DateOrder::unknown,
           .verbatim = data(column).verbatim});
    }
    const std::vector<bool> ignored = flags(options_.ignore);
    const auto claim = [&](const std::string& name, ColumnRole role, const char* option) {
      const int column = table_.column(name);
      if (encoding_.columns[column].role != ColumnRole::input || ignored[column] || chosen_[column]) {
        refuse(
            column,
            phrase("is named by {} and again by {target}, {inputs}, {ignore} or another option that gives it a role.",
                   Phrase::option(option)),
            "Name it once.");
      }
      encoding_.columns[column].role = role;
      return column;
    };
    for (const std::string& name : options_.target)
      target_columns_.push_back(claim(name, ColumnRole::target, "target"));
    if (options_.sigma) claim(*options_.sigma, ColumnRole::sigma, "sigma");
    if (options_.group) claim(*options_.group, ColumnRole::group, "group");
    if (options_.exposure)
      encoding_.columns[claim(*options_.exposure, ColumnRole::exposure, "exposure")].kind = ColumnKind::number;
    if (options_.weight)
      encoding_.columns[claim(*options_.weight, ColumnRole::weight, "weight")].kind = ColumnKind::number;
    for (int column = 0; column < table_.columns(); ++column) {
      if (encoding_.columns[column].role != ColumnRole::input) continue;
      if (ignored[column]) {
        leave_out(column, "it is named by --ignore");
      } else if (!options_.inputs.empty() && !chosen_[column]) {
        leave_out(column, "it is not named by --inputs");
      }
    }
  }

  /// Whether the options say that the target is a number.
  [[nodiscard]] bool declares_numbers() const {
    return options_.task == Task::regression || options_.target_kind != TargetKind::automatic || options_.exposure;
  }

  /// Whether a column of mostly text is one of measurements, most of them beyond a limit. Bands such as <50 and >=50
  /// are classes.
  [[nodiscard]] bool is_mostly_censored(int column) {
    if (categorical_[column] || data(column).kind != ColumnKind::category || options_.task == Task::classification)
      return false;
    int numbers = 0;
    bool limits = false;
    for (const Spelling& spelling : count_spellings(table_, column, all_rows(table_), kMostSpellings).distinct) {
      if (is_number(spelling.text)) {
        ++numbers;
      } else if (parse_limit(spelling.text, data(column).decimal)) {
        limits = true;
      } else if (!is_missing_value(spelling.text)) {
        return false;
      }
    }
    if (numbers >= (declares_numbers() || target_columns_.size() > 1 ? 1 : 5)) return true;
    if (limits && numbers > 0) {
      warnings_.push_back(
          fmt::format("{} holds limits and so few numbers that it is taken for classes. If they are "
                      "censored measurements, use --task regression.",
                      in_quotes(table_.name(column))));
    }
    return false;
  }

  void find_rows() {
    std::vector<bool> has_target(table_.rows());
    for (const int column : target_columns_) {
      SourceColumn& source = encoding_.columns[column];
      if (is_mostly_censored(column)) source.kind = ColumnKind::number;
      for (int row = 0; row < table_.rows(); ++row) {
        const bool lacks = cell_is_missing(table_, row, column, source.kind);
        source.missing += lacks ? 1 : 0;
        if (!lacks) has_target[row] = true;
      }
    }
    rows_ = all_rows(table_);
    std::erase_if(rows_, [&](int row) { return !has_target[row]; });
    rows_ = rows_that_count(encoding_, table_, std::move(rows_));
    for (const int column : target_columns_) {
      const auto count = std::ranges::count_if(
          rows_, [&](int row) { return !cell_is_missing(table_, row, column, encoding_.columns[column].kind); });
      if (count >= 2) continue;
      throw InputError(phrase("{} has {} with a value for {}{}.", table_.source(), counted(count, "row"),
                              in_quotes(table_.name(column)), options_.weight ? " and a weight above zero" : ""),
                       phrase("A fit needs at least 2."));
    }
  }

  /// Throws if a column that is mostly words is still plainly one of measurements.
  void refuse_disguised_numbers(int column, const Spellings& spellings) const {
    if (categorical_[column] || data(column).kind != ColumnKind::category) return;
    const auto numbers = std::ranges::count_if(spellings.distinct, is_number, &Spelling::text);
    if (numbers >= 5 && 2 * numbers > std::ssize(spellings.distinct)) std::ignore = values(column, ColumnKind::number);
    if (const Spelling* first = first_with_shared_unit(spellings)) {
      throw InputError(cell_place(table_, first->first_row, column),
                       phrase("{} is a number with a unit, as are most of the column's cells.", in_quotes(first->text)),
                       phrase("Move the unit to the column's name, or pass the column to {categorical} or {ignore}."));
    }
  }

  void learn_target(int column) {
    SourceColumn& source = encoding_.columns[column];
    const bool alone = target_columns_.size() == 1;
    if (!alone && (options_.task == Task::classification || source.kind == ColumnKind::category)) {
      refuse(column, phrase("would be classes, which cannot be fitted together with other targets."), "Fit it alone.");
    }
    if (source.kind == ColumnKind::category && options_.task == Task::regression) {
      refuse(column, phrase("holds categories, so {task} regression cannot fit it."), "Drop that option.");
    }
    if (source.kind != ColumnKind::category) {
      std::vector<Side> sides;
      const std::vector<double> targets =
          values(column, source.kind, options_.task == Task::classification ? nullptr : &sides);
      const ColumnMoments moments = moments_of(targets);
      const auto extreme = [&](double value) { return value == moments.minimum || value == moments.maximum; };
      const bool two_valued = moments.varies && std::ranges::all_of(targets, extreme);
      const bool guessing =
          options_.task == Task::automatic && alone && !options_.sigma && !declares_numbers() && sides.empty();
      if (options_.task != Task::classification && !(guessing && two_valued)) {
        if (const int codes = guessing ? count_codes(targets) : 0; codes > 2) {
          warnings_.push_back(
              fmt::format("{}: column {} has only {} different whole numbers, and is fitted as a quantity. If they are "
                          "classes, pass --task classification; if not, --task regression.",
                          table_.source(), in_quotes(source.name), codes));
        }
        warn_of_codes(column, targets, moments);
        encoding_.targets.push_back({.name = source.name,
                                     .centre = moments.mean,
                                     .scale = moments.scale,
                                     .minimum = moments.minimum,
                                     .maximum = moments.maximum});
        return;
      }
    }
    learn_classes(column);
  }

  void learn_classes(int column) {
    SourceColumn& source = encoding_.columns[column];
    const Spellings spellings = count_spellings(table_, column, rows_, kMostSpellings);
    refuse_disguised_numbers(column, spellings);
    std::vector<std::string> classes = learn_levels(table_, column, spellings, warnings_);
    const int count = static_cast<int>(classes.size());
    if (count > kMaxClasses || !spellings.complete) {
      refuse(column, phrase("has more than the limit of {} classes.", kMaxClasses),
             "Merge the rare ones or, if it holds measurements, fit it as a regression.");
    }
    if (count < 2) refuse(column, phrase("has only one class."), "A classifier needs rows of at least two.");
    if (count > 2 && count == row_count() && !categorical_[column] && options_.task != Task::classification) {
      refuse(column, phrase("holds text that differs in every row, so it has no classes to learn."),
             "Choose another {target}.");
    }
    if (options_.sigma) refuse(column, phrase("holds classes, which have no measurement error."), "Drop {sigma}.");
    if (declares_numbers())
      refuse(column, phrase("holds classes, which are neither counted nor measured."),
             "Drop {target_kind} and {exposure}.");
    source.kind = ColumnKind::category;
    source.date_order = DateOrder::unknown;
    encoding_.targets.push_back({.name = source.name, .classes = std::move(classes)});
  }

  void learn_sigma(int column) {
    encoding_.columns[column].kind = ColumnKind::number;
    const std::vector<double> errors =
        column_values(table_, column, rows_, ColumnKind::number, DateOrder::unknown, Reading::as_learnt);
    double squares = 0;
    for (int index = 0; index < row_count(); ++index) {
      if (!(errors[index] > 1 / kMaxMagnitude)) {
        throw InputError(cell_place(table_, rows_[index], column),
                         phrase("{sigma} needs a positive number in every row that has a target, not {}.",
                                in_quotes(table_.text(rows_[index], column))),
                         {});
      }
      squares += errors[index] * errors[index];
    }
    encoding_.sigma = table_.name(column);
    encoding_.sigma_rms = std::sqrt(squares / row_count());
  }

  void learn_groups(int column) {
    SourceColumn& source = encoding_.columns[column];
    const Spellings spellings = count_spellings(table_, column, rows_, kMaxGroups);
    if (!spellings.complete)
      refuse(column, phrase("has more than the limit of {} groups.", kMaxGroups), "Take fewer rows.");
    source.levels = learn_levels(table_, column, spellings, warnings_);
    source.missing = spellings.missing;
    source.kind = ColumnKind::category;
    source.date_order = DateOrder::unknown;
    if (source.levels.size() < 2) refuse(column, phrase("has fewer than two groups."), "Drop {group}.");
  }

  /// Gives the numeric targets the kind that is declared or that an exposure implies. A fit chooses any other.
  void learn_kinds() {
    const Observations observed = observe(encoding_, table_, rows_);
    const bool exposed = options_.exposure.has_value();
    std::vector<int> places(rows_.size());
    std::iota(places.begin(), places.end(), 0);
    for (int k = 0; k < encoding_.targets.size(); ++k) {
      const auto first_impossible = [&](TargetKind kind) {
        int place = 0;
        while (place < row_count() && is_possible(kind, observed.at(place, k), exposed)) ++place;
        return place;
      };
      TargetKind kind = options_.target_kind;
      if (kind == TargetKind::automatic) {
        const auto allows = [&](TargetKind own) { return first_impossible(own) == row_count(); };
        const bool whole =
            std::ranges::all_of(observed.exposure, [](double value) { return value == std::floor(value); });
        kind = !exposed                                  ? TargetKind::real
               : allows(TargetKind::count)               ? TargetKind::count
               : whole && allows(TargetKind::proportion) ? TargetKind::proportion
                                                         : TargetKind::positive;
      }
      const int column = target_columns_[k];
      if (const int place = first_impossible(kind); place < row_count()) {
        const char* rule = kind == TargetKind::count      ? "a count, which is a whole number of 0 or more"
                           : kind == TargetKind::positive ? "a positive target, which is 0 or more"
                           : exposed ? "a proportion, which is a whole number of successes over the row's trials"
                                     : "a proportion, which lies from 0 to 1";
        throw InputError(cell_place(table_, rows_[place], column),
                         phrase("{} is impossible for {}.", in_quotes(table_.text(rows_[place], column)), rule),
                         phrase("Correct the cell, or choose another {target_kind}."));
      }
      if (observed.censors(k)) {
        const auto exact = [&](int place) {
          return observed.sides[k][place] == Side::exact && !observed.at(place, k).missing();
        };
        if (std::ranges::count_if(places, exact) < 2) {
          refuse(column, phrase("has fewer than two values that are not censored."),
                 "Fit it as classes, with {categorical}.");
        }
      }
      const auto inexact = [&](int place) {
        const Observation own = observed.at(place, k);
        return std::fabs(std::remainder(own.value * own.exposure, 1)) > 0.1;
      };
      if (kind == TargetKind::proportion && options_.target_kind == TargetKind::automatic &&
          std::ranges::any_of(places, inexact)) {
        warnings_.push_back(
            fmt::format("{} is taken for a rounded share of successes in trials. If it is an amount that "
                        "grows with the exposure, use --target-kind positive.",
                        in_quotes(table_.name(column))));
      }
      encoding_.targets[k].kind = kind;
    }
    if (!exposed) return;
    std::vector<double> exposures = observe_conditions(encoding_, table_, rows_).exposure;
    std::ranges::nth_element(exposures, exposures.begin() + row_count() / 2);
    encoding_.typical_exposure = exposures[row_count() / 2];
  }

  void learn_inputs() {
    std::vector<int> counters;
    for (int column = 0; column < table_.columns(); ++column) {
      if (encoding_.columns[column].role != ColumnRole::input) continue;
      if (data(column).counter && !chosen_[column] && !categorical_[column]) {
        counters.push_back(column);
      } else {
        learn_input(column);
      }
    }
    for (const int column : counters) {
      if (encoding_.features.empty()) {
        learn_input(column);
      } else {
        leave_out(column, "it only numbers the rows (name it in --inputs to use it)");
      }
    }
  }

  void learn_input(int column) {
    SourceColumn& source = encoding_.columns[column];
    const std::size_t before = encoding_.features.size();
    if (source.kind == ColumnKind::category) {
      learn_category(column);
    } else {
      learn_number(column);
    }
    if (source.role == ColumnRole::left_out) return;
    if (source.missing > 0 && source.missing < row_count()) {
      encoding_.features.push_back(
          indicator_feature(column, FeatureKind::missing, 0, source.missing, row_count(), row_count()));
    }
    if (encoding_.features.size() == before) {
      return leave_out(column, source.missing > 0 ? "it has no values" : "it is constant");
    }
    std::ignore = table_.find(source.name);  // Prediction finds it by name, so a second of that name is an error.
    const auto features = std::ssize(encoding_.features);
    if (features > kMaxFeatures || features * row_count() > kMaxEncodedCells) {
      refuse(column,
             phrase("brings the encoded inputs to {} columns of {} rows, past the limit of {} columns or {} cells.",
                    features, row_count(), kMaxFeatures, kMaxEncodedCells),
             "Leave out categories of many levels with {ignore}, or take fewer rows.");
    }
  }

  void learn_number(int column) {
    const std::vector<double> numbers = values(column, encoding_.columns[column].kind);
    const ColumnMoments moments = moments_of(numbers);
    encoding_.columns[column].missing = row_count() - moments.count;
    if (!moments.varies) return;
    warn_of_codes(column, numbers, moments);
    encoding_.features.push_back({.column = column,
                                  .imputed = moments.mean,
                                  .centre = moments.mean,
                                  .scale = moments.scale,
                                  .minimum = moments.minimum,
                                  .maximum = moments.maximum});
  }

  void learn_category(int column) {
    SourceColumn& source = encoding_.columns[column];
    const Spellings spellings = count_spellings(table_, column, rows_, kMostSpellings);
    refuse_disguised_numbers(column, spellings);
    std::vector<std::string> remarks;
    source.levels = learn_levels(table_, column, spellings, remarks);
    source.missing = spellings.missing;
    const int levels = static_cast<int>(source.levels.size());
    const int present = row_count() - source.missing;
    if (levels > kMaxLevels || !spellings.complete) {
      if (categorical_[column]) {
        refuse(column, phrase("has more than the limit of {} levels.", kMaxLevels),
               "Merge the rare ones, or pass it to {ignore}.");
      }
      return leave_out(column, fmt::format("it is free text, with more than {} different values", kMaxLevels));
    }
    if (!categorical_[column] && is_free_text(levels, present, row_count())) {
      return leave_out(column, fmt::format("it is free text, with {} in {} (name it in --categorical to use it)",
                                           counted(levels, "different value"), counted(present, "row")));
    }
    warnings_.insert(warnings_.end(), remarks.begin(), remarks.end());
    const std::vector<int> codes = match_levels(table_, column, rows_, source.levels);
    std::vector<int> hits(levels);
    for (const int code : codes) {
      if (code >= 0) ++hits[code];
    }
    for (int level = levels > 2 ? 0 : 1; level < levels; ++level) {
      encoding_.features.push_back(
          indicator_feature(column, FeatureKind::level, level, hits[level], present, row_count()));
    }
  }

  const Table& table_;
  const FitOptions& options_;
  std::vector<std::string>& warnings_;
  std::vector<bool> categorical_;
  std::vector<bool> chosen_;  ///< By --inputs.
  std::vector<int> target_columns_;
  std::vector<int> rows_;  ///< Those with a target.
  Encoding encoding_;
};

}  // namespace

Encoding learn_encoding(const Table& table, const FitOptions& options, std::vector<std::string>* warnings) {
  std::vector<std::string> found = table.notes();
  Encoding encoding = EncodingLearner(table, options, found).learn();
  if (warnings != nullptr) warnings->insert(warnings->end(), found.begin(), found.end());
  return encoding;
}

}  // namespace evinet
