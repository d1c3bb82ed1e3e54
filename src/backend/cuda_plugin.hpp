#pragma once
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "backend/select.hpp"
#include "rules/random.hpp"

// What libevinet and its CUDA plug-in agree on. The plug-in exports one C function and nothing else.
namespace evinet {

struct CudaPlugin {
  /// Every GPU that the driver shows. Throws InputError if there is none, or if the driver is too old.
  std::vector<GpuStatus> (*gpus)();
  /// A back end on usable GPUs, each named once.
  std::unique_ptr<Backend> (*make_backend)(const std::vector<int>& devices);
};

/// Returns null unless `stamp` is the plug-in's own.
using CudaPluginEntry = const CudaPlugin*(std::uint64_t stamp);
constexpr const char* kCudaPluginEntry = "evinet_cuda_plugin";
constexpr const char* kCudaPluginFile = "libevinet_cuda.so";

/// C++ objects cross the boundary, so both sides must have the same version and lay them out alike.
constexpr std::uint64_t cuda_plugin_stamp(std::string_view version) {
  std::uint64_t stamp = derive_key(0, sizeof(TrainJob), sizeof(TrainResult), sizeof(EvaluateJob), sizeof(Evaluation),
                                   sizeof(UnitProblem), sizeof(UnitJob), sizeof(UnitResult), sizeof(GpuStatus));
  for (const char letter : version) stamp = derive_key(stamp, letter);
  return stamp;
}

}  // namespace evinet
