#pragma once
#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

#include "backend/cuda_plugin.hpp"
#include "runtime/algebra.hpp"
#include "runtime/memory.hpp"

namespace evinet::gpu {

/// A stream with its own library handles and memory. One host thread at a time drives it, with its GPU current. While
/// one queue packs jobs or works on a few stragglers, the others keep the GPU busy.
class Queue {
 public:
  explicit Queue(decltype(CudaSettings::time_stage) time_stage = {});

  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }
  /// The libraries take a good part of a second to start, so that waits until a job needs them.
  [[nodiscard]] Algebra& algebra();

  /// Sets the queue's share of the GPU's memory, and gives back what it holds if that is more.
  void set_allowance(std::size_t bytes);
  [[nodiscard]] std::size_t held() const { return arena_.size() + (algebra_ ? algebra_->held() : 0); }
  void release();

  /// Calls `lay_out(Carver&)` twice: to count the bytes, and to hand them out. They replace the queue's earlier arrays.
  /// Throws OutOfDeviceMemory if the GPU has no room, or if they pass the allowance and there are `jobs` to divide.
  template <class LayOut>
  void allocate(std::size_t jobs, const LayOut& lay_out) {
    Carver counter;
    lay_out(counter);
    Carver carver(reserve(counter, jobs > 1));
    lay_out(carver);
  }

  /// The twin, in pinned host memory, of an array that was taken before Carver::end_mirror.
  template <class T>
  [[nodiscard]] std::remove_const_t<T>* mirror(T* on_device) const {
    const std::ptrdiff_t offset = reinterpret_cast<const char*>(on_device) - arena_.start();
    return reinterpret_cast<std::remove_const_t<T>*>(mirror_.start() + offset);
  }
  /// These queue a copy of the arrays from `first` to `end`, from their twins or to them. The host may neither change
  /// the one nor read the other until wait() has returned.
  void send(void* first, const void* end);
  void fetch(const void* first, const void* end);
  void wait();

  /// For bulky arrays without a twin. These copies have ended when they return.
  template <class T>
  void upload(T* to, const std::vector<T>& from) {
    copy(to, from.data(), from.size() * sizeof(T), cudaMemcpyHostToDevice);
    wait();
  }
  template <class T>
  [[nodiscard]] std::vector<T> download(const T* from, std::size_t count) {
    std::vector<T> to(count);
    copy(to.data(), from, count * sizeof(T), cudaMemcpyDeviceToHost);
    wait();
    return to;
  }

  /// Calls `work`, which queues a stage on the stream; see CudaSettings::time_stage.
  template <class Work>
  void stage(std::string_view name, const Work& work) {
    if (!time_stage_) return work();
    const auto start = std::chrono::steady_clock::now();
    work();
    wait();
    time_stage_(name, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }

 private:
  struct DestroyStream {
    void operator()(cudaStream_t stream) const { released(cudaStreamDestroy(stream)); }
  };

  char* reserve(const Carver& counter, bool divisible);
  void copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind);

  decltype(CudaSettings::time_stage) time_stage_;
  std::unique_ptr<std::remove_pointer_t<cudaStream_t>, DestroyStream> stream_;
  std::optional<Algebra> algebra_;
  DeviceBuffer arena_;
  PinnedBuffer mirror_;
  bool copying_ = false;
  std::size_t allowance_ = 0;
};

}  // namespace evinet::gpu
