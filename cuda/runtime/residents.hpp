#pragma once
#include <map>
#include <memory>

#include "backend/backend.hpp"
#include "kernels/job.hpp"
#include "runtime/queue.hpp"

namespace evinet::gpu {

/// One GPU's copies of the data matrices. A copy stays for as long as its matrix lives.
class Residents {
 public:
  /// Call before add(): a new matrix may have taken a dead one's address. Says whether any was dropped.
  bool drop_dead();
  void clear() { copies_.clear(); }
  /// Uploads those of the view's matrices that are not there yet, and says whether there were any.
  bool add(Queue& queue, const DataView& data);

  /// The view, whose matrices were added. Several threads may call it at once.
  [[nodiscard]] DeviceData find(const DataView& data) const;

 private:
  struct Copy {
    std::weak_ptr<const Matrix> source;
    DeviceBuffer memory;
    DeviceMatrix matrix;
  };
  std::map<const Matrix*, Copy> copies_;
};

}  // namespace evinet::gpu
