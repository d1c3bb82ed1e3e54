#pragma once
#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "backend/backend.hpp"

namespace evinet::gpu {

struct Settings {
  std::vector<int> devices = {0};
  /// Whether J^T J is summed and solved in float where that is accurate enough. Unset: if a GPU is slow in double.
  std::optional<bool> float_algebra;
  /// Working memory on each GPU, the data apart. Unset: most of what is free.
  std::optional<std::size_t> memory_limit;
};

/// Throws InputError if a GPU cannot be started, as when another program has it to itself.
[[nodiscard]] std::unique_ptr<Backend> make_cuda_backend(const Settings& settings);

}  // namespace evinet::gpu
