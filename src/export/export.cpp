#include "evinet/export.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/words.hpp"
#include "evinet/error.hpp"
#include "export/formats.hpp"
#include "export/source_text.hpp"
#include "model/model_words.hpp"

namespace evinet {

ExportFormat export_format_named(std::string_view name) {
  constexpr std::array<std::string_view, 5> kNames = {"onnx", "c", "python", "formula", "latex"};
  const auto* found = std::find(kNames.begin(), kNames.end(), name);
  if (found == kNames.end()) {
    throw InputError(
        fmt::format("There is no export format {}. Choose one of {}.", in_quotes(name), fmt::join(kNames, ", ")));
  }
  return static_cast<ExportFormat>(found - kNames.begin());
}

std::string rows_notice(const FlatModel& model) { return stored_rows_notice("This file", model.stored_rows); }

std::string input_meaning(const FlatInput& input) {
  if (!input.used) return "not used";
  if (input.column->role == ColumnRole::sigma) return "the target's measurement error; missing for a typical one";
  if (input.column->role == ColumnRole::exposure) return "the exposure or the number of trials, which must be positive";
  if (input.column->role == ColumnRole::group) return "the group, as a category; missing or unknown for a new one";
  constexpr std::array kMeanings = {"a number", "days since 1970-01-01", "seconds", "a category"};
  return kMeanings.at(static_cast<int>(input.column->kind));
}

std::string feature_numbers(const FlatFeature& feature) {
  const std::array numbers = {feature.imputed, feature.centre, feature.scale,
                              feature.minimum, feature.low,    feature.high};
  return fmt::format("{}", fmt::join(texts_of(numbers, float_literal), ", "));
}

std::string export_model(const Model& model, ExportFormat format, const ExportOptions& options) {
  if (format != ExportFormat::c && options.prefix != ExportOptions().prefix) {
    throw InputError("A prefix is for the names in C source alone. Leave it out, or export to c.");
  }
  const ModelData& data = model.data();
  switch (format) {
    case ExportFormat::onnx:
      return onnx_model(flatten(data, options.members));
    case ExportFormat::c:
      return c_source(flatten(data, options.members), options.prefix);
    case ExportFormat::python:
      return python_source(flatten(data, options.members));
    case ExportFormat::formula:
    case ExportFormat::latex:
      break;
  }
  if (options.members.value_or(1) != 1) {
    throw InputError(
        fmt::format("A formula shows the best network alone, not {} members. Leave members out, or export "
                    "to c, python or onnx.",
                    *options.members));
  }
  const FlatModel best = flatten(data, 1);
  return format == ExportFormat::formula ? sympy_formula(best) : latex_formula(best);
}

}  // namespace evinet
