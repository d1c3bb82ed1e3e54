#pragma once
#include <memory>
#include <span>

#include "backend/host/kernels.hpp"

namespace evinet::host {

/// The job's network, with weights drawn if it has none.
[[nodiscard]] inline Network starting_network(const TrainJob& job) {
  Network network = job.network;
  if (network.weights.empty()) network.weights = random_weights(network, job.seed, job.input_scale);
  return network;
}

[[nodiscard]] TrainResult train(std::span<const std::unique_ptr<Kernels>> team, const TrainJob& job,
                                const Control& control);

}  // namespace evinet::host
