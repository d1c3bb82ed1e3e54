#pragma once
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "evinet/batch.hpp"
#include "study/data_set.hpp"

namespace evinet {

/// One combination of options on one data set. Its runs are numbered in a row: seed by seed, and split by split.
struct Cell {
  int data = 0;
  std::string label;  ///< What the grid set: "method=evolve fitness=bic".
  FitOptions options;
  std::vector<std::string> varied;  ///< Its value for each of Plan::varied; empty if that is left to the preset.
  int first = 0;
  int runs = 0;
};

/// All that decides a run's result, given its data set.
struct RunSpec {
  FitOptions options;  ///< With the seed; without threads and devices.
  int split = 0;
};

/// An experiment file, checked and laid out as runs. They are worked out from their numbers, and not stored.
class Plan {
 public:
  std::filesystem::path file;
  std::vector<std::uint64_t> seeds;
  std::vector<DataSet> data;
  std::vector<Cell> cells;          ///< Data set by data set.
  std::vector<std::string> varied;  ///< The options that a grid names.
  Resources resources;

  [[nodiscard]] int size() const { return cells.back().first + cells.back().runs; }
  /// Throws std::out_of_range if there is no such run.
  [[nodiscard]] int cell_of(int run) const;
  [[nodiscard]] const DataSet& data_of(int run) const { return data[cells[cell_of(run)].data]; }
  [[nodiscard]] RunSpec spec(int run) const;
  [[nodiscard]] std::string key(int run) const;
};

/// Throws InputError, with the line, for any mistake in the file or its tables.
[[nodiscard]] Plan make_plan(const std::filesystem::path& path);

/// A run's identity, as JSON: the content of its tables, its test rows, and the options that differ from the defaults.
/// Stored results are found by this text, so it must never change for a run that exists today.
[[nodiscard]] std::string run_identity(const DataSet& data, const RunSpec& spec);
/// A digest of that.
[[nodiscard]] std::string run_key(const DataSet& data, const RunSpec& spec);

}  // namespace evinet
