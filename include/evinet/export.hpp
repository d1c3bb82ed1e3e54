#pragma once
#include <optional>
#include <string>
#include <string_view>

#include "evinet/model.hpp"

namespace evinet {

enum class ExportFormat {
  onnx,     ///< An ONNX model with one input for each column.
  c,        ///< One C99 file that allocates nothing and includes only math.h.
  python,   ///< One module that needs the standard library alone.
  formula,  ///< The best network, as lines of `name = expression` that SymPy parses.
  latex,    ///< The same formula, as LaTeX.
  excel,    ///< The best network, as the cell formulas of an .xlsx workbook.
};

/// The format with the given name, such as "onnx". Throws InputError, listing the names, for any other.
[[nodiscard]] ExportFormat export_format_named(std::string_view name);

enum class ExportPrecision { float64, float32 };

/// From "double" or "float". Throws InputError for any other name.
[[nodiscard]] ExportPrecision export_precision_named(std::string_view name);

struct ExportOptions {
  /// As in PredictOptions. A formula or a workbook always shows the best network alone.
  std::optional<int> members;
  /// For `c`: the start of every name that the file declares, so that one program can hold several models.
  std::string prefix = "evinet";
  /// Only means or probabilities, with the weights taken as known: no error bars, and no posterior matrices. The export
  /// says at its head whether they then differ from those of Model::predict.
  bool plain = false;
  /// For `c` and `onnx`: the type of their inputs, numbers and results; float64 unless given. A model whose
  /// predictions float32 would change is refused.
  std::optional<ExportPrecision> precision;
};

/// The content of a file that predicts as `model` does, from the table's own columns and in the target's own units.
/// It is UTF-8 text for every format but `onnx` and `excel`. Throws InputError if an option is out of range, or the
/// format cannot hold the model.
[[nodiscard]] std::string export_model(const Model& model, ExportFormat format, const ExportOptions& options = {});

}  // namespace evinet
