#include "evinet/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/words.hpp"
#include "evinet/option_table.hpp"
#include "model/model_data.hpp"
#include "model/model_words.hpp"
#include "report/sections.hpp"
#include "rules/random.hpp"

namespace evinet {
namespace {

constexpr int kMostPlottedRows = 2000;
constexpr int kMostListedColumns = 500;

/// The rows come in a random order, so that any first few are a fair sample too.
PlottedRows draw_sample(const Model& model, const Table& table) {
  const Encoding& encoding = model.data().encoding;
  std::vector<int> rows = rows_with_target(encoding, table);
  Random(0).shuffle(rows);
  rows.resize(std::min<std::size_t>(rows.size(), kMostPlottedRows));
  PlottedRows sample{table.select_rows(rows)};
  sample.prediction = model.predict(sample.table);
  const Observations observed = observe(encoding, table, rows);
  const Matrix encoded = encoding.classifies() ? encode_classes(encoding, table, rows) : observed.values;
  for (int k = 0; k < encoded.cols; ++k) {
    auto& values = sample.observed.emplace_back(encoded.column(k).begin(), encoded.column(k).end());
    for (int row = 0; row < encoded.rows; ++row) {
      if (observed.at(row, k).side != Side::exact) values[row] = Observation{}.value;
    }
  }
  return sample;
}

std::string page_title(std::span<const std::string> targets) {
  const auto named = targets.first(std::min<std::size_t>(targets.size(), kMostPlottedTargets));
  const auto others = std::ssize(targets) - std::ssize(named);
  return fmt::format("A model of {}{}", fmt::join(named, ", "),
                     others > 0 ? " and " + counted(others, "more target") : "");
}

std::string lead_sentences(const Summary& summary) {
  const std::string task =
      summary.classes.empty()
          ? fmt::format("A regression ({}),",
                        fmt::join(std::set(summary.target_kinds.begin(), summary.target_kinds.end()), ", "))
          : fmt::format("A classifier of {} classes,", summary.classes.size());
  std::string text = fmt::format("{} fitted to {} with {}. ", task, counted(summary.rows, "row"),
                                 counted(std::ssize(summary.relevance), "input"));
  if (!summary.has_committee) return text + "Its predictions are those of the best network that the search found.";
  text += fmt::format("Its predictions {} {}.",
                      summary.members == 1 && summary.samples == 0 ? "are those of" : "average a committee of",
                      members_phrase(summary.members, summary.kernel_members, summary.samples));
  if (const int networks = summary.members - summary.kernel_members; networks > 0) {
    const std::string weights = counted(summary.total_weights, "weight");
    text += networks == 1 && summary.samples == 0 ? " The network has " + weights + "."
                                                  : " The networks have " + weights + " in all.";
  }
  if (summary.kernel_members > 0)
    text += " A kernel member is an infinitely wide network, which predicts from training rows.";
  if (summary.local_terms > 0) text += " A local term corrects the predictions by the nearest training rows.";
  if (summary.stored_rows > 0) text += ' ' + stored_rows_notice("The model", summary.stored_rows);
  return text;
}

std::vector<Fact> headline_facts(const Summary& summary, const Metrics* metrics) {
  std::vector<Fact> facts;
  const bool one_target = summary.targets.size() == 1;
  for (const Score& score : summary.leave_one_out) {
    if (score.name == "rmse" && one_target) facts.push_back({rounded_text(score.value), "Leave-one-out RMSE"});
    if (score.name == "error_rate") facts.push_back({percent_text(score.value), "Leave-one-out errors"});
  }
  const std::vector<double>& noise = summary.has_committee ? summary.model_noise_sd : summary.noise_sd;
  if (noise.size() == 1) {
    facts.push_back({rounded_text(noise[0]), "Noise standard deviation"});
  } else if (summary.noise_sd.size() == 1) {
    facts.push_back({rounded_text(summary.noise_sd[0]), "The best network's residual standard deviation"});
  }
  facts.push_back({std::to_string(summary.weights), "Weights in the best network"});
  facts.push_back({std::to_string(summary.hidden_units), "Hidden units in it"});
  if (metrics == nullptr) return facts;
  if (metrics->classes) {
    facts.push_back({percent_text(metrics->classes->error_rate), "Errors on this table"});
  } else if (one_target) {
    facts.push_back({rounded_text(metrics->targets[0].r2), "R² on this table"});
    facts.push_back({percent_text(metrics->targets[0].coverage),
                     fmt::format("Rows inside their {:g}% interval", 100 * metrics->level)});
  }
  return facts;
}

Card table_notes(const Metrics& metrics, const Table& table) {
  const std::string file = std::filesystem::path(table.source()).filename();
  std::vector<std::string> notes = metrics.warnings;
  for (std::string& note : notes) {
    if (note.starts_with(table.source())) note.replace(0, table.source().size(), file);
  }
  return {"Notes on the table", html_list(notes)};
}

Section setup_section(const Summary& summary) {
  std::vector<std::vector<std::string>> columns;
  for (const Summary::Column& column : summary.columns) {
    if (columns.size() < kMostListedColumns) columns.push_back({column.name, column.treatment});
  }
  std::vector<std::vector<std::string>> options;
  for (const OptionInfo& option : option_table()) {
    // A path on the author's machine is no business of the page's readers.
    if (option.name == "checkpoint") continue;
    if (const auto value = option_text(summary.options, option.name)) options.push_back({option.name, *value});
  }
  Section section{.title = "How it was set up"};
  section.cards.push_back(
      {"Columns", html_table({}, columns),
       columns.size() < summary.columns.size() ? fmt::format("The first {} are shown.", columns.size()) : ""});
  if (!summary.notes.empty()) section.cards.push_back({"Notes", html_list(summary.notes)});
  section.cards.push_back({"Options", html_table({}, options)});
  return section;
}

std::string report_page(const Model& model, const Metrics* metrics, const PlottedRows* sample) {
  const Summary summary = model.summary();
  Page page{.title = page_title(summary.targets),
            .lead = lead_sentences(summary),
            .facts = headline_facts(summary, metrics),
            .warnings = summary.warnings};
  if (model.data().record.stop_reason == StopReason::interrupted) {
    page.warnings.emplace_back("The search was interrupted. This is the best model that it had found by then.");
  }
  if (summary.targets.size() > kMostPlottedTargets) {
    page.lead += fmt::format(" The first {} targets are plotted.", kMostPlottedTargets);
  }
  page.sections.push_back(effects_section(model, summary, sample));
  page.sections.push_back(variance_section(model, summary));
  if (metrics != nullptr) {
    std::ranges::move(accuracy_sections(model, *metrics, *sample), std::back_inserter(page.sections));
    if (!metrics->warnings.empty()) page.sections.back().cards.push_back(table_notes(*metrics, sample->table));
  }
  page.sections.push_back(network_section(model, summary));
  page.sections.push_back(front_section(summary));
  page.sections.push_back(search_section(model, summary));
  page.sections.push_back(setup_section(summary));
  return render_page(page);
}

}  // namespace

std::string report(const Model& model) { return report_page(model, nullptr, nullptr); }

std::string report(const Model& model, const Table& table) {
  const Metrics metrics = model.evaluate(table);
  const PlottedRows sample = draw_sample(model, table);
  return report_page(model, &metrics, &sample);
}

}  // namespace evinet
