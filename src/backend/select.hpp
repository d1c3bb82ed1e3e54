#pragma once
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "backend/backend.hpp"
#include "evinet/options.hpp"

namespace evinet {

struct GpuStatus {
  int number = 0;  ///< As `--device` takes it.
  std::string name;
  std::string capability;  ///< Compute capability, such as "9.0".
  std::uint64_t memory_bytes = 0;
  double peak_float_flops = 0;  ///< Lanes times clock times 2, without tensor cores.
  int multiprocessors = 0;
  bool slow_in_double = false;
  std::string why_unusable;  ///< Empty if it is usable.
};

struct BackendStatus {
  std::string name;          ///< "cpu", "cuda" or "reference".
  std::string why_unusable;  ///< The cause and the remedy. Empty if it is usable.
};

struct Hardware {
  std::vector<BackendStatus> backends;
  std::string simd_target;
  std::vector<GpuStatus> gpus;
};

/// What this machine offers. Loads the CUDA plug-in if there is a driver.
[[nodiscard]] Hardware survey_hardware();
/// The numbers of its GPUs that are usable.
[[nodiscard]] std::vector<int> usable_gpus();

/// The back end of that name, with the GPUs numbered `devices` (empty: GPU 0). `automatic` is that of
/// backend/routed_backend.hpp. `cuda` without usable GPUs throws InputError, which says why.
/// `automatic` calls `before_gpu`, if there is one, when it first has work that is worth loading CUDA for.
[[nodiscard]] std::unique_ptr<Backend> select_backend(BackendName name, const std::vector<int>& devices, int threads,
                                                      const std::function<void()>& before_gpu = {});

}  // namespace evinet
