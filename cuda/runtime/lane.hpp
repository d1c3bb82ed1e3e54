#pragma once
#include <cstddef>
#include <memory>
#include <type_traits>
#include <vector>

#include "runtime/algebra.hpp"
#include "runtime/memory.hpp"

namespace evinet::gpu {

/// A stream with its own library handles and memory. One host thread at a time drives it, with its GPU current. While
/// one lane waits for a count or works on a few stragglers, the others keep the GPU busy.
class Lane {
 public:
  Lane();

  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }
  [[nodiscard]] Algebra& algebra() { return algebra_; }

  /// Sets the lane's share of the GPU's memory, and gives back what it holds if that is more.
  void set_allowance(std::size_t bytes);
  [[nodiscard]] std::size_t held() const { return arena_.size() + algebra_.held(); }
  void release();

  /// Calls `lay_out(Carver&)` twice: to count the bytes, and to hand them out. They replace the lane's earlier arrays.
  /// Throws OutOfDeviceMemory if the GPU has no room, or if they pass the allowance and there are `jobs` to divide.
  template <class LayOut>
  void allocate(std::size_t jobs, const LayOut& lay_out) {
    Carver counter;
    lay_out(counter);
    Carver carver(reserve(counter.used(), jobs > 1));
    lay_out(carver);
  }

  /// These copies have ended when they return.
  template <class T>
  void upload(T* to, const std::vector<T>& from) {
    copy(to, from.data(), from.size() * sizeof(T), cudaMemcpyHostToDevice);
  }
  template <class T>
  [[nodiscard]] std::vector<T> download(const T* from, std::size_t count) {
    std::vector<T> to(count);
    copy(to.data(), from, count * sizeof(T), cudaMemcpyDeviceToHost);
    return to;
  }

 private:
  struct DestroyStream {
    void operator()(cudaStream_t stream) const { released(cudaStreamDestroy(stream)); }
  };

  char* reserve(std::size_t bytes, bool divisible);
  void copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind);

  std::unique_ptr<std::remove_pointer_t<cudaStream_t>, DestroyStream> stream_;
  Algebra algebra_;
  DeviceBuffer arena_;
  std::size_t arena_allowance_ = 0;
};

}  // namespace evinet::gpu
