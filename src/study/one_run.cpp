#include "study/one_run.hpp"

#include <fmt/chrono.h>
#include <sys/utsname.h>

#include <ctime>
#include <fstream>
#include <limits>
#include <new>

#include "backend/select.hpp"
#include "base/words.hpp"
#include "evinet/option_table.hpp"
#include "evinet/version.hpp"
#include "model/model_data.hpp"
#include "options/fields.hpp"

namespace evinet {
namespace {

constexpr double kNoScore = std::numeric_limits<double>::quiet_NaN();

double thread_seconds() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

/// The processor's name, or where the system gives none, its architecture.
std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return std::string(trimmed(line.substr(line.find(':') + 1)));
  }
  utsname system{};
  ::uname(&system);
  return system.machine;
}

std::string hardware_name(const std::string& backend, const std::vector<int>& device) {
  static const std::string cpu = fmt::format("{} ({})", processor_name(), cpu_simd_target());
  if (backend != "cuda") return cpu;
  static const std::vector<GpuStatus> gpus = survey_hardware().gpus;
  return gpus.at(device.empty() ? 0 : device.front()).name;
}

/// What cross-validation reports, and what studies of the search need. No name is that of an option of fit, since
/// both head columns of one table.
std::vector<Score> run_scores(const SplitResult& result, const History& history, double cpu_seconds) {
  std::vector<Score> all = scores(result);
  for (Score& score : all) {
    if (score.name == "members") score.name = "members_used";
  }
  const GenerationRecord last = history.generations.empty()
                                    ? GenerationRecord{{kNoScore, kNoScore, kNoScore}, {kNoScore, kNoScore, kNoScore}}
                                    : history.generations.back();
  all.insert(all.end(), {{"cpu_seconds", cpu_seconds},
                         {"networks_trained", static_cast<double>(result.fit.networks_trained)},
                         {"log_evidence", result.fit.log_evidence},
                         {"effective_weights", result.fit.effective_weights},
                         {"last_best_fitness", last.fitness.best},
                         {"last_best_weights", last.weights.best},
                         {"last_mean_weights", last.weights.mean},
                         {"last_worst_weights", last.weights.worst}});
  return all;
}

void train_and_score(const DataSet& data, const RunSpec& spec, Share share, RunRecord& record) {
  share.threads = thread_count(share.threads);
  if (!may_use_gpu(spec.options)) share.device.clear();
  const std::optional<Split> split = data.how ? std::optional(data.split(spec.split, spec.options)) : std::nullopt;

  const double start = thread_seconds();
  const Model model = share.fit(data.table, spec.options, split);
  // Other runs share the process, so the time of a run with several threads cannot be told from theirs.
  const double cpu_seconds = share.threads == 1 ? thread_seconds() - start : kNoScore;

  const Table test = split ? data.table.select_rows(split->test) : data.test_table.value_or(data.table);
  const SplitResult result = score_model(model, test, share.threads);
  record.scores = run_scores(result, model.data().record.history, cpu_seconds);
  record.warnings = result.committee.warnings;
  // A split's rows come without their table's notes.
  if (split) record.warnings.insert(record.warnings.begin(), data.table.notes().begin(), data.table.notes().end());
  record.hardware = hardware_name(result.fit.backend, share.device);
  record.model = model;
}

}  // namespace

const std::vector<std::string>& run_score_names() {
  static const std::vector<std::string> names = [] {
    // The scores of numbers, then all that a run on classes has.
    std::vector<std::string> all;
    const Metrics classes{.classes = ClassMetrics()};
    const std::vector<Score> numeric = scores(SplitResult());
    const std::size_t measures = 2 * scores(Metrics()).size();
    for (const Score& score : std::span(numeric).first(measures)) all.push_back(score.name);
    for (const Score& score : run_scores({.committee = classes, .best = classes}, {}, 0)) all.push_back(score.name);
    return all;
  }();
  return names;
}

RunRecord failed_run(const DataSet& data, const RunSpec& spec, const std::string& cause) {
  return {.key = run_key(data, spec),
          .identity = run_identity(data, spec),
          .version = std::string(version()),
          .started = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr))),
          .error = cause};
}

std::optional<RunRecord> do_run(const DataSet& data, const RunSpec& spec, const Share& share) {
  RunRecord record = failed_run(data, spec, "");
  try {
    train_and_score(data, spec, share, record);
  } catch (const std::bad_alloc&) {
    record.error = "Out of memory. Run fewer at once with --threads, or use smaller networks.";
  } catch (const std::exception& error) {
    record.error = error.what();
  }
  const bool stopped = record.model ? record.model->data().record.stop_reason == StopReason::interrupted
                                    : share.monitor.stop && share.monitor.stop();
  return stopped ? std::nullopt : std::optional(std::move(record));
}

}  // namespace evinet
