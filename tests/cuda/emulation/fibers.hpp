#pragma once
#include <cuda_runtime.h>

#include <cstddef>
#include <functional>
#include <memory>

#include "machine.hpp"

namespace evinet::emulation {

/// The most that any GPU offers a block.
constexpr std::size_t kMostSharedBytes = std::size_t{227} * 1024;

/// Runs one block at a time. Each thread is a fiber that runs until it reaches a barrier, a tensor product or its end.
class Multiprocessor {
 public:
  Multiprocessor();
  Multiprocessor(const Multiprocessor&) = delete;
  Multiprocessor& operator=(const Multiprocessor&) = delete;
  ~Multiprocessor();

  /// Returns the products that the threads made. Aborts if some of them wait where others never come.
  Products run(dim3 grid, int threads, std::size_t shared_bytes, TensorCores tensor_cores,
               const std::function<void()>& thread);

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace evinet::emulation
