#pragma once
#include <optional>
#include <string>
#include <vector>

#include "evinet/evinet.hpp"

// To add a command: give it fields here, a function below, and its arguments in arguments.cpp.
namespace evinet::cli {

constexpr int kExitDone = 0;
constexpr int kExitFailure = 1;
constexpr int kExitBadInput = 2;
constexpr int kExitInterrupted = 130;

/// What the command line said. Each command reads its own part.
struct Arguments {
  int (*command)(const Arguments&) = nullptr;
  std::optional<std::string> model;
  std::optional<int> size;
  std::optional<std::string> table;
  std::optional<std::string> out;
  bool json = false;
  bool quiet = false;
  ReadOptions read;
  FitOptions fit;  ///< Commands that use a model take `members` and `threads` from here too.
  SplitOptions split;
  double level = PredictOptions().level;
  std::vector<double> quantiles;
  std::vector<std::string> keep;
  std::string format;
  std::string prefix = ExportOptions().prefix;
  bool plain = false;
  std::optional<std::string> precision;
  std::string experiment;
  std::optional<std::string> folder;
  bool dry_run = false;
  SuggestOptions suggest;
  std::optional<std::string> candidates;
  std::vector<Range> range;
  std::string sought;
};

/// Throws InputError for bad usage. If it has printed the help or the version, there is no command.
[[nodiscard]] Arguments parse_arguments(int argc, const char* const* argv);

/// Throws InputError if --out cannot be written or names a file that the command reads.
void check_paths(const Arguments& arguments);

/// `names` with those that a comma split, as in --target "mass, kg", joined again if `table` has only the whole name.
[[nodiscard]] std::vector<std::string> rejoined(const Table& table, const std::vector<std::string>& names);

// Each returns the exit status.
int run_fit(const Arguments& arguments);
int run_cv(const Arguments& arguments);
int run_batch(const Arguments& arguments);
int run_predict(const Arguments& arguments);
int run_evaluate(const Arguments& arguments);
int run_suggest(const Arguments& arguments);
int run_explain(const Arguments& arguments);
int run_invert(const Arguments& arguments);
int run_show(const Arguments& arguments);
int run_devices(const Arguments& arguments);
int run_report(const Arguments& arguments);
int run_export(const Arguments& arguments);

}  // namespace evinet::cli
