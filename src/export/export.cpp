#include "evinet/export.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "export/float_check.hpp"
#include "export/formats.hpp"
#include "export/source_text.hpp"
#include "model/model_words.hpp"

namespace evinet {
namespace {

bool holds_committee(ExportFormat format) {
  return format == ExportFormat::onnx || format == ExportFormat::c || format == ExportFormat::python;
}

void check_export_options(ExportFormat format, const ExportOptions& options) {
  if (format != ExportFormat::c && options.prefix != ExportOptions().prefix) {
    throw InputError("A prefix is for the names in C source alone. Leave it out, or export to c.");
  }
  if (options.precision && format != ExportFormat::c && format != ExportFormat::onnx) {
    throw InputError(phrase("{precision} is for C and ONNX alone."), phrase("Leave it out, or export to c or onnx."));
  }
  if (!holds_committee(format) && options.members.value_or(1) != 1) {
    throw InputError(
        fmt::format("A formula shows the best network alone, not {} members. Leave members out, or export "
                    "to c, python or onnx.",
                    *options.members));
  }
}

}  // namespace

ExportFormat export_format_named(std::string_view name) {
  constexpr std::array<std::string_view, 6> kNames = {"onnx", "c", "python", "formula", "latex", "excel"};
  const auto* found = std::find(kNames.begin(), kNames.end(), name);
  if (found == kNames.end()) {
    throw InputError(
        fmt::format("There is no export format {}. Choose one of {}.", in_quotes(name), fmt::join(kNames, ", ")));
  }
  return static_cast<ExportFormat>(found - kNames.begin());
}

ExportPrecision export_precision_named(std::string_view name) {
  if (name == "double") return ExportPrecision::float64;
  if (name == "float") return ExportPrecision::float32;
  throw InputError(phrase("{precision} is {}, but must be float or double.", in_quotes(name)));
}

std::vector<std::string> plain_notes(const FlatModel& model) {
  if (!model.plain) return {};
  bool doubtful = false;
  bool bent = false;
  for (const FlatNetwork& network : model.networks) {
    const Member& member = *network.member;
    doubtful = doubtful || !member.kernels.empty() || (!member.posterior.empty() && model.committee->model_factor > 0);
    bent = bent || std::ranges::any_of(member.kernels, [](const KernelOutput& output) { return output.bend != 0; });
  }
  std::vector<std::string> notes = {"This is a plain export: it has no error bars, and takes the weights as known."};
  if (doubtful && model.encoding->classifies())
    notes.emplace_back("Its probabilities are bolder than those of evinet predict, most of all far from the data.");
  if (doubtful && std::ranges::any_of(model.encoding->targets, &Target::logarithm))
    notes.emplace_back(
        "A mean fitted by its logarithm lies below that of evinet predict, most of all far from the data.");
  if (bent)
    notes.emplace_back(
        "Its kernel members stretch a target, so its mean differs a little from that of evinet predict.");
  if (notes.size() == 1) notes.emplace_back("That leaves its results the same as those of evinet predict.");
  return notes;
}

std::string export_notice(const FlatModel& model) {
  std::vector<std::string> lines = plain_notes(model);
  if (model.stored_rows > 0) lines.push_back(stored_rows_notice("This file", model.stored_rows));
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string input_meaning(const FlatInput& input) {
  if (!input.used) return "not used";
  if (input.column->role == ColumnRole::sigma) return "the target's measurement error; missing for a typical one";
  if (input.column->role == ColumnRole::exposure) return "the exposure or the number of trials, which must be positive";
  if (input.column->role == ColumnRole::group) return "the group, as a category; missing or unknown for a new one";
  constexpr std::array kMeanings = {"a number", "days since 1970-01-01", "seconds", "a category"};
  return kMeanings.at(static_cast<int>(input.column->kind));
}

std::string feature_numbers(const FlatFeature& feature, NumberSpelling number) {
  const std::array numbers = {feature.imputed, feature.centre, feature.scale,
                              feature.minimum, feature.low,    feature.high};
  return fmt::format("{}", fmt::join(texts_of(numbers, number), ", "));
}

std::string export_model(const Model& model, ExportFormat format, const ExportOptions& options) {
  check_export_options(format, options);
  const FlatModel flat = flatten(model.data(), holds_committee(format) ? options.members : 1, options.plain);
  const bool floats = options.precision == ExportPrecision::float32;
  if (const std::optional<Fault> fault = floats ? float_fault(flat) : std::nullopt) throw InputError(*fault);
  switch (format) {
    case ExportFormat::onnx:
      return onnx_model(flat, floats);
    case ExportFormat::c:
      return c_source(flat, options.prefix, floats);
    case ExportFormat::python:
      return python_source(flat);
    case ExportFormat::formula:
      return sympy_formula(flat);
    case ExportFormat::latex:
      return latex_formula(flat);
    case ExportFormat::excel:
      break;
  }
  return excel_workbook(flat);
}

}  // namespace evinet
