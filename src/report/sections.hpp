#pragma once
#include <optional>
#include <vector>

#include "evinet/model.hpp"
#include "evinet/table.hpp"
#include "report/page.hpp"

// The parts of a model's report.
namespace evinet {

/// Of several targets, only this many get plots.
constexpr int kMostPlottedTargets = 6;

/// Rows of the user's table that have a target, few enough to plot, with their predictions.
struct PlottedRows {
  Table table;
  Prediction prediction;
  /// By column, as from encode_classes, or numbers in their own units: NaN if missing or censored.
  std::vector<std::vector<double>> observed;
};

/// Input relevance, and how each relevant input moves the prediction. `sample` may be null.
[[nodiscard]] Section effects_section(const Model& model, const Summary& summary, const PlottedRows* sample);

/// Sobol's indices. It has no cards for a model of one input.
[[nodiscard]] Section variance_section(const Model& model, const Summary& summary);

/// How well the model predicts a table. `metrics` covers all its rows.
[[nodiscard]] std::vector<Section> accuracy_sections(const Model& model, const Metrics& metrics,
                                                     const PlottedRows& sample);

/// The best network's drawing and formula.
[[nodiscard]] Section network_section(const Model& model, const Summary& summary);

[[nodiscard]] Section front_section(const Summary& summary);

[[nodiscard]] Section search_section(const Model& model, const Summary& summary);

}  // namespace evinet
