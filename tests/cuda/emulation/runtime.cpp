// The CUDA runtime, as far as the back end uses it. Work is done at once, on the calling thread.
#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "fibers.hpp"
#include "machine.hpp"
#include "platform.hpp"

#pragma weak __asan_region_is_poisoned

struct CUstream_st {
  int device = 0;
  evinet::emulation::Multiprocessor multiprocessor;
};

namespace evinet::emulation {
namespace {

struct Allocation {
  std::size_t bytes;
  int device;
};

std::mutex machine_mutex;
std::map<const char*, Allocation, std::greater<>> allocations;
thread_local int current_device = -1;  // CUDA starts at 0, which would hide a missing cudaSetDevice.

Gpu& current_gpu() { return machine().gpus.at(current_device); }

bool admit_call() {
  const std::scoped_lock lock(machine_mutex);
  return machine().calls++ != machine().failing_call;
}

}  // namespace

Machine& machine() {
  static Machine instance;
  return instance;
}

bool admit(cudaStream_t stream) { return admit_call() && stream != nullptr && stream->device == current_device; }

bool in_device_memory(const void* start, std::size_t bytes) {
  if (&__asan_region_is_poisoned != nullptr && __asan_region_is_poisoned(const_cast<void*>(start), bytes) != nullptr) {
    return false;
  }
  const std::scoped_lock lock(machine_mutex);
  const auto* first = static_cast<const char*>(start);
  const auto found = allocations.lower_bound(first);
  return found != allocations.end() && found->second.device == current_device &&
         first + bytes <= found->first + found->second.bytes;
}

void count_float_product() {
  const std::scoped_lock lock(machine_mutex);
  ++current_gpu().float_products;
}

}  // namespace evinet::emulation

using namespace evinet::emulation;

cudaError_t evinet::gpu::run_grid(dim3 grid, int threads, std::size_t shared_bytes, cudaStream_t stream,
                                  const std::function<void()>& thread) {
  if (!admit(stream)) return cudaErrorInvalidResourceHandle;
  if (grid.x < 1 || grid.y < 1 || grid.y > 65535 || grid.z != 1 || threads > 1024 || shared_bytes > kSharedBytes) {
    return cudaErrorInvalidConfiguration;
  }
  {
    const std::scoped_lock lock(machine_mutex);
    ++current_gpu().launches;
  }
  if (!stream->multiprocessor.run(grid, threads, shared_bytes, thread)) {
    std::fputs("Some threads of a block ended while others waited at a barrier.\n", stderr);
    std::abort();
  }
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = static_cast<int>(machine().gpus.size());
  return *count == 0 && machine().start_status == cudaSuccess ? cudaErrorNoDevice : machine().start_status;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  if (!admit_call()) return cudaErrorUnknown;
  *properties = {};
  std::strcpy(properties->name, "Emulated");
  properties->major = machine().gpus.at(device).major;
  properties->totalGlobalMem = machine().gpus.at(device).memory;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  if (device < 0 || device >= machine().gpus.size()) return cudaErrorInvalidDevice;
  const Gpu& gpu = machine().gpus[device];
  const std::map<cudaDeviceAttr, int> values = {
      {cudaDevAttrMultiProcessorCount, 1},
      {cudaDevAttrClockRate, 1'000'000},
      {cudaDevAttrComputeMode, gpu.prohibited ? cudaComputeModeProhibited : cudaComputeModeDefault},
      {cudaDevAttrSingleToDoublePrecisionPerfRatio, gpu.float_to_double_ratio}};
  *value = values.at(attribute);
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= machine().gpus.size()) return cudaErrorInvalidDevice;
  current_device = device;
  return admit_call() ? cudaSuccess : cudaErrorDevicesUnavailable;
}

cudaError_t cudaGetLastError() { return cudaSuccess; }

const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorInvalidValue ? "invalid argument" : "an emulated failure";
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  if (!admit_call()) return cudaErrorUnknown;
  const std::scoped_lock lock(machine_mutex);
  *total = current_gpu().memory;
  *free = *total - current_gpu().allocated;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** start, size_t bytes) {
  if (!admit_call()) return cudaErrorUnknown;
  const std::scoped_lock lock(machine_mutex);
  Gpu& gpu = current_gpu();
  if (gpu.allocated + gpu.taken_unseen + bytes > gpu.memory) {
    ++gpu.refused_allocations;
    return cudaErrorMemoryAllocation;
  }
  if (posix_memalign(start, 256, bytes) != 0) return cudaErrorMemoryAllocation;
  std::memset(*start, 0xff, bytes);
  allocations[static_cast<char*>(*start)] = {bytes, current_device};
  gpu.allocated += bytes;
  gpu.peak_allocated = std::max(gpu.peak_allocated, gpu.allocated);
  return cudaSuccess;
}

cudaError_t cudaFree(void* start) {
  const std::scoped_lock lock(machine_mutex);
  const Allocation allocation = allocations.at(static_cast<char*>(start));
  machine().gpus.at(allocation.device).allocated -= allocation.bytes;
  allocations.erase(static_cast<char*>(start));
  std::free(start);
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  if (!admit_call()) return cudaErrorUnknown;
  *stream = new CUstream_st{current_device};
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return admit(stream) ? cudaSuccess : cudaErrorLaunchFailure; }

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  if (!admit(stream) || in_device_memory(to, bytes) != (kind == cudaMemcpyHostToDevice) ||
      in_device_memory(from, bytes) != (kind == cudaMemcpyDeviceToHost)) {
    return cudaErrorInvalidValue;
  }
  std::memcpy(to, from, bytes);
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* start, int value, size_t bytes, cudaStream_t stream) {
  if (!admit(stream) || !in_device_memory(start, bytes)) return cudaErrorInvalidValue;
  std::memset(start, value, bytes);
  return cudaSuccess;
}
