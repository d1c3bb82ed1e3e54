#pragma once
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/lane.hpp"
#include "runtime/residents.hpp"

namespace evinet::gpu {

/// Where a piece of a batch runs.
struct Site {
  Lane& lane;
  const Residents& residents;
};

/// A job, as far as sharing out goes. Jobs with the same key can run together; higher keys go first.
struct Ticket {
  int job;
  std::uint64_t key;
  const DataView* data;
};

/// The GPUs of a back end. It cuts a batch into pieces, by key, by GPU and by free memory, and runs them side by side.
/// All CUDA calls are made on threads of its own, so the caller's current GPU stays as it was.
class Fleet {
 public:
  /// Runs a piece to its end. After OutOfDeviceMemory it is called again with fewer of the same jobs.
  using Work = std::function<void(Site, std::span<const int> jobs)>;

  /// Starts each GPU and tries a kernel on it. `memory_limit` caps the working memory on each.
  Fleet(const std::vector<int>& numbers, std::optional<std::size_t> memory_limit);
  Fleet(const Fleet&) = delete;
  Fleet& operator=(const Fleet&) = delete;
  ~Fleet();

  void run(const std::vector<Ticket>& tickets, const Work& work);

 private:
  class Device;
  void shut_down() noexcept;

  std::vector<std::unique_ptr<Device>> devices_;
};

}  // namespace evinet::gpu
