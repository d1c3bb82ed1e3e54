#include <fmt/core.h>

#include <set>

#include "base/words.hpp"
#include "evinet/error.hpp"
#include "evinet/prediction.hpp"
#include "evinet/table.hpp"
#include "table/csv_writer.hpp"

namespace evinet {
namespace {

struct OutputColumn {
  std::string name;
  std::function<std::string(int)> cell;
};

std::vector<OutputColumn> output_columns(const Prediction& prediction, const Table& table,
                                         const std::vector<std::string>& keep) {
  std::vector<OutputColumn> columns;
  for (const std::string& name : keep) {
    const int kept = table.column(name);
    columns.push_back({table.name(kept), [&table, kept](int row) { return csv_text(table.text(row, kept)); }});
  }
  const auto add_numbers = [&](const std::string& name, const std::vector<double>& values) {
    if (std::ssize(values) != prediction.rows) return;  // It was not computed.
    columns.push_back({name, [&values](int row) { return csv_number(values[row]); }});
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

}  // namespace

void write_csv(const Prediction& prediction, const Table& table, const std::vector<std::string>& keep,
               const std::function<void(std::string_view)>& write) {
  const std::vector<OutputColumn> columns = output_columns(prediction, table, keep);
  std::vector<std::string> cells;
  std::set<std::string_view> names;
  for (const OutputColumn& column : columns) {
    if (!names.insert(column.name).second) {
      throw InputError(
          fmt::format("The predictions would have two columns named {}. Change --keep, or rename a column.",
                      in_quotes(column.name)));
    }
    cells.push_back(csv_text(column.name));
  }
  constexpr std::size_t kPieceBytes = 1U << 16U;
  std::string piece = csv_line(cells);
  for (int row = 0; row < prediction.rows; ++row) {
    for (std::size_t col = 0; col < columns.size(); ++col) cells[col] = columns[col].cell(row);
    piece += csv_line(cells);
    if (piece.size() < kPieceBytes) continue;
    write(piece);
    piece.clear();
  }
  write(piece);
}

}  // namespace evinet
