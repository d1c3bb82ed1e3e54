#include "evinet/cross_validation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <iterator>
#include <limits>
#include <mutex>
#include <numeric>
#include <set>

#include "backend/select.hpp"
#include "base/parallel.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "evinet/option_table.hpp"
#include "table/encoding.hpp"

namespace evinet {
namespace {

/// A numeric target may happen to take two values in one split's training rows; all splits must solve one task.
FitOptions with_task_settled(const Table& table, FitOptions options) {
  if (options.task != Task::automatic) return options;
  options.task = learn_encoding(table, options).classifies() ? Task::classification : Task::regression;
  return options;
}

/// Runs splits and keeps their results, their progress and the first failure.
class SplitRunner {
 public:
  SplitRunner(const Table& table, std::span<const Split> splits, const FitOptions& options, const Monitor& monitor)
      : table_(table),
        splits_(splits),
        options_(options),
        monitor_(monitor),
        results_(splits.size()),
        fractions_(splits.size()) {}

  std::vector<SplitResult> run() && {
    const int count = static_cast<int>(splits_.size());
    const int threads = thread_count(options_.threads);
    // Fits take turns on a GPU. Whether they choose one shows only when the first has run.
    int done = 0;
    if (options_.backend == BackendName::cuda || (options_.backend == BackendName::automatic && may_have_gpu())) {
      run_one(done++, threads);
    }
    const bool on_gpu = results_.front() && results_.front()->fit.backend == "cuda";
    const bool side_by_side = !on_gpu && 2 * (count - done) > threads;
    parallel_for(count - done, side_by_side ? threads : 1,
                 [&](int index, int) { run_one(done + index, side_by_side ? 1 : threads); });
    if (failure_) std::rethrow_exception(failure_);

    std::vector<SplitResult> ended;
    for (std::optional<SplitResult>& result : results_) {
      if (result && result->fit.stop_reason != "interrupted") ended.push_back(std::move(*result));
    }
    return ended;
  }

 private:
  void run_one(int index, int threads) {
    const Monitor monitor{[this] { return failed_ || (monitor_.stop && monitor_.stop()); },
                          [this, index](const Progress& progress) { report(index, progress.fraction); }};
    if (monitor.stop()) return;
    FitOptions options = options_;
    options.threads = threads;
    try {
      results_[index] = run_split(table_, splits_[index], options, monitor);
      ++ended_;
      report(index, 1);
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  void report(int index, double fraction) {
    if (!monitor_.progress) return;
    const std::scoped_lock lock(progress_mutex_);
    total_fraction_ += (fraction - fractions_[index]) / static_cast<double>(splits_.size());
    fractions_[index] = fraction;
    monitor_.progress(
        {fmt::format("{} of {} splits done", ended_.load(), splits_.size()), std::min(total_fraction_, 1.0)});
  }

  const Table& table_;
  std::span<const Split> splits_;
  const FitOptions& options_;
  const Monitor& monitor_;
  std::vector<std::optional<SplitResult>> results_;
  std::atomic<int> ended_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
  std::mutex progress_mutex_;
  std::vector<double> fractions_;
  double total_fraction_ = 0;
};

/// Each warning once; with its split's name unless every split gave it.
std::vector<std::string> distinct_warnings(const std::vector<SplitResult>& results) {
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
  std::vector<std::string> warnings;
  for (const auto& [warning, result] : firsts) {
    const bool general = counts.count(warning) == results.size();
    warnings.push_back(general ? warning : fmt::format("Split {}: {}", printable(result->name), warning));
  }
  return warnings;
}

}  // namespace

Model fit_split(const Table& table, const Split& split, const FitOptions& options, const Monitor& monitor) {
  FitOptions own = with_task_settled(table, options);
  if (own.checkpoint) *own.checkpoint += fmt::format(".split-{}", split.number);
  const std::vector<int> rows = all_rows(table);
  std::vector<int> train;
  std::set_difference(rows.begin(), rows.end(), split.test.begin(), split.test.end(), std::back_inserter(train));
  return fit(table.select_rows(train), own, monitor);
}

SplitResult score_model(const Model& model, const Table& test, std::optional<int> threads) {
  return {.fit = model.summary(),
          .committee = model.evaluate(test, {.threads = threads}),
          .best = model.evaluate(test, {.members = 1, .threads = threads})};
}

SplitResult run_split(const Table& table, const Split& split, const FitOptions& options, const Monitor& monitor) {
  try {
    const Model model = fit_split(table, split, options, monitor);
    SplitResult result = score_model(model, table.select_rows(split.test), options.threads);
    result.name = split.name;
    return result;
  } catch (const InputError& error) {
    throw InputError(fmt::format("Split {}: {}", printable(split.name), error.what()));
  }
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
  constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();
  std::vector<Estimate> result;
  for (std::size_t index = 0; !runs.empty() && index < runs.front().size(); ++index) {
    std::vector<double> values;
    for (const std::vector<Score>& run : runs) {
      if (!std::isnan(run.at(index).value)) values.push_back(run[index].value);
    }
    const auto count = static_cast<double>(values.size());
    const double mean = count > 0 ? std::accumulate(values.begin(), values.end(), 0.0) / count : kUnknown;
    double squares = 0;
    for (const double value : values) squares += square(value - mean);
    result.push_back({runs.front()[index].name, mean, count > 1 ? std::sqrt(squares / (count - 1) / count) : kUnknown});
  }
  return result;
}

CrossValidation cross_validate(const Table& table, const FitOptions& options, const SplitOptions& how,
                               const Monitor& monitor) {
  const auto start = std::chrono::steady_clock::now();
  check_options(options);
  const std::vector<Split> splits = make_splits(table, options, how);
  CrossValidation result{.splits = SplitRunner(table, splits, with_task_settled(table, options), monitor).run()};
  std::vector<std::vector<Score>> runs;
  runs.reserve(result.splits.size());
  for (const SplitResult& split : result.splits) runs.push_back(scores(split));
  result.estimates = estimates(runs);
  result.warnings = distinct_warnings(result.splits);
  result.interrupted = result.splits.size() < splits.size();
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

}  // namespace evinet
