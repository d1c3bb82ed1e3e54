#include "runtime/queue.hpp"

#include <algorithm>
#include <utility>

namespace evinet::gpu {
namespace {

/// Of a queue's allowance, the eigensolver gets one part in this many.
constexpr std::size_t kAlgebraPart = 4;

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
  return stream;
}

std::size_t bytes_between(const void* first, const void* end) {
  return static_cast<const char*>(end) - static_cast<const char*>(first);
}

}  // namespace

Queue::Queue(decltype(CudaSettings::time_stage) time_stage)
    : time_stage_(std::move(time_stage)), stream_(new_stream()) {}

Algebra& Queue::algebra() {
  if (!algebra_) algebra_.emplace(stream());
  algebra_->set_allowance(allowance_ / kAlgebraPart);
  return *algebra_;
}

void Queue::set_allowance(std::size_t bytes) {
  if (held() > bytes) release();
  allowance_ = bytes;
}

void Queue::release() {
  wait();
  arena_.release();
  if (algebra_) algebra_->release();
}

char* Queue::reserve(const Carver& counter, bool divisible) {
  const std::size_t bytes = counter.used();
  const std::size_t allowed = allowance_ - allowance_ / kAlgebraPart;
  if (divisible && bytes > allowed) throw OutOfDeviceMemory("a batch");
  if (copying_ || bytes > arena_.size()) wait();  // An earlier piece may have been cut short.
  // Some room to spare, so that a population that creeps up does not allocate in every generation.
  if (bytes > arena_.size()) arena_.reserve(std::max(bytes, std::min(bytes + bytes / 4, allowed)));
  if (counter.mirrored() > mirror_.size()) mirror_.reserve(2 * counter.mirrored());
  mark_unused(arena_.start(), arena_.size());
  return arena_.start();
}

void Queue::send(void* first, const void* end) {
  copy(first, mirror(static_cast<char*>(first)), bytes_between(first, end), cudaMemcpyHostToDevice);
}

void Queue::fetch(const void* first, const void* end) {
  copy(mirror(static_cast<const char*>(first)), first, bytes_between(first, end), cudaMemcpyDeviceToHost);
}

void Queue::wait() {
  check(cudaStreamSynchronize(stream()), "a kernel or a copy");
  copying_ = false;
}

void Queue::copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  if (bytes == 0) return;
  copying_ = true;
  check(cudaMemcpyAsync(to, from, bytes, kind, stream()), "cudaMemcpyAsync");
}

}  // namespace evinet::gpu
