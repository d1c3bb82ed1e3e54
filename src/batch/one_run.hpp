#pragma once
#include <optional>
#include <string>
#include <vector>

#include "batch/plan.hpp"
#include "batch/result_file.hpp"

namespace evinet {

/// The scores that a run may have, in the order of the CSV files.
[[nodiscard]] const std::vector<std::string>& run_score_names();

/// Trains and scores on `resources`, which hold one GPU at most. Any failure is returned as a record without a model.
/// A run that `monitor` stops has no record.
[[nodiscard]] std::optional<RunRecord> do_run(const DataSet& data, const RunSpec& spec, const Resources& resources,
                                              const Monitor& monitor);

/// The record of a run that could not be done.
[[nodiscard]] RunRecord failed_run(const DataSet& data, const RunSpec& spec, const std::string& cause);

/// Whether the back end that `options` ask for can be a GPU.
[[nodiscard]] inline bool may_use_gpu(const FitOptions& options) {
  return options.backend == BackendName::automatic || options.backend == BackendName::cuda;
}

}  // namespace evinet
