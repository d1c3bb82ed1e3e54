#include <fmt/format.h>

#include "base/phrase.hpp"
#include "evinet/error.hpp"
#include "export/equation_writer.hpp"
#include "export/formats.hpp"
#include "export/lowering.hpp"
#include "export/xlsx.hpp"

namespace evinet {
namespace {

using xlsx::Cell;

/// No function repeats its arguments more than four times, so no cell reaches the limit.
constexpr Notation kExcel = {.power = "{}E{}{}",
                             .times = "*",
                             .minus = "-",
                             .wrap = " ",
                             .function = &steps::Function::excel,
                             .longest = xlsx::kLongestFormula / 6};

std::vector<Cell> cells_of(Cell::Kind kind, const std::vector<std::string>& contents) {
  std::vector<Cell> cells;
  cells.reserve(contents.size());
  for (const std::string& content : contents) cells.push_back({kind, content});
  return cells;
}

/// One row of a sheet predicts one row of a table. Its columns are the inputs, the results, and the working. The
/// formulas hold no text of the user's: they refer to it on the sheet of lists.
class WorkbookWriter {
 public:
  explicit WorkbookWriter(const FlatModel& model)
      : model_(model),
        writer_(
            kExcel, [this](std::string_view name) { return working_cell(name); }, [](int) { return true; }) {}

  std::string write() {
    const LoweredModel lowered = lower(model_);
    add_inputs();
    const std::size_t first_result = columns_.size();
    add_results(lowered);
    const std::size_t first_working = columns_.size();
    const std::vector<std::string> results = result_formulas(lowered, first_result);

    // An empty cell counts as 0, so a row whose working is not filled down would give wrong numbers.
    const std::string gate = fmt::format("IF(COUNT({}:{})={},", place(first_working), place(columns_.size() - 1),
                                         columns_.size() - first_working);
    for (std::size_t at = first_result; const std::string& result : results)
      columns_[at++].cells = {{Cell::Kind::formula, gate + result + ",NA())"}};
    for (std::size_t at = first_working; Equation & line : writer_.lines)
      columns_[at++].cells = {{Cell::Kind::formula, std::move(line.right)}};
    std::vector<xlsx::Sheet> sheets = {{"Predict", std::move(columns_)}, notes(first_result)};
    if (!lists_.empty()) sheets.push_back({"Lists", std::move(lists_)});
    return xlsx::workbook(sheets);
  }

  Forms operator()(const steps::Step& step, const std::vector<Forms>& arguments) {
    if (step.kind != steps::Kind::lookup) return writer_(step, arguments);
    Forms forms;
    for (int k = 0; k < step.size; ++k) {
      std::vector<std::string> terms;
      for (std::size_t at = k; at < step.numbers.size(); at += step.size)
        terms.push_back(float_literal(step.numbers[at]));
      const std::string range = list("A term for a new group, then for each one", cells_of(Cell::Kind::number, terms));
      forms.push_back(writer_.define("group", fmt::format("INDEX({},{} + 1)", range, writer_.text(arguments[0][0]))));
    }
    return forms;
  }

 private:
  static std::string place(std::size_t column) { return xlsx::column_letters(static_cast<int>(column)) + '2'; }

  /// Returns its letters.
  static std::string add_column(std::vector<xlsx::Column>& columns, xlsx::Column column) {
    if (columns.size() == xlsx::kMostColumns) {
      throw InputError(phrase("This model needs more than the {} columns of a sheet.", xlsx::kMostColumns),
                       phrase("Try {plain}, or export to c, python or onnx."));
    }
    columns.push_back(std::move(column));
    return xlsx::column_letters(static_cast<int>(columns.size()) - 1);
  }

  std::string working_cell(std::string_view name) {
    return add_column(columns_, {fmt::format("{} {}", name, ++counts_[name]), xlsx::Style::working}) + '2';
  }

  /// Adds a list, and returns its range.
  std::string list(const std::string& heading, const std::vector<Cell>& cells) {
    return fmt::format("Lists!${0}$2:${0}${1}", add_column(lists_, {.heading = heading, .cells = cells}),
                       cells.size() + 1);
  }

  std::string number(double value) { return '(' + writer_.text({.constant = value}) + ')'; }

  /// Adds a cell of working, and returns its place.
  std::string cell(std::string_view name, std::string_view pattern, const auto&... arguments) {
    return writer_.text(writer_.define(name, filled(pattern, arguments...)));
  }

  void flag_if(const std::string& condition) { outside_.add(1, LinearForm::of("IF(" + condition + ",1,0)")); }

  void add_inputs() {
    constexpr std::array kStyles = {xlsx::Style::number, xlsx::Style::date, xlsx::Style::time, xlsx::Style::text};
    for (const FlatInput& input : model_.inputs) {
      const SourceColumn& column = *input.column;
      const std::string levels =
          column.levels.empty() ? "" : list(column.name, cells_of(Cell::Kind::text, column.levels));
      add_column(columns_,
                 {.heading = column.name, .style = kStyles.at(static_cast<int>(column.kind)), .choices = levels});
    }
  }

  /// They are named and ordered as in `result_formulas`.
  void add_results(const LoweredModel& lowered) {
    for (const Target& target : model_.encoding->targets) {
      add_column(columns_, {target.name + (target.classes.empty() ? "_mean" : "_class")});
      if (lowered.results.size() > 1) add_column(columns_, {target.name + "_sd"});
      for (const std::string& label : target.classes) add_column(columns_, {target.name + "_p_" + label});
    }
    add_column(columns_, {"extrapolating"});
  }

  std::vector<std::string> result_formulas(const LoweredModel& lowered, std::size_t first_result) {
    steps::Known<Forms> known = row(lowered.row);
    const Forms first = spelled(lowered.results[0].second, known, std::ref(*this));
    const Forms sds = lowered.results.size() > 1 ? spelled(lowered.results[1].second, known, std::ref(*this)) : Forms();
    std::vector<std::string> formulas;
    if (const Target& target = model_.encoding->targets.front(); !target.classes.empty()) {
      formulas.push_back(fmt::format("INDEX({0},MATCH(MAX({1}:{2}),{1}:{2},0))",
                                     list(target.name, cells_of(Cell::Kind::text, target.classes)),
                                     place(first_result + 1), place(first_result + first.size())));
    }
    for (int k = 0; k < first.size(); ++k) {
      formulas.push_back(writer_.text(first[k]));
      if (!sds.empty()) formulas.push_back(writer_.text(sds[k]));
    }
    formulas.push_back("MIN(" + cell("outside", "{}", writer_.text(outside_)) + ",1)");
    return formulas;
  }

  /// 0 if the cell is empty or unknown, else 1 + its level. EXACT, unlike MATCH, knows no wildcards.
  std::string level_of(int input) {
    std::string& level = levels_[input];
    if (!level.empty()) return level;
    level = cell("level", "SUMPRODUCT(EXACT({0},{1})*(ROW({1}) - 1))", place(input), columns_[input].choices);
    if (input != model_.group) flag_if(fmt::format(R"(AND({}=0,{}<>""))", level, place(input)));
    return level;
  }

  /// `value` where the input is a number, `missing` where it is empty, and an error for anything else.
  std::string if_number(int input, const std::string& value, const std::string& missing) {
    return cell("input", R"(IF(ISNUMBER({0}),{1},IF({0}="",{2},NA())))", place(input), value, missing);
  }

  /// The v of a Feature.
  std::string feature_value(const FlatFeature& feature) {
    const std::string x = place(feature.input);
    if (feature.kind == FeatureKind::missing) return fmt::format(R"(IF({}="",1,0))", x);
    if (feature.kind == FeatureKind::level) {
      return fmt::format("IF({0}=0,{1},IF({0}={2},1,0))", level_of(feature.input), number(feature.imputed),
                         feature.level + 1);
    }
    // A sheet counts dates and times in days, and 1970 starts on day 25569.
    constexpr std::array kUnits = {"{}", "{} - 25569", "{}*86400"};
    std::string value = filled(kUnits.at(static_cast<int>(model_.inputs[feature.input].column->kind)), x);
    if (feature.logarithm) {
      value = fmt::format("LN(IF({0}>0,{0},{1}))", value, number(feature.minimum));
      flag_if(fmt::format("AND(ISNUMBER({0}),{0}<=0)", x));
    }
    std::string v = if_number(feature.input, value, number(feature.imputed));
    flag_if(fmt::format("OR({0}<{1},{0}>{2})", v, number(feature.low), number(feature.high)));
    return v;
  }

  steps::Known<Forms> row(const steps::Row& row) {
    Forms features = {{.constant = 1}};
    for (const FlatFeature& feature : model_.features) {
      const std::string v = feature_value(feature);
      features.push_back(
          LinearForm::of(cell("feature", "({} - {})/{}", v, number(feature.centre), number(feature.scale))));
    }
    steps::Known<Forms> known = {{row.features, features}};
    if (const auto input = model_.sigma)
      known[row.sigma] = {
          LinearForm::of(if_number(*input, place(*input) + '/' + number(model_.encoding->sigma_rms), "1"))};
    if (const auto input = model_.exposure)
      known[row.exposure] = {LinearForm::of(if_number(*input, filled("IF({0}>0,{0},NA())", place(*input)), "NA()"))};
    if (model_.group) known[row.group] = {LinearForm::of(level_of(*model_.group))};
    return known;
  }

  [[nodiscard]] xlsx::Sheet notes(std::size_t first_result) const {
    std::vector<std::string> lines = {
        "Type the inputs into row 2 of the sheet Predict. An empty cell is a missing value.",
        fmt::format("For more rows, select row 2 from column {} to its end, with the grey working, and fill down.",
                    xlsx::column_letters(static_cast<int>(first_result))),
        "#N/A means that an input is not what its column takes, or that the row's working is not all there.",
        "extrapolating is 1 where a row lies outside what training covered.",
        "Spell a category or a group as the sheet Lists does. Any other text is an unknown level, or a new group."};
    if (lists_.empty()) lines.pop_back();
    for (const std::string& note : plain_notes(model_)) lines.push_back(note);
    for (int index = 0; index < model_.inputs.size(); ++index) {
      const FlatInput& input = model_.inputs[index];
      if (input.used && input.column->role == ColumnRole::input) continue;
      lines.push_back(fmt::format("Column {}: {}.", xlsx::column_letters(index), input_meaning(input)));
    }
    return {"Notes",
            {{.heading = "A model exported by Evinet: one network, without its committee.",
              .cells = cells_of(Cell::Kind::text, lines)}}};
  }

  const FlatModel& model_;
  EquationWriter writer_;
  std::vector<xlsx::Column> columns_, lists_;
  std::map<std::string_view, int> counts_;
  std::map<int, std::string> levels_;  ///< By input.
  LinearForm outside_;                 ///< How many inputs lie outside what training covered.
};

}  // namespace

std::string excel_workbook(const FlatModel& model) { return WorkbookWriter(model).write(); }

}  // namespace evinet
