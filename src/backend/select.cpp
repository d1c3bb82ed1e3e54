#include "backend/select.hpp"

#include <algorithm>
#include <limits>

#include "backend/cuda_loader.hpp"
#include "backend/routed_backend.hpp"
#include "base/phrase.hpp"
#include "evinet/error.hpp"
#include "evinet/option_table.hpp"

namespace evinet {
namespace {

Destination start_cuda(const std::vector<int>& devices) {
  CudaSettings settings;
  if (!devices.empty()) settings.devices = devices;
  const CudaPlugin plugin = load_cuda_plugin(default_cuda_search());
  const std::vector<GpuStatus> gpus = plugin.gpus();
  check_devices(settings.devices, gpus);
  // Each gets an equal part of a batch, so the weakest sets the pace.
  int multiprocessors = std::numeric_limits<int>::max();
  bool slow_in_double = false;
  for (const int number : settings.devices) {
    multiprocessors = std::min(multiprocessors, gpus[number].multiprocessors);
    slow_in_double = slow_in_double || gpus[number].slow_in_double;
  }
  return {plugin.make_backend(settings),
          gpu_of(multiprocessors * static_cast<int>(settings.devices.size()), slow_in_double)};
}

Destination start_cuda_if_usable(const std::vector<int>& devices) {
  try {
    return start_cuda(devices);
  } catch (const InputError&) {
    return {};
  }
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

std::vector<int> usable_gpus() {
  std::vector<int> numbers;
  for (const GpuStatus& gpu : survey_hardware().gpus) {
    if (gpu.why_unusable.empty()) numbers.push_back(gpu.number);
  }
  return numbers;
}

std::unique_ptr<Backend> select_backend(BackendName name, const std::vector<int>& devices, int threads,
                                        const std::function<void()>& before_gpu) {
  if (name == BackendName::reference) return make_reference_backend(threads);
  if (name == BackendName::cpu) return make_cpu_backend(threads);
  if (name == BackendName::automatic) {
    // The machine's cores, and not `threads`, which must not change the model.
    return make_routed_backend({make_cpu_backend(threads), cpu_of(thread_count({}))}, [devices, before_gpu] {
      if (before_gpu) before_gpu();
      return start_cuda_if_usable(devices);
    });
  }
  try {
    return make_gpu_first_backend(make_cpu_backend(threads), start_cuda(devices).backend);
  } catch (const InputError& error) {
    throw InputError(phrase("{backend} cuda: {}", error.what()), phrase("Or use {backend} cpu."));
  }
}

}  // namespace evinet
