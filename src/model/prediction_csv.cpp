#include "model/prediction_csv.hpp"

#include <fmt/core.h>

#include "evinet/table.hpp"

namespace evinet {

std::vector<OutputColumn> output_columns(const Prediction& prediction) {
  std::vector<OutputColumn> columns;
  const auto add_numbers = [&](const std::string& name, const std::vector<double>& values) {
    if (std::ssize(values) != prediction.rows) return;  // It was not computed.
    columns.push_back(number_column(name, values));
  };
  for (const TargetPrediction& target : prediction.targets) {
    add_numbers(target.name + "_mean", target.mean);
    add_numbers(target.name + "_sd", target.sd);
    add_numbers(target.name + "_noise_sd", target.noise_sd);
    add_numbers(target.name + "_model_sd", target.model_sd);
    add_numbers(target.name + "_lower", target.lower);
    add_numbers(target.name + "_upper", target.upper);
    for (const auto& [probability, values] : target.quantiles) {
      add_numbers(fmt::format("{}_q{}", target.name, probability), values);
    }
    if (!target.log_density.empty()) add_numbers(target.name + "_log_density", target.log_density);
  }
  if (prediction.classes) {
    const ClassPrediction& classes = *prediction.classes;
    columns.push_back(
        {classes.name + "_class", [&classes](int row) { return csv_text(classes.labels[classes.predicted[row]]); }});
    for (std::size_t c = 0; c < classes.labels.size(); ++c) {
      add_numbers(classes.name + "_p_" + classes.labels[c], classes.probabilities[c]);
    }
  }
  columns.push_back({"extrapolating", [&](int row) { return prediction.extrapolating[row] != 0 ? "1" : "0"; }});
  return columns;
}

void write_csv(const Prediction& prediction, const Table& table, const std::vector<std::string>& keep,
               const std::function<void(std::string_view)>& write) {
  write_columns(table, keep, output_columns(prediction), write);
}

}  // namespace evinet
