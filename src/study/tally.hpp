#pragma once
#include <array>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "evinet/cross_validation.hpp"
#include "network/history.hpp"
#include "study/plan.hpp"
#include "study/result_file.hpp"

namespace evinet {

/// The mean and standard error of the values that are not NaN.
[[nodiscard]] Estimate estimate_of(const std::string& name, std::vector<double> values);

/// A mean over runs at each step of a sequence, such as generations. Runs may differ in length.
struct MeanCurve {
  std::vector<double> sums;
  std::vector<int> counts;

  void add(std::size_t step, double value);
  [[nodiscard]] std::vector<double> means() const;
};

/// Best, mean and worst.
using SpreadCurves = std::array<MeanCurve, 3>;

/// A run's result without the bulk of its model.
struct RunOutline {
  RunStatus status = RunStatus::missing;
  RunRecord record;
  Summary summary;
  History history;
};

[[nodiscard]] RunOutline outline_of(std::optional<RunRecord> result);

/// What the summaries need of a cell's results, which are added one at a time.
struct CellTally {
  int ok = 0;
  int failed = 0;
  int missing = 0;
  bool classifies = false;
  /// For each score, a value for each of the cell's runs; NaN where it has none.
  std::map<std::string, std::vector<double>, std::less<>> values;
  SpreadCurves fitness;
  SpreadCurves weights;
  MeanCurve last_population;
  std::map<std::string, int> shapes;  ///< How many runs chose each best network.
  std::string first_key;              ///< Of the first run that has a model.

  /// `place` counts from 0 among the cell's `runs`.
  void add(int place, int runs, const RunOutline& run);
  [[nodiscard]] Estimate estimate(const std::string& name) const;
  /// The main measure of error: "rmse" or "error_rate".
  [[nodiscard]] std::string error_name() const { return classifies ? "error_rate" : "rmse"; }
};

/// Sentences, each with the number of runs that gave it. Only the first few different ones are kept.
class MessageCounts {
 public:
  void add(const std::string& where, const std::string& message);
  /// As in "3 runs of yacht `verb`: message".
  [[nodiscard]] std::vector<std::string> sentences(std::string_view verb) const;

 private:
  std::map<std::pair<std::string, std::string>, int> counts_;
  int others_ = 0;
};

struct ExperimentTally {
  std::vector<CellTally> cells;  ///< One for each of the plan's.
  MessageCounts failures;
  MessageCounts warnings;
  std::set<std::string> versions;
  std::set<std::string> hardware;
};

}  // namespace evinet
