#pragma once
#include <string>
#include <string_view>

#include "export/flat_model.hpp"
#include "export/source_text.hpp"

namespace evinet {

[[nodiscard]] std::string c_source(const FlatModel& model, std::string_view prefix, bool floats);
[[nodiscard]] std::string python_source(const FlatModel& model);
[[nodiscard]] std::string onnx_model(const FlatModel& model, bool floats);

/// Of a model with one network.
[[nodiscard]] std::string sympy_formula(const FlatModel& model);
[[nodiscard]] std::string latex_formula(const FlatModel& model);
[[nodiscard]] std::string excel_workbook(const FlatModel& model);

/// Sentences on how a plain model's results differ from those of predict. None if it is not plain.
[[nodiscard]] std::vector<std::string> plain_notes(const FlatModel& model);

/// The lines at the head of an export: those notes, and what training rows it holds. It may be empty.
[[nodiscard]] std::string export_notice(const FlatModel& model);

/// What a column's values are to an export, as a phrase: "days since 1970-01-01".
[[nodiscard]] std::string input_meaning(const FlatInput& input);

/// "imputed, centre, scale, minimum, low, high", as C and Python read them.
[[nodiscard]] std::string feature_numbers(const FlatFeature& feature, NumberSpelling number);

}  // namespace evinet
