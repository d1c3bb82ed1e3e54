#pragma once
#include <functional>
#include <span>

#include "evinet/batch.hpp"

namespace evinet {

struct LaneJob {
  int run = 0;
  int cell = 0;  ///< The runs of a cell are alike in size.
  bool may_use_gpu = false;
};

/// Does a run on its share of the machine, and returns whether a GPU trained it.
using LaneWork = std::function<bool(int run, const Resources& share, const Monitor& monitor)>;

/// Does `jobs` side by side, in order. First each of `gpus` takes one run at a time, and the threads are divided among
/// them. Once a run has been offered a GPU and not used it, the rest of its cell joins the runs for the CPU. Those
/// follow, one for each thread, or with several threads each if they are few.
/// An exception from `work` stops the other runs, and is thrown.
void fill_machine(std::span<const LaneJob> jobs, int threads, std::span<const int> gpus, const LaneWork& work,
                  const Monitor& monitor);

}  // namespace evinet
