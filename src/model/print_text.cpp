// Summaries and metrics as text for people.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "base/text_table.hpp"
#include "base/words.hpp"
#include "evinet/summary.hpp"
#include "model/model_words.hpp"

namespace evinet {
namespace {

/// A brief summary lists no more than this many columns one by one.
constexpr std::size_t kBriefItems = 12;

std::string listed(const auto& items, const auto& describe) {
  std::vector<std::string> parts;
  for (const auto& item : std::span(items).first(std::min(items.size(), kBriefItems))) parts.push_back(describe(item));
  if (items.size() > kBriefItems) parts.push_back(fmt::format("and {} more", items.size() - kBriefItems));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string named_score(const Score& score) { return printable(score.name) + " " + rounded(score.value); }

std::string rows_phrase(int rows, int dropped, bool weighted = false) {
  return counted(rows, "row") +
         (dropped > 0 ? fmt::format(" ({} more had no target{})", dropped, weighted ? " or no weight" : "") : "");
}

std::string section(const char* title, const TextRows& rows) {
  return fmt::format("\n{}\n{}", title, aligned(rows, 2));
}

/// The model that predicts, whether a committee or the best network.
void add_model_rows(const Summary& summary, TextRows& rows) {
  rows.push_back({"Model", summary.has_committee ? committee_phrase(summary) : "the best network"});
  if (!summary.leave_one_out.empty()) {
    const std::string scope = summary.options.group ? " for new groups" : "";
    rows.push_back(
        {"Unseen rows", listed(summary.leave_one_out, named_score) + " (an estimate" + scope + "; cv measures it)"});
  }
  const std::vector<double>& noise = summary.has_committee ? summary.model_noise_sd : summary.noise_sd;
  if (!noise.empty()) rows.push_back({"Noise sd", listed(noise, rounded)});
  if (summary.stored_rows > 0) {
    const std::string notice = stored_rows_notice("The model", summary.stored_rows);
    const std::size_t line_end = notice.find('\n');
    rows.push_back({"Stored rows", notice.substr(0, line_end)});
    rows.push_back({"", notice.substr(line_end + 1)});
  }
}

void add_best_rows(const Summary& summary, TextRows& rows) {
  rows.push_back({"Best network", summary.shape});
  rows.push_back(
      {"Size", fmt::format("{} ({} effective), {}", counted(summary.weights, "weight"),
                           rounded(summary.effective_weights), counted(summary.hidden_units, "hidden unit"))});
  rows.push_back({"Log evidence", fmt::format("{:.1f}", summary.log_evidence)});
  if (!summary.has_committee) return;
  std::vector<std::string> alone;
  if (!summary.best_leave_one_out.empty())
    alone.push_back(listed(summary.best_leave_one_out, named_score) + " on unseen rows");
  if (!summary.noise_sd.empty()) alone.push_back("residual sd " + listed(summary.noise_sd, rounded));
  if (!alone.empty()) rows.push_back({"Alone", fmt::format("{}", fmt::join(alone, "; "))});
}

TextRows headline(const Summary& summary) {
  const std::string classes = summary.classes.empty() ? "" : " (" + listed(summary.classes, printable) + ")";
  TextRows rows = {
      {"Task", fmt::format("{} of {}{}, from {}", summary.task, listed(summary.targets, printable), classes,
                           rows_phrase(summary.rows, summary.rows_dropped, summary.options.weight.has_value()))}};
  if (!summary.target_kinds.empty()) rows.push_back({"Target kind", listed(summary.target_kinds, printable)});
  add_model_rows(summary, rows);
  add_best_rows(summary, rows);
  std::string ending = "finished";
  if (summary.stop_reason != ending) ending = summary.stop_reason == "time_limit" ? "ran out of time" : "interrupted";
  rows.push_back(
      {"Search", fmt::format("{} on {}, {} trained in {:.2f} s, {}", summary.method, printable(summary.backend),
                             counted(summary.networks_trained, "network"), summary.seconds, ending)});
  return rows;
}

/// Each column's treatment, with the most relevant inputs first. A brief list sums up the least relevant inputs.
TextRows column_rows(const Summary& summary, Detail detail) {
  std::map<std::string_view, std::size_t> places;
  for (std::size_t column = 0; column < summary.columns.size(); ++column) places[summary.columns[column].name] = column;
  std::vector<std::string> shares(summary.columns.size());
  std::vector<std::size_t> order;
  for (const Score& input : summary.relevance) {
    order.push_back(places.at(input.name));
    shares[order.back()] = fmt::format("{:5.1f}%", 100 * input.value);
  }
  const std::size_t most = detail == Detail::brief ? kBriefItems : summary.columns.size();
  TextRows rows;
  const auto add = [&](const std::vector<std::size_t>& columns) {
    for (const std::size_t column : std::span(columns).first(std::min(columns.size(), most))) {
      rows.push_back({printable(summary.columns[column].name), shares[column], summary.columns[column].treatment});
    }
    if (columns.size() > most)
      rows.push_back({"...", "", fmt::format("{} more; show lists them", columns.size() - most)});
  };
  add(order);
  order.clear();
  for (std::size_t column = 0; column < shares.size(); ++column) {
    if (shares[column].empty()) order.push_back(column);
  }
  add(order);
  return rows;
}

TextRows layer_rows(const Summary& summary) {
  const int last = static_cast<int>(summary.layers.size()) - 1;
  const auto name = [&](int layer) {
    if (layer == 0) return std::string("input");
    return layer == last ? "output" : fmt::format("h{}", layer);
  };
  TextRows rows = {{"layer", "units", "activation", "fed by"}};
  for (int layer = 0; layer <= last; ++layer) {
    std::vector<int> sources;
    for (const auto& [from, to] : summary.connections) {
      if (to == layer) sources.push_back(from);
    }
    rows.push_back({name(layer), std::to_string(summary.layers[layer].units)});
    if (layer > 0) rows.back().insert(rows.back().end(), {summary.layers[layer].activation, listed(sources, name)});
  }
  return rows;
}

/// Each unit's weights, a few to a row.
TextRows weight_rows(const Summary& summary) {
  constexpr std::size_t kTermsInRow = 4;
  std::vector<std::string> units;
  std::map<std::string, std::vector<std::string>> terms;
  for (const Summary::Weight& weight : summary.weight_values) {
    if (!terms.contains(weight.to)) units.push_back(weight.to);
    terms[weight.to].push_back(fmt::format("{:+.4g} {}", weight.value, printable(weight.from)));
  }
  TextRows rows;
  for (const std::string& unit : units) {
    for (std::size_t index = 0; index < terms[unit].size(); ++index) {
      if (index % kTermsInRow == 0) rows.push_back({index == 0 ? printable(unit) : ""});
      rows.back().push_back(terms[unit][index]);
    }
  }
  return rows;
}

TextRows runner_up_rows(const Summary& summary) {
  TextRows rows = {{"shape", "weights", "log evidence", "fitness"}};
  for (const Summary::Candidate& other : summary.runners_up) {
    rows.push_back({other.shape, std::to_string(other.weights), fmt::format("{:.1f}", other.log_evidence),
                    fmt::format("{:.1f}", other.fitness)});
  }
  return rows;
}

TextRows front_rows(const Summary& summary) {
  TextRows rows = {{"weights", "shape", "log evidence", "on unseen rows, estimated"}};
  for (const Summary::Size& own : summary.front) {
    rows.push_back({std::to_string(own.weights), own.shape, fmt::format("{:.1f}", own.log_evidence),
                    listed(own.leave_one_out, named_score)});
    if (own.weights == summary.weights) rows.back().emplace_back("described above");
  }
  return rows;
}

std::string sentences(const char* title, const std::vector<std::string>& lines) {
  return lines.empty() ? "" : fmt::format("\n{}\n  {}\n", title, fmt::join(lines, "\n  "));
}

std::string class_text(const ClassMetrics& classes) {
  TextRows confusion = {{""}};
  for (std::size_t truth = 0; truth < classes.labels.size(); ++truth) {
    confusion.front().push_back(printable(classes.labels[truth]));
    confusion.push_back({printable(classes.labels[truth])});
    for (const int count : classes.confusion[truth]) confusion.back().push_back(std::to_string(count));
  }
  TextRows rows = {{"Error rate", fmt::format("{:.2f}%", 100 * classes.error_rate)},
                   {"Log loss", rounded(classes.log_loss)}};
  if (classes.rows_unknown_class > 0) {
    rows.push_back({"Unknown class", counted(classes.rows_unknown_class, "row") + ", counted in the error rate only"});
  }
  return aligned(rows) + section("Confusion (rows: true class; columns: predicted)", confusion);
}

}  // namespace

std::string to_text(const Summary& summary, Detail detail) {
  std::string text = aligned(headline(summary)) + section("Columns, by relevance", column_rows(summary, detail));
  if (detail == Detail::full) {
    text += section("Layers", layer_rows(summary));
    text += section("Weights, on scaled inputs (export --to formula uses the table's units)", weight_rows(summary));
    if (summary.front.size() > 1)
      text += section("The best network at each size (--size chooses one)", front_rows(summary));
    if (!summary.runners_up.empty()) text += section("Runners-up", runner_up_rows(summary));
    text += sentences("Warnings", summary.warnings);
  }
  return without_controls(text + sentences("Notes", summary.notes));
}

std::string to_text(const Metrics& metrics) {
  const std::string head = fmt::format("Scored {}, {} extrapolating.\n\n",
                                       rows_phrase(metrics.rows, metrics.rows_dropped), metrics.rows_extrapolating);
  if (metrics.classes) return head + class_text(*metrics.classes);
  TextRows rows = {
      {"Target", "RMSE", "MAE", "R2", "Log-likelihood", fmt::format("Coverage of {:g}%", 100 * metrics.level)}};
  for (const TargetMetrics& target : metrics.targets) {
    rows.push_back({printable(target.name), rounded(target.rmse), rounded(target.mae), rounded(target.r2),
                    rounded(target.log_likelihood), fmt::format("{:.1f}%", 100 * target.coverage)});
  }
  return head + aligned(rows);
}

}  // namespace evinet
