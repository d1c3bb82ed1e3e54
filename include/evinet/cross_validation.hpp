#pragma once
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "evinet/fit.hpp"

namespace evinet {

constexpr int kDefaultFolds = 10;

/// How to split a table. Set at most one of `folds`, `fold_file` and `splits`; with none there are kDefaultFolds.
struct SplitOptions {
  /// Random folds, drawn from FitOptions::seed and stratified for classes.
  std::optional<int> folds;
  /// A table with one row for each row of the data; rows with the same value in `fold_column` form a fold.
  std::optional<std::string> fold_file;
  std::optional<std::string> fold_column;
  /// A text file whose line k lists the test rows of split k, counted from 0.
  std::optional<std::string> splits;
  /// Run only this many splits.
  std::optional<int> first;
};

/// All rows that it does not test are a split's training rows.
struct Split {
  int number = 0;         ///< From 0.
  std::string name;       ///< The fold's value in a fold file; otherwise the number.
  std::vector<int> test;  ///< Ascending.
};

/// Throws InputError, before any training, if the options or files do not give usable splits.
[[nodiscard]] std::vector<Split> make_splits(const Table& table, const FitOptions& options, const SplitOptions& how);

struct SplitResult {
  std::string name;
  Summary fit;        ///< Of the model fitted to the training rows.
  Metrics committee;  ///< That model on the test rows.
  Metrics best;       ///< Its best network alone on the test rows.
};

/// Fits the training rows from scratch, preprocessing included. Only whether the task is regression or classification
/// is taken from the whole table. A checkpoint's path gets ".split-NUMBER" appended.
[[nodiscard]] Model fit_split(const Table& table, const Split& split, const FitOptions& options,
                              const Monitor& monitor = {});

/// Scores `model` and its best network on `test`. The result has no name.
[[nodiscard]] SplitResult score_model(const Model& model, const Table& test, std::optional<int> threads = {});

/// fit_split, then score_model on the split's test rows. An InputError names the split.
[[nodiscard]] SplitResult run_split(const Table& table, const Split& split, const FitOptions& options,
                                    const Monitor& monitor = {});

/// The committee's scores; the best network's, each with "best_" before its name; then weights, hidden_units, members,
/// total_weights and seconds.
[[nodiscard]] std::vector<Score> scores(const SplitResult& result);

struct Estimate {
  std::string name;
  double mean = 0;
  double standard_error = 0;  ///< The sample standard deviation over the root of the count; NaN for one value.
};

/// For each score of `runs`, which all list the same names, the estimate from its values that are not NaN.
[[nodiscard]] std::vector<Estimate> estimates(std::span<const std::vector<Score>> runs);

struct CrossValidation {
  std::vector<SplitResult> splits;  ///< If the run was interrupted, those that had ended.
  std::vector<Estimate> estimates;
  std::vector<std::string> warnings;
  double seconds = 0;
  bool interrupted = false;
};

/// Runs every split, side by side where that pays; the results do not depend on the number of threads.
/// A time limit applies to each split.
[[nodiscard]] CrossValidation cross_validate(const Table& table, const FitOptions& options,
                                             const SplitOptions& how = {}, const Monitor& monitor = {});

/// What `evinet cv` prints, without and with --json. The text leaves out the warnings.
[[nodiscard]] std::string to_text(const CrossValidation& result);
[[nodiscard]] std::string to_json(const CrossValidation& result);

}  // namespace evinet
