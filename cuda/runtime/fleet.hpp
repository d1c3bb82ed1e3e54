#pragma once
#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "kernels/launch.hpp"
#include "runtime/queue.hpp"
#include "runtime/residents.hpp"

namespace evinet::gpu {

/// Where a piece of a batch runs.
struct Site {
  Queue& queue;
  const Residents& residents;
  Capacity capacity;
};

using BucketKey = std::array<int, 6>;

/// A job, as far as sharing out goes. Jobs with the same key can run together; higher keys go first.
struct Ticket {
  int job;
  BucketKey key;
  const DataView* data;
};

/// The GPUs of a back end. It cuts a batch into pieces, by key, by GPU and by free memory, and runs them side by side.
/// All CUDA calls that need a current GPU are made on threads of its own, so the caller's stays as it was.
class Fleet {
 public:
  /// Runs a piece to its end. After OutOfDeviceMemory it is called again with fewer of the same jobs.
  using Work = std::function<void(Site, std::span<const int> jobs)>;

  /// Starts each GPU and tries a kernel on it.
  explicit Fleet(const CudaSettings& settings);
  Fleet(const Fleet&) = delete;
  Fleet& operator=(const Fleet&) = delete;
  ~Fleet();

  /// The least that any of the GPUs offers, so that a job takes the same route on each.
  [[nodiscard]] Capacity capacity() const { return capacity_; }

  void run(const std::vector<Ticket>& tickets, const Work& work);

 private:
  class Device;

  Capacity capacity_;
  std::vector<std::unique_ptr<Device>> devices_;
};

}  // namespace evinet::gpu
