#pragma once
#include <filesystem>
#include <string>
#include <vector>

#include "backend/cuda_plugin.hpp"

namespace evinet {

struct CudaSearch {
  std::string driver = "libcuda.so.1";
  std::vector<std::filesystem::path> folders;  ///< Where the plug-in may be, in order.
};

/// The folders of libevinet and of the running program.
[[nodiscard]] CudaSearch default_cuda_search();

/// Loads the plug-in, for good. It brings in hundreds of megabytes of libraries, so the driver is looked for first.
/// Throws InputError, with the cause and the remedy, if either is missing or the plug-in does not fit.
[[nodiscard]] CudaPlugin load_cuda_plugin(const CudaSearch& search);

/// Throws InputError unless `devices` are usable GPUs.
void check_devices(const std::vector<int>& devices, const std::vector<GpuStatus>& gpus);

}  // namespace evinet
