#pragma once
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "backend/select.hpp"
#include "evinet/error.hpp"
#include "rules/random.hpp"

// What libevinet and its CUDA plug-in agree on. The plug-in exports one C function and nothing else.
namespace evinet {

/// Fits name only the devices. The rest is for tests and benchmarks, which compare the variants in one build.
struct CudaSettings {
  std::vector<int> devices = {0};  ///< Usable GPUs, each named once.
  /// Whether the Gram and solve kernels take every network that fits in them. Otherwise cuBLAS and cuSOLVER take all.
  bool fused = true;
  /// Whether the Gram kernel sums doubles on tensor cores. Unset: if the GPUs are fast in double and pass a self-test.
  std::optional<bool> tensor_sums;
  /// Whether rows go through a network in float where that is accurate enough.
  bool float_passes = true;
  /// Whether J^T J of such a pass is also summed and factorised in float. Unset: if a GPU is slow in double.
  std::optional<bool> float_algebra;
  /// Working memory on each GPU, the data apart. Unset: most of what is free.
  std::optional<std::size_t> memory_limit;
  /// If set, a GPU does one stage at a time, and this is told how long each took. It is called from the GPU's thread.
  std::function<void(std::string_view stage, double seconds)> time_stage;
};

struct CudaVariant {
  std::string_view name;
  CudaSettings settings;
};

/// Between them these run every kernel. `tensor` is the default where double is fast, and `float` elsewhere.
inline std::vector<CudaVariant> cuda_variants() {
  return {{"tensor", {.tensor_sums = true, .float_algebra = false}},
          {"plain", {.tensor_sums = false, .float_algebra = false}},
          {"float", {.tensor_sums = false, .float_algebra = true}},
          {"tensor_double", {.tensor_sums = true, .float_passes = false, .float_algebra = false}},
          {"plain_double", {.tensor_sums = false, .float_passes = false, .float_algebra = false}},
          {"library", {.fused = false, .float_algebra = false}},
          {"library_float", {.fused = false, .float_algebra = true}}};
}

struct CudaPlugin {
  /// Every GPU that the driver shows. Throws InputError if there is none, or if the driver is too old.
  std::vector<GpuStatus> (*gpus)();
  /// Throws InputError if a GPU cannot be started, or if it fails the self-test of tensor sums that were asked for.
  std::unique_ptr<Backend> (*make_backend)(const CudaSettings& settings);
};

/// Returns null unless `stamp` is the plug-in's own.
using CudaPluginEntry = const CudaPlugin*(std::uint64_t stamp);
constexpr const char* kCudaPluginEntry = "evinet_cuda_plugin";
constexpr const char* kCudaPluginFile = "libevinet_cuda.so";

/// C++ objects cross the boundary, so both sides must have the same version and lay them out alike.
constexpr std::uint64_t cuda_plugin_stamp(std::string_view version) {
  std::uint64_t stamp =
      derive_key(0, sizeof(TrainJob), sizeof(TrainResult), sizeof(EvaluateJob), sizeof(Evaluation), sizeof(UnitProblem),
                 sizeof(UnitJob), sizeof(UnitResult), sizeof(KernelJob), sizeof(KernelResult), sizeof(SampleProblem),
                 sizeof(SampleJob), sizeof(SampleResult), sizeof(GpuStatus), sizeof(CudaSettings), sizeof(InputError));
  for (const char letter : version) stamp = derive_key(stamp, letter);
  return stamp;
}

}  // namespace evinet
