#pragma once
#include <cuda_runtime.h>

#include <cstddef>
#include <functional>
#include <memory>

namespace evinet::emulation {

constexpr std::size_t kSharedBytes = std::size_t{48} * 1024;

/// Runs one block at a time. Each thread is a fiber that runs until it reaches a barrier or its end.
class Multiprocessor {
 public:
  Multiprocessor();
  Multiprocessor(const Multiprocessor&) = delete;
  Multiprocessor& operator=(const Multiprocessor&) = delete;
  ~Multiprocessor();

  /// Returns false if some threads ended while others waited at a barrier.
  bool run(dim3 grid, int threads, std::size_t shared_bytes, const std::function<void()>& thread);

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace evinet::emulation
