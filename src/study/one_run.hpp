#pragma once
#include <optional>
#include <string>
#include <vector>

#include "study/plan.hpp"
#include "study/result_file.hpp"
#include "study/scheduler.hpp"

namespace evinet {

/// The scores that a run may have, in the order of the CSV files.
[[nodiscard]] const std::vector<std::string>& run_score_names();

/// Trains and scores on `share`, which holds one GPU at most. Any failure is returned as a record without a model.
/// A run that its monitor stops has no record.
[[nodiscard]] std::optional<RunRecord> do_run(const DataSet& data, const RunSpec& spec, const Share& share);

/// The record of a run that could not be done.
[[nodiscard]] RunRecord failed_run(const DataSet& data, const RunSpec& spec, const std::string& cause);

}  // namespace evinet
