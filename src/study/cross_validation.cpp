#include "evinet/cross_validation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <iterator>
#include <set>

#include "backend/select.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "evinet/option_table.hpp"
#include "fit/pipeline.hpp"
#include "study/scheduler.hpp"
#include "study/tally.hpp"
#include "table/encoding.hpp"

namespace evinet {
namespace {

/// A numeric target may happen to take two values in one split's training rows; all splits must solve one task.
FitOptions with_task_settled(const Table& table, FitOptions options) {
  if (options.task != Task::automatic) return options;
  options.task = learn_encoding(table, options).classifies() ? Task::classification : Task::regression;
  return options;
}

SplitResult result_of_split(const Table& table, const Split& split, const FitOptions& options, const Share& share) {
  try {
    SplitResult result = score_model(share.fit(table, options, split), table.select_rows(split.test), share.threads);
    result.name = split.name;
    return result;
  } catch (const InputError& error) {
    throw InputError(error.fault().within("Split " + printable(split.name)));
  }
}

/// The results of the splits that end.
std::vector<SplitResult> results_of_splits(const Table& table, std::span<const Split> splits, const FitOptions& options,
                                           const Monitor& monitor) {
  std::vector<std::optional<SplitResult>> results(splits.size());
  Study study{.noun = "splits", .threads = thread_count(options.threads)};
  const bool on_gpu = options.backend == BackendName::cuda;
  for (const Split& split : splits) study.jobs.push_back({.number = split.number, .starts_on_gpu = on_gpu});
  // Each split uses all the devices.
  study.gpus = [&] { return std::vector(on_gpu || !usable_gpus().empty() ? 1 : 0, options.device); };
  study.work = [&](int number, Share share) {
    share.device = options.device;
    results[number] = result_of_split(table, splits[number], options, share);
  };
  run_study(study, monitor);

  std::vector<SplitResult> ended;
  for (std::optional<SplitResult>& result : results) {
    if (result && result->fit.stop_reason != "interrupted") ended.push_back(std::move(*result));
  }
  return ended;
}

/// The table's notes, which no split has, and then each warning once; with its split's name unless every split gave it.
std::vector<std::string> distinct_warnings(const Table& table, const std::vector<SplitResult>& results) {
  std::vector<std::pair<std::string, const SplitResult*>> firsts;
  std::multiset<std::string> counts;
  for (const SplitResult& result : results) {
    std::set<std::string> own(result.fit.warnings.begin(), result.fit.warnings.end());
    own.insert(result.committee.warnings.begin(), result.committee.warnings.end());
    for (const std::string& warning : own) {
      if (!counts.contains(warning)) firsts.emplace_back(warning, &result);
      counts.insert(warning);
    }
  }
  std::vector<std::string> warnings = table.notes();
  for (const auto& [warning, result] : firsts) {
    const bool general = counts.count(warning) == results.size();
    warnings.push_back(general ? warning : fmt::format("Split {}: {}", printable(result->name), warning));
  }
  return warnings;
}

}  // namespace

Model Share::fit(const Table& table, FitOptions options, const std::optional<Split>& split) const {
  options.threads = threads;
  options.device = device;
  const auto backend = [&] { return select_backend(options.backend, device, thread_count(threads), before_gpu); };
  if (!split) return fit_with(backend, table, options, monitor);
  options = with_task_settled(table, options);
  if (options.checkpoint) *options.checkpoint += fmt::format(".split-{}", split->number);
  std::vector<int> train;
  std::ranges::set_difference(all_rows(table), split->test, std::back_inserter(train));
  return fit_with(backend, table.select_rows(train), options, monitor);
}

Model fit_split(const Table& table, const Split& split, const FitOptions& options, const Monitor& monitor) {
  return Share{options.threads, options.device, monitor}.fit(table, options, split);
}

SplitResult score_model(const Model& model, const Table& test, std::optional<int> threads) {
  return {.fit = model.summary(),
          .committee = model.evaluate(test, {.threads = threads}),
          .best = model.evaluate(test, {.members = 1, .threads = threads})};
}

SplitResult run_split(const Table& table, const Split& split, const FitOptions& options, const Monitor& monitor) {
  return result_of_split(table, split, options, {options.threads, options.device, monitor});
}

std::vector<Score> scores(const SplitResult& result) {
  std::vector<Score> all = scores(result.committee);
  for (const Score& score : scores(result.best)) all.push_back({"best_" + score.name, score.value});
  const auto add = [&](const char* name, double value) { all.push_back({name, value}); };
  add("weights", result.fit.weights);
  add("hidden_units", result.fit.hidden_units);
  add("members", result.fit.members);
  add("total_weights", result.fit.total_weights);
  add("seconds", result.fit.seconds);
  return all;
}

std::vector<Estimate> estimates(std::span<const std::vector<Score>> runs) {
  std::vector<Estimate> result;
  for (std::size_t index = 0; !runs.empty() && index < runs.front().size(); ++index) {
    std::vector<double> values(runs.size());
    std::ranges::transform(runs, values.begin(), [&](const auto& run) { return run.at(index).value; });
    result.push_back(estimate_of(runs.front()[index].name, values));
  }
  return result;
}

CrossValidation cross_validate(const Table& table, const FitOptions& options, const SplitOptions& how,
                               const Monitor& monitor) {
  const auto start = std::chrono::steady_clock::now();
  check_options(options);
  const std::vector<Split> splits = make_splits(table, options, how);
  CrossValidation result{.splits = results_of_splits(table, splits, with_task_settled(table, options), monitor)};
  std::vector<std::vector<Score>> runs;
  runs.reserve(result.splits.size());
  for (const SplitResult& split : result.splits) runs.push_back(scores(split));
  result.estimates = estimates(runs);
  result.warnings = distinct_warnings(table, result.splits);
  result.interrupted = result.splits.size() < splits.size();
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

}  // namespace evinet
