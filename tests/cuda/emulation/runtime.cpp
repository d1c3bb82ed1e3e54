// The CUDA runtime, as far as the back end uses it. Work is done at once, on the calling thread, but a copy to
// pinned memory arrives only when its stream is waited for.
#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "fibers.hpp"
#include "machine.hpp"
#include "platform.hpp"

#pragma weak __asan_region_is_poisoned

struct CUstream_st {
  /// A copy from or to pinned memory, with the bytes that it carries.
  struct Copy {
    char* pinned;
    std::vector<char> bytes;
  };

  int device = 0;
  std::vector<Copy> uploads;
  std::vector<Copy> downloads;
  evinet::emulation::Multiprocessor multiprocessor;
};

namespace evinet::emulation {
namespace {

constexpr int kHost = -2;
constexpr int kSharedBytesUnasked = 48 * 1024;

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

void count(long Counts::*counter) {
  const std::scoped_lock lock(machine_mutex);
  ++(current_gpu().counts.*counter);
}

/// From the table of compute capabilities in NVIDIA's programming guide.
int shared_bytes_of(const Gpu& gpu) {
  static const std::map<int, int> kKilobytes = {{75, 64}, {80, 163}, {86, 99},   {87, 163},
                                                {89, 99}, {90, 227}, {100, 227}, {120, 99}};
  return 1024 * kKilobytes.at(gpu.capability);
}

bool allocated_on(int device, const void* start, std::size_t bytes) {
  const std::scoped_lock lock(machine_mutex);
  const auto* first = static_cast<const char*>(start);
  const auto found = allocations.lower_bound(first);
  return found != allocations.end() && found->second.device == device &&
         first + bytes <= found->first + found->second.bytes;
}

/// One copy takes many arrays, and the gaps between them, which memcpy would report to AddressSanitizer.
void copy_with_gaps(volatile char* to, const char* from, std::size_t bytes) {
  for (std::size_t index = 0; index < bytes; ++index) to[index] = from[index];
}

bool unchanged(const std::vector<CUstream_st::Copy>& uploads) {
  return std::ranges::all_of(uploads, [](const CUstream_st::Copy& upload) {
    return std::memcmp(upload.pinned, upload.bytes.data(), upload.bytes.size()) == 0;
  });
}

cudaError_t copy_pinned(char* to, const char* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  if (machine().idle) return cudaSuccess;
  std::vector<char> carried(bytes);
  copy_with_gaps(carried.data(), from, bytes);
  if (kind == cudaMemcpyHostToDevice) {
    copy_with_gaps(to, from, bytes);
    stream->uploads.push_back({const_cast<char*>(from), std::move(carried)});
    return cudaSuccess;
  }
  if (!unchanged(stream->uploads)) return cudaErrorIllegalState;
  std::erase_if(stream->uploads, [&](const auto& upload) {
    return upload.pinned < to + bytes && to < upload.pinned + upload.bytes.size();
  });
  std::memset(to, 0xff, bytes);
  stream->downloads.push_back({to, std::move(carried)});
  return cudaSuccess;
}

cudaError_t allocate(void** start, std::size_t bytes, int device) {
  if (posix_memalign(start, 256, bytes) != 0) return cudaErrorMemoryAllocation;
  if (!machine().idle) std::memset(*start, 0xff, bytes);
  allocations[static_cast<char*>(*start)] = {bytes, device};
  ++current_gpu().counts.allocations;
  return cudaSuccess;
}

cudaError_t release(void* start, bool pinned) {
  const std::scoped_lock lock(machine_mutex);
  const Allocation allocation = allocations.at(static_cast<char*>(start));
  if (pinned != (allocation.device == kHost)) std::abort();
  if (!pinned) machine().gpus.at(allocation.device).allocated -= allocation.bytes;
  allocations.erase(static_cast<char*>(start));
  std::free(start);
  return cudaSuccess;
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
  return allocated_on(current_device, start, bytes);
}

bool admit_algebra(cudaStream_t stream) {
  count(&Counts::library_calls);
  return admit(stream);
}

}  // namespace evinet::emulation

using namespace evinet::emulation;

cudaError_t evinet::gpu::run_grid(const void* kernel, dim3 grid, int threads, std::size_t shared_bytes,
                                  cudaStream_t stream, const std::function<void()>& thread) {
  if (!admit(stream)) return cudaErrorInvalidResourceHandle;
  if (grid.x < 1 || grid.y < 1 || grid.y > 65535 || grid.z != 1 || threads > 1024) return cudaErrorInvalidConfiguration;
  std::unique_lock lock(machine_mutex);
  Gpu& gpu = current_gpu();
  if (shared_bytes > gpu.shared_bytes_of_kernels.try_emplace(kernel, kSharedBytesUnasked).first->second) {
    return cudaErrorInvalidValue;
  }
  ++gpu.counts.launches;
  gpu.counts.most_blocks = std::max<long>(gpu.counts.most_blocks, long{grid.x} * grid.y);
  if (machine().idle) return cudaSuccess;
  const TensorCores present = gpu.shuffles_tensor_products ? TensorCores::shuffled : TensorCores::sound;
  const TensorCores tensor_cores = gpu.capability >= 80 ? present : TensorCores::absent;

  lock.unlock();
  const Products products = stream->multiprocessor.run(grid, threads, shared_bytes, tensor_cores, thread);
  lock.lock();
  gpu.counts.products.in_float += products.in_float;
  gpu.counts.products.in_double += products.in_double;
  gpu.counts.products.on_tensor_cores += products.on_tensor_cores;
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  if (!admit_call()) return cudaErrorUnknown;
  const std::scoped_lock lock(machine_mutex);
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize || value > shared_bytes_of(current_gpu())) {
    return cudaErrorInvalidValue;
  }
  current_gpu().shared_bytes_of_kernels[kernel] = value;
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
  properties->major = machine().gpus.at(device).capability / 10;
  properties->minor = machine().gpus.at(device).capability % 10;
  properties->totalGlobalMem = machine().gpus.at(device).memory;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  if (device < 0 || device >= machine().gpus.size()) return cudaErrorInvalidDevice;
  const Gpu& gpu = machine().gpus[device];
  if (attribute == cudaDevAttrMaxSharedMemoryPerBlockOptin) {
    *value = shared_bytes_of(gpu);
    return cudaSuccess;
  }
  const bool data_centre = gpu.capability % 10 == 0 && gpu.capability <= 100;
  const std::map<cudaDeviceAttr, int> values = {
      {cudaDevAttrMultiProcessorCount, gpu.multiprocessors},
      {cudaDevAttrClockRate, 1'000'000},
      {cudaDevAttrComputeMode, gpu.prohibited ? cudaComputeModeProhibited : cudaComputeModeDefault},
      {cudaDevAttrSingleToDoublePrecisionPerfRatio, data_centre ? 2 : 64}};
  *value = values.at(attribute);
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= machine().gpus.size()) return cudaErrorInvalidDevice;
  if (std::exchange(current_device, device) != device) count(&Counts::threads);
  return admit_call() ? cudaSuccess : cudaErrorDevicesUnavailable;
}

cudaError_t cudaGetLastError() { return cudaSuccess; }

const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorInvalidValue ? "invalid argument" : "an emulated failure";
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  if (!admit_call()) return cudaErrorUnknown;
  const std::scoped_lock lock(machine_mutex);
  ++current_gpu().counts.memory_queries;
  *total = current_gpu().memory;
  *free = *total - current_gpu().allocated;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** start, size_t bytes) {
  if (!admit_call()) return cudaErrorUnknown;
  const std::scoped_lock lock(machine_mutex);
  Gpu& gpu = current_gpu();
  if (gpu.allocated + gpu.taken_unseen + bytes > gpu.memory) {
    ++gpu.counts.refused_allocations;
    return cudaErrorMemoryAllocation;
  }
  gpu.allocated += bytes;
  gpu.counts.peak_allocated = std::max(gpu.counts.peak_allocated, gpu.allocated);
  return allocate(start, bytes, current_device);
}

cudaError_t cudaMallocHost(void** start, size_t bytes) {
  if (!admit_call()) return cudaErrorUnknown;
  const std::scoped_lock lock(machine_mutex);
  return allocate(start, bytes, kHost);
}

cudaError_t cudaFree(void* start) { return release(start, false); }
cudaError_t cudaFreeHost(void* start) { return release(start, true); }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  if (!admit_call()) return cudaErrorUnknown;
  *stream = new CUstream_st{current_device};
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  if (!admit(stream) || !unchanged(stream->uploads)) return cudaErrorLaunchFailure;
  count(&Counts::synchronisations);
  for (const CUstream_st::Copy& download : stream->downloads) std::ranges::copy(download.bytes, download.pinned);
  stream->uploads.clear();
  stream->downloads.clear();
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  const void* on_device = kind == cudaMemcpyHostToDevice ? to : from;
  const void* on_host = kind == cudaMemcpyHostToDevice ? from : to;
  if (!admit(stream) || !allocated_on(current_device, on_device, bytes) || allocated_on(current_device, on_host, 1)) {
    return cudaErrorInvalidValue;
  }
  if (allocated_on(kHost, on_host, 1)) {
    if (!allocated_on(kHost, on_host, bytes)) return cudaErrorInvalidValue;
    return copy_pinned(static_cast<char*>(to), static_cast<const char*>(from), bytes, kind, stream);
  }
  count(&Counts::pageable_copies);
  if (!machine().idle) std::memcpy(to, from, bytes);
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* start, int value, size_t bytes, cudaStream_t stream) {
  if (!admit(stream) || !in_device_memory(start, bytes)) return cudaErrorInvalidValue;
  std::memset(start, value, bytes);
  return cudaSuccess;
}
