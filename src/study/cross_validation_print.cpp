#include <fmt/core.h>

#include "base/json_text.hpp"
#include "base/text_table.hpp"
#include "base/words.hpp"
#include "evinet/cross_validation.hpp"

namespace evinet {

std::string to_text(const CrossValidation& result) {
  if (result.splits.empty()) return "No split had ended.\n";
  // Of the best network's scores only the first is shown, so that a line fits a terminal.
  const std::size_t own = scores(result.splits.front().committee).size();
  TextRows rows;
  const auto add_row = [&](const std::string& label, const auto& items, const auto& cell) {
    rows.push_back({label});
    for (std::size_t index = 0; index < items.size(); ++index) {
      if (index <= own || index >= 2 * own) rows.back().push_back(cell(items[index]));
    }
  };
  add_row("split", result.estimates, [](const Estimate& estimate) { return estimate.name; });
  for (const SplitResult& split : result.splits) {
    add_row(printable(split.name), scores(split), [](const Score& score) { return rounded(score.value); });
  }
  add_row("mean", result.estimates, [](const Estimate& estimate) { return rounded(estimate.mean); });
  add_row("s.e.", result.estimates, [](const Estimate& estimate) { return rounded(estimate.standard_error); });
  const Summary& first = result.splits.front().fit;
  return fmt::format(
      "Cross-validated {} by {} on {}: {} in {:.2f} s{}.\n\n{}\n{}, weights and hidden_units are those of "
      "the best network alone.\n",
      first.task, first.method, first.backend, counted(std::ssize(result.splits), "split"), result.seconds,
      result.interrupted ? ", then interrupted" : "", aligned(rows), result.estimates[own].name);
}

std::string to_json(const CrossValidation& result) {
  OrderedJson json = {{"task", nullptr},
                      {"method", nullptr},
                      {"backend", nullptr},
                      {"mean", OrderedJson::object()},
                      {"standard_error", OrderedJson::object()},
                      {"splits", OrderedJson::array()},
                      {"seconds", result.seconds},
                      {"interrupted", result.interrupted},
                      {"warnings", result.warnings}};
  for (const Estimate& estimate : result.estimates) {
    json["mean"][estimate.name] = estimate.mean;
    json["standard_error"][estimate.name] = estimate.standard_error;
  }
  for (const SplitResult& split : result.splits) {
    json.update({{"task", split.fit.task}, {"method", split.fit.method}, {"backend", split.fit.backend}});
    OrderedJson row = {{"split", split.name},
                       {"train_rows", split.fit.rows},
                       {"test_rows", split.committee.rows},
                       {"shape", split.fit.shape},
                       {"stop_reason", split.fit.stop_reason}};
    row.update(json_object(scores(split)));
    json["splits"].push_back(std::move(row));
  }
  return json_text(json);
}

}  // namespace evinet
