#pragma once
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "evinet/cross_validation.hpp"
#include "evinet/table.hpp"
#include "study/experiment_file.hpp"

namespace evinet {

/// What a [[data]] block gives: the rows that its runs train on and are scored on.
struct DataSet {
  std::string name;
  Block block;
  Table table;
  std::optional<Table> test_table;
  std::optional<SplitOptions> how;  ///< Unset: a run trains on all rows.
  std::vector<Split> listed;        ///< The splits, if a file lists them. Random folds depend on the seed.
  int splits = 1;
  std::string content;  ///< A hash of the tables.

  /// Split `number` of a data set that has `how`.
  [[nodiscard]] Split split(int number, const FitOptions& options) const;
  /// Empty without `how`.
  [[nodiscard]] std::string split_name(int number) const;
  [[nodiscard]] std::vector<std::filesystem::path> files() const;
};

/// The names in a [[data]] block that are not options of fit.
[[nodiscard]] const std::vector<std::string>& data_setting_names();

/// Reads the tables. The splits are made by check_data_set.
[[nodiscard]] DataSet read_data_set(const ExperimentFile& file, const Block& block);

/// Throws InputError unless runs with `options` can be trained and scored on every split. Sets `listed` and `splits`.
void check_data_set(DataSet& data, const FitOptions& options);

/// A data set as bytes that the same version of Evinet can open on another machine.
[[nodiscard]] std::string pack_data_set(const DataSet& data);
[[nodiscard]] DataSet unpack_data_set(std::string_view parcel);

}  // namespace evinet
