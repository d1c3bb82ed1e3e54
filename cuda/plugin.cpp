#include "backend/cuda_plugin.hpp"
#include "cuda_backend.hpp"
#include "runtime/gpus.hpp"

extern "C" [[gnu::visibility("default")]] const evinet::CudaPlugin* evinet_cuda_plugin(std::uint64_t stamp) {
  static constexpr evinet::CudaPlugin kPlugin{
      .gpus = evinet::gpu::list_gpus,
      .make_backend = [](const std::vector<int>& devices) { return evinet::gpu::make_cuda_backend({devices}); }};
  return stamp == evinet::cuda_plugin_stamp(EVINET_PLUGIN_VERSION) ? &kPlugin : nullptr;
}
