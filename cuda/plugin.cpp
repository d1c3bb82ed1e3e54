#include "backend/cuda_plugin.hpp"
#include "cuda_backend.hpp"
#include "runtime/gpus.hpp"

extern "C" [[gnu::visibility("default")]] const evinet::CudaPlugin* evinet_cuda_plugin(std::uint64_t stamp) {
  static constexpr evinet::CudaPlugin kPlugin{evinet::gpu::list_gpus, evinet::gpu::make_cuda_backend};
  return stamp == evinet::cuda_plugin_stamp(EVINET_PLUGIN_VERSION) ? &kPlugin : nullptr;
}
