#include "backend/cuda_loader.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>

#include "evinet/error.hpp"

// cuda/CMakeLists.txt defines EVINET_PLUGIN_VERSION, and EVINET_PLUGIN_ABSENCE: why the plug-in may be missing.
namespace evinet {

CudaSearch default_cuda_search() {
  CudaSearch search;
  if (Dl_info library{}; dladdr(reinterpret_cast<void*>(&default_cuda_search), &library) != 0) {
    search.folders.push_back(std::filesystem::absolute(library.dli_fname).parent_path());
  }
  std::error_code error;
  const auto program = std::filesystem::read_symlink("/proc/self/exe", error);
  if (!error) search.folders.push_back(program.parent_path());
  return search;
}

CudaPlugin load_cuda_plugin(const CudaSearch& search) {
  if (dlopen(search.driver.c_str(), RTLD_LAZY | RTLD_LOCAL) == nullptr) {
    throw InputError(fmt::format("there is no NVIDIA driver ({} did not load). If this machine has a GPU, install one.",
                                 search.driver));
  }
  const auto folder = std::find_if(search.folders.begin(), search.folders.end(), [](const auto& candidate) {
    std::error_code ignored;
    return std::filesystem::exists(candidate / kCudaPluginFile, ignored);
  });
  if (folder == search.folders.end()) {
    throw InputError(fmt::format("the plug-in {} is not beside libevinet or the program. {}", kCudaPluginFile,
                                 EVINET_PLUGIN_ABSENCE));
  }
  const std::string path = *folder / kCudaPluginFile;
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw InputError(fmt::format(
        "the plug-in {} did not load ({}). It needs cuBLAS and cuSOLVER from the CUDA toolkit that built it; add their "
        "folder to LD_LIBRARY_PATH, or build Evinet again.",
        path, dlerror()));
  }
  auto* entry = reinterpret_cast<CudaPluginEntry*>(dlsym(library, kCudaPluginEntry));
  const CudaPlugin* plugin = entry != nullptr ? entry(cuda_plugin_stamp(EVINET_PLUGIN_VERSION)) : nullptr;
  if (plugin == nullptr) {
    throw InputError(fmt::format("the plug-in {} does not belong to this build of Evinet {}. Install the two together.",
                                 path, EVINET_PLUGIN_VERSION));
  }
  return *plugin;
}

void check_devices(const std::vector<int>& devices, const std::vector<GpuStatus>& gpus) {
  for (const int number : devices) {
    if (number < 0 || number >= gpus.size()) {
      throw InputError(
          fmt::format("there is no GPU {}. `evinet devices` lists the {} here, numbered from 0.", number, gpus.size()));
    }
    const GpuStatus& gpu = gpus[number];
    if (!gpu.why_unusable.empty()) throw InputError(fmt::format("GPU {} ({}): {}", number, gpu.name, gpu.why_unusable));
  }
}

}  // namespace evinet
