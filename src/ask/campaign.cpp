#include "ask/campaign.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "ask/picks.hpp"
#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "model/prediction_csv.hpp"
#include "table/column_values.hpp"
#include "table/levels.hpp"
#include "table/limits.hpp"
#include "table/moments.hpp"
#include "table/table_data.hpp"
#include "table/typing.hpp"

namespace evinet {
namespace {

// Tuned on campaigns.
/// A model needs two more results than there are inputs to vary, or this many.
constexpr int kMostFirstRuns = 10;
/// An option that is so many times the table's values may be in other units.
constexpr double kOtherUnits = 10;

// Not tuned: a bound on time or memory.
constexpr int kMaxGoals = 6;
constexpr int kMaxRequirements = 200;

Outcome outcome_of(const std::string& text) {
  using Goal = Outcome::Goal;
  const std::string word = folded(text);
  const auto is = [&](const std::string& stem) {
    return word == stem || word == stem + "imise" || word == stem + "imize" || word == stem + "imum";
  };
  if (is("min") || is("max")) return {is("min") ? Goal::least : Goal::most};
  if (word == "explore") return {Goal::explore};
  const std::optional<double> value = parse_number(trimmed(text), Decimal::point);
  if (value && std::fabs(*value) < kMaxMagnitude) return {Goal::value, *value};
  throw InputError(phrase("{goal} is {}, but must be min, max, explore or a number to hit.", in_quotes(text)));
}

/// A dimension's values in some rows of a table. A level that it lacks is added to those that it knows.
std::vector<double> values_in(const Table& table, int column, std::span<const int> rows, Dimension& dimension,
                              bool category) {
  if (!category) return column_values(table, column, rows, ColumnKind::number, DateOrder::unknown, Reading::to_learn);
  std::vector<int> unknown;
  for (int place = 0; const int code : match_levels(table, column, rows, dimension.levels)) {
    if (code == kUnknownLevel) unknown.push_back(rows[place]);
    ++place;
  }
  const Spellings spellings = count_spellings(table, column, unknown, 4 * kMaxLevels);
  std::vector<std::string> unheard;
  std::ranges::move(learn_levels(table, column, spellings, unheard), std::back_inserter(dimension.levels));
  if (!spellings.complete || dimension.levels.size() > kMaxLevels) {
    throw InputError(table.source(),
                     phrase("column {} has more than the limit of {} levels.", in_quotes(dimension.name), kMaxLevels),
                     phrase("Pass it to {ignore}."));
  }
  std::vector<double> values;
  values.reserve(rows.size());
  for (const int code : match_levels(table, column, rows, dimension.levels))
    values.push_back(code < 0 ? kMissing : code);
  return values;
}

bool has_values(const Table& table, int column) {
  const ColumnKind kind = table.data().columns[column].kind;
  return std::ranges::any_of(all_rows(table), [&](int row) { return !cell_is_missing(table, row, column, kind); });
}

Points points_from(std::span<const std::vector<double>> columns, std::span<const int> rows) {
  Points points(columns.size(), rows.size());
  for (int axis = 0; axis < points.rows(); ++axis) {
    for (int place = 0; place < points.cols(); ++place) points(axis, place) = columns[axis][rows[place]];
  }
  return points;
}

class CampaignReader {
 public:
  CampaignReader(const Table& table, const FitOptions& fit, const SuggestOptions& options)
      : table_(table), options_(options), rows_(all_rows(table)), campaign_{fit} {}

  Campaign read() && {
    read_goals();
    read_ranges();
    read_requirements();
    name_predictions();
    for (int column = 0; column < table_.columns(); ++column) {
      if (!not_inputs_.contains(column)) read_input(column);
    }
    make_space();
    read_runs();
    if (options_.candidates) read_candidates(*options_.candidates);
    return std::move(campaign_);
  }

 private:
  struct Given {
    Range range;
    std::string option;
  };

  [[nodiscard]] std::set<int> columns_named(std::span<const std::string> names) const {
    std::set<int> columns;
    for (const std::string& name : names) columns.insert(table_.column(name));
    return columns;
  }
  [[nodiscard]] std::string quoted(int column) const { return in_quotes(table_.name(column)); }
  [[nodiscard]] std::optional<int> among_candidates(int column) const {
    return options_.candidates ? options_.candidates->find(table_.name(column)) : std::nullopt;
  }

  void read_goals() {
    FitOptions& fit = campaign_.fit;
    if (fit.target.empty())
      throw InputError(phrase("No target is given."), phrase("Name the measured column with {target}."));
    if (fit.target.size() > kMaxGoals)
      throw InputError(phrase("{target} names more than the limit of {} goals.", kMaxGoals));
    if (options_.goal.size() != 1 && options_.goal.size() != fit.target.size()) {
      throw InputError(
          phrase("{goal} has {}, but {target} has {}.", counted(std::ssize(options_.goal), "value"), fit.target.size()),
          phrase("Give one goal for each target, or one for all."));
    }
    if (fit.task == Task::classification)
      throw InputError(phrase("A goal needs a number, so {task} cannot be classification."),
                       phrase("Code the outcome as 0 and 1."));
    fit.task = Task::regression;
    for (int k = 0; const std::string& name : fit.target) {
      if (!outcomes_.emplace(table_.column(name), k).second)
        throw InputError(phrase("{target} names {} twice.", in_quotes(name)));
      campaign_.outcomes.push_back(outcome_of(options_.goal[k++ % options_.goal.size()]));
    }
    const auto exploring = std::ranges::count(campaign_.outcomes, Outcome::Goal::explore, &Outcome::goal);
    if (exploring > 0 && exploring < campaign_.outcomes.size())
      throw InputError(phrase("{goal} explore cannot be traded against another goal."),
                       phrase("Ask for each on its own."));

    for (const auto& [column, k] : outcomes_) not_inputs_.emplace(column, "target");
    for (const int column : columns_named(fit.ignore)) not_inputs_.emplace(column, "ignore");
    for (const auto& [name, option] : {std::pair(fit.sigma, "sigma"), {fit.group, "group"}, {fit.weight, "weight"}}) {
      if (name) not_inputs_.emplace(table_.column(*name), option);
    }
    if (fit.exposure) exposure_ = table_.column(*fit.exposure);
    chosen_ = columns_named(fit.inputs);
    categorical_ = columns_named(fit.categorical);
    limits_inputs_ = !fit.inputs.empty();
    fit.inputs.clear();
    fit.ignore.clear();
  }

  void choose(int column, const std::string& option) {
    if (const auto found = not_inputs_.find(column); found != not_inputs_.end()) {
      throw InputError(phrase("{} takes {} for an input, but {} names it too.", Phrase::option(option), quoted(column),
                              Phrase::option(found->second)),
                       found->second == "target" ? phrase("To bound a result, use {require} on it alone.")
                                                 : phrase("Name it once."));
    }
    chosen_.insert(column);
  }

  void read_ranges() {
    const auto add = [&](const Range& range, const std::string& option) {
      const int column = table_.column(range.column);
      choose(column, option);
      if (!given_.emplace(column, Given{range, option}).second)
        throw InputError(phrase("{} has more than one {range} or {fix}.", quoted(column)), phrase("Give it one."));
    };
    for (const int column : std::set(chosen_)) choose(column, "inputs");
    for (const Range& range : options_.range) add(range, "range");
    for (const auto& [column, value] : options_.fix) add({.column = column, .values = {value}}, "fix");
  }

  /// A column that is bounded on its own is measured, unless something else shows that it is set.
  void read_requirements() {
    if (options_.require.size() > kMaxRequirements)
      throw InputError(phrase("{require} is given more than the limit of {} times.", kMaxRequirements));
    for (const std::string& text : options_.require)
      std::ranges::move(parse_requirements(text, table_), std::back_inserter(requirements_));
    for (const Requirement& own : requirements_) {
      for (const auto& [column, factor] : own.factors) {
        if (own.factors.size() > 1 || column == exposure_) choose(column, "require");
      }
    }
    std::erase_if(requirements_, [&](const Requirement& own) {
      const auto [column, factor] = *own.factors.begin();
      const std::optional<int> offered = limits_inputs_ ? std::nullopt : among_candidates(column);
      const bool set = chosen_.contains(column) ||
                       (offered && !not_inputs_.contains(column) && has_values(*options_.candidates, *offered));
      if (set) {
        chosen_.insert(column);
      } else {
        bound_outcome(column, own.limit / factor, factor > 0, own.sign);
      }
      return !set;
    });
  }

  void bound_outcome(int column, double limit, bool above, Requirement::Sign sign) {
    if (!outcomes_.contains(column)) {
      if (const auto [named, is_new] = not_inputs_.emplace(column, "require"); is_new) {
        if (!limits_inputs_) guessed_.push_back(column);
      } else if (named->second != "ignore") {
        throw InputError(
            phrase("{require} bounds {}, but {} names it too.", quoted(column), Phrase::option(named->second)),
            phrase("Name it once."));
      }
      outcomes_[column] = static_cast<int>(campaign_.outcomes.size());
      campaign_.outcomes.emplace_back();
      campaign_.fit.target.push_back(table_.name(column));
    }
    Outcome& outcome = campaign_.outcomes[outcomes_[column]];
    if (above) outcome.high = std::min(outcome.high, limit);
    if (!above) outcome.low = std::max(outcome.low, limit);
    if (sign == Requirement::Sign::equal || !(outcome.low < outcome.high)) {
      throw InputError(phrase("{require} leaves no room for the measured column {}.", quoted(column)),
                       phrase("Give it a lower bound below its upper one. If it is an input, give it a {range}."));
    }
  }

  /// A plan that was pasted into the table brings these along.
  void name_predictions() {
    Prediction prediction;
    for (const auto& [column, k] : outcomes_) prediction.targets.push_back({table_.name(column)});
    for (const OutputColumn& own : output_columns(prediction)) campaign_.predicted.insert(folded(own.name));
  }

  void warn_of_units(int column, const std::string& option, double value, const ColumnMoments& seen) {
    const double largest = std::max(-seen.minimum, seen.maximum);
    if (seen.count == 0 || largest == 0 || std::isinf(value) || std::fabs(value) < kOtherUnits * largest) return;
    campaign_.warnings.push_back(
        phrase("{} gives {} for {}, whose values so far go from {} to {}. Check the units; a cell of 5% is 0.05.",
               Phrase::option(option), value, quoted(column), seen.minimum, seen.maximum));
  }

  /// Warns of what can be read, but may be a slip.
  [[nodiscard]] Dimension as_given(int column, const Dimension& before, bool category, const ColumnMoments& seen) {
    const auto& [range, option] = given_.at(column);
    const Decimal decimal = table_.data().columns[column].decimal;
    Dimension own = narrowed(before, category, range, option, decimal);
    if (!category) warn_of_units(column, option, -own.low > own.high ? own.low : own.high, seen);
    if (!category && decimal == Decimal::comma && range.values.size() == 2) {
      campaign_.warnings.push_back(
          phrase("{range} for {} is read as the two values {} and {}. Write it with decimal points.", quoted(column),
                 own.low, own.high));
    }
    if (seen.count > 0 && own.levels.size() > before.levels.size()) {
      const std::vector<std::string> added(own.levels.begin() + std::ssize(before.levels), own.levels.end());
      campaign_.warnings.push_back(phrase("{} gives {} for {}, which no row has had.{}", Phrase::option(option),
                                          quoted_list(added), quoted(column), suggestion(added[0], before.levels)));
    }
    return own;
  }

  /// A finished run has a value for each of its settings, but seldom a remark.
  [[nodiscard]] bool holds_remarks(int column) const {
    std::vector<int> finished = rows_;
    std::erase_if(finished,
                  [&](int row) { return cell_is_missing(table_, row, outcomes_.begin()->first, ColumnKind::number); });
    const auto empty = [&](int row) { return cell_is_missing(table_, row, column, ColumnKind::category); };
    return !among_candidates(column) && 2 * std::ranges::count_if(finished, empty) > std::ssize(finished);
  }

  /// Why a column that no option names is no input, if it is none.
  [[nodiscard]] std::string why_left_out(int column, bool category) const {
    if (is_named_as_counter(table_.name(column)) && !categorical_.contains(column)) return "seems to number the runs";
    const Spellings spellings = count_spellings(table_, column, rows_, 4 * kMaxLevels);
    const int present = table_.rows() - spellings.missing;
    if (present == 0 && table_.rows() > 0 && !among_candidates(column)) return "has no values";
    if (!category || table_.data().columns[column].verbatim || categorical_.contains(column)) return "";
    if (!spellings.complete || is_free_text(static_cast<int>(spellings.distinct.size()), present, table_.rows()))
      return "is free text";
    return holds_remarks(column) ? "is empty in most runs, as remarks are" : "";
  }

  [[nodiscard]] bool is_category(int column) const {
    const Column& own = table_.data().columns[column];
    if (own.verbatim || categorical_.contains(column)) return true;
    if (has_values(table_, column)) return own.kind == ColumnKind::category;
    if (const std::optional<int> offered = among_candidates(column))
      return options_.candidates->data().columns[*offered].kind == ColumnKind::category;
    if (!given_.contains(column)) return false;
    // A span with a slip in it, such as 0:1O or 20-80, is no level.
    const auto& [range, option] = given_.at(column);
    const bool lone = option == "range" && range.values.size() == 1;
    return std::ranges::any_of(range.values, [&](const std::string& text) {
      return !is_number(trimmed(text)) && text.find(':') == std::string::npos &&
             !(lone && trimmed(text).find_first_of("-.0123456789") == 0);
    });
  }

  void read_input(int column) {
    const bool category = is_category(column);
    const std::optional<int> offered = among_candidates(column);
    const bool predicted = campaign_.predicted.contains(folded(table_.name(column)));
    if (!chosen_.contains(column) && column != exposure_) {
      if (limits_inputs_ || predicted || table_.data().columns[column].counter ||
          (offered && options_.candidates->data().columns[*offered].counter))
        return;
      if (!category && table_.data().columns[column].kind != ColumnKind::number) {
        return campaign_.warnings.push_back(
            phrase("{} holds dates or times, so it is not taken for an input. If it is one, write it as a number; if "
                   "not, pass it to {ignore}.",
                   quoted(column)));
      }
      if (const std::string why = why_left_out(column, category); !why.empty()) {
        return campaign_.warnings.push_back(phrase(
            "{} {}, so it is not taken for an input. If it is one, give it a {range}; if not, pass it to {ignore}.",
            quoted(column), why));
      }
    }
    if (predicted)
      throw InputError(phrase("The input {} has the name of a column of the answer.", quoted(column)),
                       phrase("Rename it."));
    Dimension dimension{table_.name(column)};
    run_values_.push_back(values_in(table_, column, rows_, dimension, category));
    ColumnMoments seen = moments_of(run_values_.back());
    if (offered) {
      offered_values_.push_back(
          values_in(*options_.candidates, *offered, all_rows(*options_.candidates), dimension, category));
      // The range only filters them, and a finished run beyond them all is still one to beat.
      const ColumnMoments runs = std::exchange(seen, moments_of(offered_values_.back()));
      if (runs.count > 0) seen.minimum = std::min(seen.minimum, runs.minimum);
      if (runs.count > 0) seen.maximum = std::max(seen.maximum, runs.maximum);
    }
    if (column == exposure_ && !offered) seen.minimum = seen.maximum = std::max(std::round(seen.mean), seen.minimum);
    dimension = category ? Dimension::of_levels(dimension.name, dimension.levels)
                         : Dimension{dimension.name, seen.minimum, seen.maximum};
    if (given_.contains(column)) {
      dimension = as_given(column, dimension, category, seen);
    } else if (seen.count == 0) {
      throw InputError(phrase("{} has no value of {} to take a range from.",
                              offered ? options_.candidates->source() : table_.source(), quoted(column)),
                       phrase("Give it a {range} or a {fix}. If it is no input, pass it to {ignore}."));
    } else if (!offered) {
      has_open_range_ = true;
    }
    if (options_.candidates && !offered) {
      if (dimension.varies())
        throw InputError(phrase("{} has no column {}.", options_.candidates->source(), quoted(column)),
                         phrase("Add it, or give it a {fix}. If it is no input, pass it to {ignore}."));
      offered_values_.emplace_back(options_.candidates->rows(), dimension.low);
    }
    if (column != exposure_) campaign_.fit.inputs.push_back(dimension.name);
    if (category && !categorical_.contains(column)) campaign_.fit.categorical.push_back(dimension.name);
    axes_[column] = static_cast<int>(dimensions_.size());
    dimensions_.push_back(std::move(dimension));
  }

  void make_space() {
    if (campaign_.fit.inputs.empty())
      throw InputError(phrase("{} has no input to choose.", table_.source()), phrase("Add a column for each setting."));
    if (dimensions_.size() > kMaxAskedInputs)
      throw InputError(phrase("There are more than the limit of {} inputs.", kMaxAskedInputs),
                       phrase("Choose fewer with {inputs}."));
    for (Requirement& requirement : requirements_) {
      std::map<int, double> by_axis;
      for (const auto& [column, factor] : requirement.factors) {
        if (dimensions_[axes_.at(column)].is_category())
          throw InputError(phrase("{require} names {}, which holds categories.", quoted(column)),
                           phrase("List the levels to use in a {range}."));
        by_axis[axes_.at(column)] = factor;
      }
      requirement.factors = std::move(by_axis);
    }
    campaign_.space = Space(dimensions_, requirements_);
    for (const int column : has_open_range_ ? guessed_ : std::vector<int>()) {
      campaign_.warnings.push_back(
          phrase("{} is taken for a measured result. If it is an input, give it a {range}.", quoted(column)));
    }
  }

  void read_runs() {
    const auto varying = std::ranges::count_if(dimensions_, &Dimension::varies);
    std::vector<bool> has_result(rows_.size());
    bool enough = true;
    bool varies = false;
    for (const auto& [column, k] : outcomes_) {
      std::vector<Side> sides;
      const std::vector<double> values =
          column_values(table_, column, rows_, ColumnKind::number, DateOrder::unknown, Reading::as_learnt, &sides);
      const ColumnMoments moments = moments_of(values);
      for (const double bound : {campaign_.outcomes[k].low, campaign_.outcomes[k].high})
        warn_of_units(column, "require", bound, moments);
      const bool has_goal = campaign_.outcomes[k].goal != Outcome::Goal::none;
      enough = enough && moments.count >= (has_goal ? std::clamp<int>(varying + 2, 3, kMostFirstRuns) : 2);
      varies = varies || (has_goal && moments.varies);
      for (const int row : rows_) has_result[row] = has_result[row] || (has_goal && !std::isnan(values[row]));
    }
    std::vector<int> done, under_way;
    for (const int row : rows_) {
      const bool blank = std::ranges::all_of(run_values_, [&](const auto& values) { return std::isnan(values[row]); });
      if (!blank) (has_result[row] ? done : under_way).push_back(row);
    }
    campaign_.done = points_from(run_values_, done);
    campaign_.under_way = points_from(run_values_, under_way);
    campaign_.can_be_fitted = enough && varies;
    if (!campaign_.can_be_fitted && !done.empty()) {
      campaign_.warnings.push_back(phrase("The results so far are {}, so these runs only fill the space.",
                                          enough ? "all the same" : "too few to fit"));
    }
  }

  void read_candidates(const Table& candidates) {
    std::vector<int>& rows = campaign_.candidate_rows = all_rows(candidates);
    const Points all = points_from(offered_values_, rows);
    std::erase_if(rows, [&](int row) { return all.col(row).hasNaN(); });
    if (rows.size() < all.cols()) {
      campaign_.warnings.push_back(phrase("{} lacks an input in {}, which cannot be suggested.", candidates.source(),
                                          counted(all.cols() - std::ssize(rows), "row")));
    }
    std::erase_if(rows, [&](int row) { return !campaign_.space.holds(all.col(row)); });
    if (rows.empty())
      throw InputError(
          phrase("{} has no row within the {range}, {fix} and {require} that are given.", candidates.source()),
          phrase("Loosen them, or add rows."));
    campaign_.candidates = all(Eigen::all, rows);
    for (const std::string& note : candidates.notes()) campaign_.warnings.emplace_back(note);
  }

  const Table& table_;
  const SuggestOptions& options_;
  std::vector<int> rows_;
  Campaign campaign_;

  // By the table's columns.
  std::map<int, int> outcomes_, axes_;
  std::map<int, std::string> not_inputs_;  ///< With the option that says so.
  std::map<int, Given> given_;
  std::set<int> chosen_;  ///< Those that an option names as inputs.
  std::set<int> categorical_;
  std::vector<int> guessed_;  ///< Those that only a bound makes outcomes.
  std::optional<int> exposure_;

  bool limits_inputs_ = false;
  bool has_open_range_ = false;
  std::vector<Requirement> requirements_;
  std::vector<Dimension> dimensions_;
  std::vector<std::vector<double>> run_values_, offered_values_;  ///< For each dimension.
};

}  // namespace

Campaign read_campaign(const Table& table, const FitOptions& fit, const SuggestOptions& options) {
  return CampaignReader(table, fit, options).read();
}

}  // namespace evinet
