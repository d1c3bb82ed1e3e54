#pragma once
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "evinet/fit.hpp"

namespace evinet {

class Plan;
class ResultFolder;

constexpr int kMaxRuns = 1'000'000;
constexpr int kMaxCombinations = 10'000;

/// What runs may use. What is left unset comes from the experiment file, and failing that is all there is.
struct Resources {
  std::optional<int> threads;
  std::vector<int> device;  ///< GPU numbers.
};

/// How an experiment stands.
struct BatchSummary {
  int ok = 0;
  int failed = 0;
  int missing = 0;
  std::vector<std::string> failures;  ///< Sentences on why runs failed.
  std::vector<std::string> warnings;
  std::string text;  ///< What `evinet batch` prints: the main figures of each combination.
};

/// The runs of an experiment file: one for each data set, combination of options, seed and split, numbered from 0 in
/// that order. It never changes, so copies are cheap.
class Experiment {
 public:
  /// Reads the file and its tables, and checks every combination. A mistake is an InputError that names its line.
  explicit Experiment(const std::filesystem::path& file);

  [[nodiscard]] int size() const;

  /// Writes CSV, a row for each run with its status in the folder `out`, if that is given. Changes nothing.
  void list(const std::optional<std::filesystem::path>& out, const std::function<void(std::string_view)>& write) const;

  /// `given`, completed for this machine. It has no GPUs if no run could use one. Throws InputError if a GPU that is
  /// asked for is not usable.
  [[nodiscard]] Resources resources(Resources given = {}) const;
  /// The same, but with only the GPUs that `given` or the file names. If they name none, CUDA is not loaded.
  [[nodiscard]] Resources requested(Resources given = {}) const;

  /// For a scheduler of your own: run_task(parcel(data_set(run)), task(run)) does a run on any machine.
  [[nodiscard]] int data_set(int run) const;
  /// Bytes that hold a data set's tables and splits.
  [[nodiscard]] std::string parcel(int data_set) const;
  [[nodiscard]] std::string task(int run) const;

 private:
  friend class Batch;
  std::shared_ptr<const Plan> plan_;
};

/// The text of the run's result file. If the fit fails, that says why. It reads and writes no file.
/// A run that `monitor` stops has no result, and throws std::runtime_error.
[[nodiscard]] std::string run_task(std::string_view parcel, std::string_view task, const Resources& resources = {},
                                   const Monitor& monitor = {});

/// An experiment and the folder of its results, which no other Batch can open while this one lives.
class Batch {
 public:
  /// Makes the folder if need be. Throws InputError if it cannot be written, is in use, or if a summary would replace
  /// a file that the experiment reads.
  Batch(const Experiment& experiment, const std::filesystem::path& out);
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch();

  /// The runs whose result is missing, damaged or a failure. Combinations take turns, so that a batch that is cut
  /// short can still be compared. Throws InputError if a result comes from a newer version of Evinet.
  [[nodiscard]] std::vector<int> pending(int threads = 1) const;

  /// Does the pending runs on this machine, saving each result as it comes, and returns how many it saved.
  /// A run that `monitor` stops leaves no result.
  int run(const Resources& resources = {}, const Monitor& monitor = {});

  /// Saves what run_task returned. Throws std::runtime_error if that is not a whole result of this run.
  void save(int run, std::string_view result);
  /// Records that a run could not be done, as when its worker kept dying.
  void save_failure(int run, const std::string& cause);

  /// Writes runs.csv, summary.csv and report.html from the results that there are.
  BatchSummary summarise(int threads = 1);

 private:
  [[nodiscard]] const Plan& plan() const { return *experiment_.plan_; }

  Experiment experiment_;
  std::unique_ptr<ResultFolder> folder_;
};

}  // namespace evinet
