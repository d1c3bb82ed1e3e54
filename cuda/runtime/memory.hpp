#pragma once
#include <cstddef>
#include <memory>

#include "platform.hpp"
#include "runtime/status.hpp"

namespace evinet::gpu {

template <class T>
EVINET_HOST_DEVICE constexpr T ceil_div(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
EVINET_HOST_DEVICE constexpr T round_up(T value, T multiple) {
  return ceil_div(value, multiple) * multiple;
}

/// One allocation. It only grows, since allocating and freeing stall every stream.
template <cudaError_t (*allocate)(void**, std::size_t), cudaError_t (*free)(void*)>
class Buffer {
 public:
  /// The contents are lost if it has to grow.
  char* reserve(std::size_t bytes) {
    if (bytes > size_) {
      release();
      void* memory = nullptr;
      check(allocate(&memory, bytes), "a network and its data");
      memory_.reset(static_cast<char*>(memory));
      size_ = bytes;
    }
    return start();
  }
  void release() {
    memory_.reset();
    size_ = 0;
  }
  [[nodiscard]] char* start() const { return memory_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  struct Free {
    void operator()(char* memory) const { released(free(memory)); }
  };
  std::unique_ptr<char, Free> memory_;
  std::size_t size_ = 0;
};

/// On the current GPU.
using DeviceBuffer = Buffer<cudaMalloc, cudaFree>;
/// On the host, where a GPU can read and write it while the host goes on.
using PinnedBuffer = Buffer<cudaMallocHost, cudaFreeHost>;

/// Cuts one allocation into arrays. Without an allocation it only counts the bytes, so the code that lays a batch out
/// also says how much memory it needs.
class Carver {
 public:
  Carver() = default;
  explicit Carver(char* base) : base_(base) {}

  template <class T>
  T* take(std::size_t count) {
    char* start = base_ != nullptr ? base_ + used_ : nullptr;
    if (start != nullptr) mark_used(start, count * sizeof(T));
    used_ += round_up(count * sizeof(T) + 1, kAlignment);  // Always leaves a gap, where tests catch an overrun.
    return reinterpret_cast<T*>(start);
  }
  [[nodiscard]] std::size_t used() const { return used_; }

  /// The arrays so far get twins on the host; see Queue::mirror.
  void end_mirror() { mirrored_ = used_; }
  [[nodiscard]] std::size_t mirrored() const { return mirrored_; }

 private:
  static constexpr std::size_t kAlignment = 256;  // As cudaMalloc's, which cuBLAS and cuSOLVER assume.
  char* base_ = nullptr;
  std::size_t used_ = 0;
  std::size_t mirrored_ = 0;
};

}  // namespace evinet::gpu
