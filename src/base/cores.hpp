#pragma once
#include <filesystem>
#include <optional>

// How many threads this process can keep busy.
namespace evinet {

/// OMP_NUM_THREADS, by which joblib, Dask and batch systems share out a machine. Without it, the cores that this thread
/// may run on, or its CPU quota if that is less.
[[nodiscard]] int default_threads();

/// The tightest CPU quota of this process's control groups, v1 or v2, and of those above them, rounded up to whole
/// cores. `root` is the folder that holds /proc and /sys.
[[nodiscard]] std::optional<int> cpu_quota(const std::filesystem::path& root);

}  // namespace evinet
