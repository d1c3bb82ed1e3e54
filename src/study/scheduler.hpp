#pragma once
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "evinet/cross_validation.hpp"

// Shares a machine among the fits of a cross-validation or an experiment.
namespace evinet {

/// What one fit may use.
struct Share {
  std::optional<int> threads;
  std::vector<int> device;
  Monitor monitor;
  std::function<void()> before_gpu;  ///< See select_backend.

  /// evinet::fit on this share, or evinet::fit_split if there is a split.
  [[nodiscard]] Model fit(const Table& table, FitOptions options, const std::optional<Split>& split) const;
};

struct FitJob {
  int number = 0;
  int kind = 0;  ///< Fits of one kind are alike in size.
  bool starts_on_gpu = false;
};

struct Study {
  std::vector<FitJob> jobs;
  std::string_view noun;  ///< What the progress counts: "splits".
  int threads = 1;
  /// The sets of devices that fits run on. It may load CUDA, so it is not called until a fit needs
  /// a GPU.
  std::function<std::vector<std::vector<int>>()> gpus;
  /// Does a job. Exceptions that are not std::exception must pass through it.
  std::function<void(int number, const Share& share)> work;
};

/// Does the jobs side by side, in order, with the threads divided among those that run at one time:
///  1. On the cores, unless they start on a GPU. A fit that asks for a GPU is dropped, and its kind waits for step 2.
///  2. On the GPUs, one fit at a time on each set of devices.
/// An exception from the work stops the other fits, and is thrown.
void run_study(const Study& study, const Monitor& monitor);

}  // namespace evinet
