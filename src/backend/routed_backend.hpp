#pragma once
#include <functional>
#include <memory>

#include "backend/costs.hpp"

namespace evinet {

/// A back end, and what it runs on.
struct Destination {
  std::unique_ptr<Backend> backend;
  Processor processor;
};

/// Sends each call to the CPU or the GPU, whichever should end it sooner. It reads no clock, so a run repeats.
///
/// `start_gpu` is called at most once, when a large GPU would have saved twice what starting one costs. It returns no
/// back end if there is no usable GPU. A GPU that fails, as when other programs fill it, is given up.
/// The name is the CPU's until the GPU has taken a call, and the preferred batch
/// always is, so that having a GPU never enlarges a search.
[[nodiscard]] std::unique_ptr<Backend> make_routed_backend(Destination cpu, std::function<Destination()> start_gpu);

/// Sends the GPU every call that it can take, which is all but those on rows that share errors.
[[nodiscard]] std::unique_ptr<Backend> make_gpu_first_backend(std::unique_ptr<Backend> cpu,
                                                              std::unique_ptr<Backend> gpu);

}  // namespace evinet
