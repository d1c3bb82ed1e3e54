#include "runtime/lane.hpp"

#include <algorithm>

namespace evinet::gpu {
namespace {

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
  return stream;
}

}  // namespace

Lane::Lane() : stream_(new_stream()), algebra_(stream_.get()) {}

void Lane::set_allowance(std::size_t bytes) {
  if (held() > bytes) release();
  algebra_.set_allowance(bytes / 4);
  arena_allowance_ = bytes - bytes / 4;
}

void Lane::release() {
  check(cudaStreamSynchronize(stream()), "cudaStreamSynchronize");
  arena_.release();
  algebra_.release();
}

char* Lane::reserve(std::size_t bytes, bool divisible) {
  if (divisible && bytes > arena_allowance_) throw OutOfDeviceMemory("a batch");
  check(cudaStreamSynchronize(stream()), "cudaStreamSynchronize");
  // Some room to spare, so that a population that creeps up does not allocate in every generation.
  if (bytes > arena_.size()) arena_.reserve(std::max(bytes, std::min(bytes + bytes / 4, arena_allowance_)));
  char* memory = arena_.reserve(bytes);
  mark_unused(memory, arena_.size());
  return memory;
}

void Lane::copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  if (bytes == 0) return;
  check(cudaMemcpyAsync(to, from, bytes, kind, stream()), "cudaMemcpyAsync");
  check(cudaStreamSynchronize(stream()), "a kernel or a copy");
}

}  // namespace evinet::gpu
