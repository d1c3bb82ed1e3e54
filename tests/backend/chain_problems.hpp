#pragma once
#include "backend/backend.hpp"

namespace evinet::testing {

/// Two numbers and a category, with uneven weights, three folds, and rows beyond those that a job uses.
struct ChainProblem {
  SampleProblem problem;
  DataView data;

  ChainProblem(Likelihood likelihood, int outputs, int rows) {
    problem = {{11, outputs}, 3, 2, {{0, 5, 1, 0.5F, 1, 0.3F}, {5, 2, 0, 0.4F, 1}, {7, 4, kNoMiddle, 0.6F, 0.7F}}};
    problem.line = {-1.5F, -0.1F, 0.4F, 1, 2, -1, 1, 0, 0, 0, 0};
    const WideShape shape = problem.shape;
    problem.blocks.push_back({shape.bias_row(0), 2, kNoMiddle, 0.5F});
    problem.blocks.push_back({shape.unit_row(0), kWideUnits, kNoMiddle, 0.3F, 1});
    problem.blocks.push_back({shape.tap_row(0, 0), shape.rows() - shape.tap_row(0, 0), kNoMiddle, 0.1F, 0.5F});
    Random random(rows);
    Matrix places(rows + 3, 3);
    Matrix targets(places.rows, outputs);
    Matrix weights = targets;
    for (int row = 0; row < places.rows; ++row) {
      places(row, 0) = row == 1 ? 4 : 4 * random.uniform();
      places(row, 1) = random.below(2);
      places(row, 2) = random.below(4);
      const int label = random.below(std::max(outputs, 2));
      const double weight = 0.5 + random.uniform();
      for (int k = 0; k < outputs; ++k) {
        targets(row, k) = likelihood == Likelihood::gaussian ? random.normal() : (label == k ? 1 : 0);
        weights(row, k) = weight;
      }
      if (row < rows - 2) problem.folds.push_back(row % 3);
    }
    data = {std::make_shared<Matrix>(places), std::make_shared<Matrix>(targets), std::make_shared<Matrix>(weights),
            rows, likelihood};
  }

  [[nodiscard]] SampleJob job(int steps, std::uint64_t key = 1) const {
    const std::vector<float> zeros(problem.prior().variables());
    SampleJob made{data, &problem, {key, 0, steps, std::min(steps, 2), 2, 2, 1, 0.04F, 0.4F}, {zeros, zeros}};
    Random random(key);
    for (float& variable : made.state.position) variable = static_cast<float>(0.7 * random.normal());
    return made;
  }
};

}  // namespace evinet::testing
