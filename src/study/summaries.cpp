// runs.csv and summary.csv. Users' scripts rely on the names of their columns.
#include <fmt/format.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/parallel.hpp"
#include "base/text_table.hpp"
#include "base/words.hpp"
#include "evinet/batch.hpp"
#include "study/comparison.hpp"
#include "study/one_run.hpp"
#include "study/result_folder.hpp"
#include "table/csv_writer.hpp"

namespace evinet {
namespace {

using CsvRow = std::vector<std::string>;

CsvRow operator+(CsvRow row, const CsvRow& more) {
  row.insert(row.end(), more.begin(), more.end());
  return row;
}

CsvRow text_cells(CsvRow texts) {
  std::ranges::transform(texts, texts.begin(), csv_text);
  return texts;
}

CsvRow cell_header(const Plan& plan) { return CsvRow{"data", "combination"} + plan.varied; }

CsvRow cell_cells(const Plan& plan, const Cell& cell) {
  return text_cells(CsvRow{plan.data[cell.data].name, cell.label} + cell.varied);
}

CsvRow run_header(const Plan& plan) { return cell_header(plan) + CsvRow{"seed", "split", "status", "file"}; }

CsvRow run_cells(const Plan& plan, int run, const std::string& key, RunStatus status) {
  const RunSpec spec = plan.spec(run);
  return cell_cells(plan, plan.cells[plan.cell_of(run)]) +
         CsvRow{std::to_string(spec.options.seed), csv_text(plan.data_of(run).split_name(spec.split)),
                std::string(kRunStatusNames.at(static_cast<int>(status))), result_path(key)};
}

std::string scored_on(const DataSet& data) { return data.how || data.test_table ? "test" : "training"; }

CsvRow result_header() {
  return CsvRow{"scored_on"} + run_score_names() +
         CsvRow{"shape", "stop_reason", "backend_used", "hardware", "version", "started", "warnings", "error"};
}

std::vector<std::string> warnings_of(const RunRecord& record, const Summary& summary) {
  std::vector<std::string> warnings = summary.warnings;
  for (const std::string& warning : record.warnings) {
    if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
  }
  return warnings;
}

CsvRow result_cells(const DataSet& data, const RunRecord& record, const Summary& summary) {
  CsvRow row = {scored_on(data)};
  for (const std::string& name : run_score_names()) {
    const auto score = std::ranges::find(record.scores, name, &Score::name);
    row.push_back(score == record.scores.end() ? "" : csv_number(score->value));
  }
  return row + text_cells({summary.shape, summary.stop_reason, summary.backend, record.hardware, record.version,
                           record.started, fmt::to_string(fmt::join(warnings_of(record, summary), " ")), record.error});
}

void add_run(ExperimentTally& tally, const Plan& plan, int run, const RunOutline& outline) {
  const Cell& cell = plan.cells[plan.cell_of(run)];
  const std::string& data = plan.data[cell.data].name;
  tally.cells[plan.cell_of(run)].add(run - cell.first, cell.runs, outline);
  if (outline.status == RunStatus::failed) tally.failures.add(data + " with " + cell.label, outline.record.error);
  if (outline.status != RunStatus::ok) return;
  for (const std::string& warning : warnings_of(outline.record, outline.summary)) tally.warnings.add(data, warning);
  tally.versions.insert(outline.record.version);
  tally.hardware.insert(outline.record.hardware);
}

ExperimentTally write_runs(const Plan& plan, const std::filesystem::path& out, int threads) {
  constexpr int kRunsAtOnce = 256;
  OutputFile file(out / kRunsFile);
  file.write(csv_line(run_header(plan) + result_header()));
  ExperimentTally tally{.cells = std::vector<CellTally>(plan.cells.size())};
  for (int first = 0; first < plan.size(); first += kRunsAtOnce) {
    const int count = std::min(kRunsAtOnce, plan.size() - first);
    std::vector<RunOutline> outlines(count);
    std::vector<std::string> lines(count);
    parallel_for(count, threads, [&](int index, int) {
      const int run = first + index;
      const std::string key = plan.key(run);
      const RunOutline& outline = outlines[index] = outline_of(load_result(out, key));
      lines[index] = csv_line(run_cells(plan, run, key, outline.status) +
                              result_cells(plan.data_of(run), outline.record, outline.summary));
    });
    file.write(fmt::to_string(fmt::join(lines, "")));
    for (int index = 0; index < count; ++index) add_run(tally, plan, first + index, outlines[index]);
  }
  file.commit();
  return tally;
}

std::string summary_csv(const Plan& plan, const ExperimentTally& tally) {
  CsvRow header = cell_header(plan) + CsvRow{"runs", "ok", "failed", "missing", "scored_on"};
  for (const std::string& name : run_score_names()) header.insert(header.end(), {name + "_mean", name + "_se"});
  std::string text = csv_line(header);
  for (std::size_t index = 0; index < plan.cells.size(); ++index) {
    const Cell& cell = plan.cells[index];
    const CellTally& sums = tally.cells[index];
    CsvRow row = cell_cells(plan, cell);
    for (const int count : {cell.runs, sums.ok, sums.failed, sums.missing}) row.push_back(std::to_string(count));
    row.push_back(scored_on(plan.data[cell.data]));
    for (const std::string& name : run_score_names()) {
      const Estimate estimate = sums.estimate(name);
      row.insert(row.end(), {csv_number(estimate.mean), csv_number(estimate.standard_error)});
    }
    text += csv_line(row);
  }
  return text;
}

std::string summary_text(const Plan& plan, const ExperimentTally& tally) {
  TextRows rows = {{"data", "combination", "runs", "score", "mean ± s.e.", "weights", "seconds"}};
  for (std::size_t index = 0; index < plan.cells.size(); ++index) {
    const Cell& cell = plan.cells[index];
    const CellTally& sums = tally.cells[index];
    const DataSet& data = plan.data[cell.data];
    rows.push_back({printable(data.name), cell.label, runs_text(sums),
                    sums.ok > 0 ? scored_on(data) + " " + sums.error_name() : "–",
                    estimate_text(sums.estimate(sums.error_name())), estimate_text(sums.estimate("weights")),
                    estimate_text(sums.estimate("seconds"))});
  }
  return aligned(rows);
}

}  // namespace

void Experiment::list(const std::optional<std::filesystem::path>& out,
                      const std::function<void(std::string_view)>& write) const {
  write(csv_line(run_header(*plan_)));
  for (int run = 0; run < size(); ++run) {
    const std::string key = plan_->key(run);
    write(csv_line(run_cells(*plan_, run, key, out ? status_of(load_result(*out, key)) : RunStatus::missing)));
  }
}

BatchSummary Batch::summarise(int threads) {
  const std::filesystem::path& out = folder_->path();
  const ExperimentTally tally = write_runs(plan(), out, threads);
  BatchSummary summary{.failures = tally.failures.sentences("failed"), .warnings = tally.warnings.sentences("warned")};
  for (const CellTally& cell : tally.cells) {
    summary.ok += cell.ok;
    summary.failed += cell.failed;
    summary.missing += cell.missing;
  }
  if (tally.versions.size() > 1) {
    summary.warnings.push_back(fmt::format("The results come from Evinet {}. To use one version, choose another --out.",
                                           fmt::join(tally.versions, " and ")));
  }
  write_file(out / kSummaryFile, summary_csv(plan(), tally));
  write_file(out / kPageFile, comparison_page(plan(), tally, summary));
  summary.text = fmt::format("{}\nOf {}, {} ok, {} failed and {} missing. See {}, {} and {} in {}.\n",
                             summary_text(plan(), tally), counted(plan().size(), "run"), summary.ok, summary.failed,
                             summary.missing, kPageFile, kSummaryFile, kRunsFile, out.string());
  return summary;
}

}  // namespace evinet
