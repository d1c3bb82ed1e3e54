#include "backend/select.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backend/cuda_loader.hpp"
#include "evinet/error.hpp"

namespace evinet {
namespace {

/// Loading the CUDA libraries and starting a GPU takes a second or two, in which a multi-core CPU does about this many
/// operations. It ignores the number of threads, which must not change the model.
constexpr double kWorkThatRepaysAGpu = 1e12;

std::unique_ptr<Backend> start_cuda(std::vector<int> devices) {
  if (devices.empty()) devices = {0};
  const CudaSearch search = default_cuda_search();
  const CudaPlugin& plugin = load_cuda_plugin(search);
  check_devices(devices, plugin.gpus());
  return plugin.make_backend(devices);
}

}  // namespace

Hardware survey_hardware() {
  Hardware hardware{.simd_target = std::string(cpu_simd_target())};
  std::string why_no_cuda;
  try {
    hardware.gpus = load_cuda_plugin(default_cuda_search()).gpus();
    const auto usable = [](const GpuStatus& gpu) { return gpu.why_unusable.empty(); };
    if (std::none_of(hardware.gpus.begin(), hardware.gpus.end(), usable)) check_devices({0}, hardware.gpus);
  } catch (const InputError& error) {
    why_no_cuda = error.what();
  }
  hardware.backends = {{"cpu", ""}, {"cuda", why_no_cuda}, {"reference", ""}};
  return hardware;
}

std::unique_ptr<Backend> select_backend(BackendName name, const std::vector<int>& devices, int threads, double work) {
  if (name == BackendName::reference) return make_reference_backend(threads);
  if (name == BackendName::cuda || (name == BackendName::automatic && work >= kWorkThatRepaysAGpu)) {
    try {
      return start_cuda(devices);
    } catch (const InputError& error) {
      if (name == BackendName::cuda) {
        throw InputError(fmt::format("--backend cuda: {} Or use --backend cpu.", error.what()));
      }
    }
  }
  return make_cpu_backend(threads);
}

}  // namespace evinet
