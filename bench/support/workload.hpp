#pragma once
#include <array>
#include <cmath>

#include "backend/backend.hpp"
#include "network/topology.hpp"
#include "rules/random.hpp"

// The data and networks that the back ends are timed on.
namespace evinet::bench {

constexpr int kInputs = 8;

inline DataView make_data(int rows) {
  Random random(1);
  Matrix x(rows, kInputs);
  Matrix t(rows, 1);
  for (double& value : x.values) value = random.normal();
  for (int row = 0; row < rows; ++row) {
    t(row, 0) = std::sin(x(row, 0) + x(row, 1) / 2) + std::tanh(x(row, 2) * x(row, 3)) / 2 +
                std::exp(-square(x(row, 4) - x(row, 5))) + 0.1 * random.normal();
  }
  return {std::make_shared<Matrix>(std::move(x)), std::make_shared<Matrix>(std::move(t)), nullptr, rows};
}

/// It has ten weights for each unit, and one more.
inline Topology tanh_layer(int units) {
  const Layer hidden{units, Activation::tanh};
  return perceptron(kInputs, {&hidden, 1}, 1);
}

/// Networks of 51 to 201 weights. Every even number of them from the start has the mean size of all.
inline std::vector<TrainJob> make_jobs(const DataView& data, Optimizer optimizer, int count) {
  constexpr std::array kHiddenUnits = {8, 17, 10, 15, 6, 19, 12, 13, 5, 20, 9, 16, 7, 18, 11, 14};
  std::vector<TrainJob> jobs(count);
  for (int index = 0; index < count; ++index) {
    TrainJob& job = jobs[index];
    job.network = {.topology = tanh_layer(kHiddenUnits.at(index % kHiddenUnits.size())), .beta = 100};
    job.data = data;
    job.seed = index;
    job.budget = 20;
    if (optimizer == Optimizer::conjugate_gradient) {
      job.schedule = {.optimizer = optimizer, .warm_up = 20, .update_every = 20};
      job.budget = 40;
    }
  }
  return jobs;
}

}  // namespace evinet::bench
