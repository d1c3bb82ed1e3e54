#pragma once
#include <string>
#include <string_view>

#include "export/flat_model.hpp"

namespace evinet {

[[nodiscard]] std::string c_source(const FlatModel& model, std::string_view prefix);
[[nodiscard]] std::string python_source(const FlatModel& model);
[[nodiscard]] std::string onnx_model(const FlatModel& model);

/// Of a model with one network.
[[nodiscard]] std::string sympy_formula(const FlatModel& model);
[[nodiscard]] std::string latex_formula(const FlatModel& model);

/// What the head of an export says of the training rows that it holds. Empty if there are none.
[[nodiscard]] std::string rows_notice(const FlatModel& model);

/// What a column's values are to an export, as a phrase: "days since 1970-01-01".
[[nodiscard]] std::string input_meaning(const FlatInput& input);

/// "imputed, centre, scale, minimum, low, high", as C and Python read them.
[[nodiscard]] std::string feature_numbers(const FlatFeature& feature);

}  // namespace evinet
