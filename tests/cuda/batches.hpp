#pragma once
#include <gtest/gtest.h>

#include <vector>

#include "backend/backend.hpp"
#include "support/problems.hpp"

namespace evinet::testing {

/// Small networks on one table, with different sizes, seeds and budgets.
inline std::vector<TrainJob> small_population(int count) {
  const DataView data = perceptron_job(50, 2, 1, 1).data;
  std::vector<TrainJob> jobs;
  for (int index = 0; index < count; ++index) {
    TrainJob& job = jobs.emplace_back(perceptron_job(50, 2, 2 + index % 3, index));
    job.data = data;
    job.schedule.warm_up = 2;
    job.budget = 3 + index % 2;
  }
  return jobs;
}

/// cuBLAS may sum in another order when a batch has another size, so the last bits may differ.
inline void expect_same_training(const std::vector<TrainResult>& actual, const std::vector<TrainResult>& expected,
                                 double tolerance = 1e-8) {
  ASSERT_EQ(actual.size(), expected.size());
  for (int index = 0; index < actual.size(); ++index) {
    SCOPED_TRACE(index);
    EXPECT_EQ(actual[index].status, expected[index].status);
    EXPECT_EQ(actual[index].progress.steps, expected[index].progress.steps);
    EXPECT_LT(relative_error(actual[index].network.weights, expected[index].network.weights), tolerance);
    EXPECT_NEAR(actual[index].network.beta, expected[index].network.beta, tolerance * expected[index].network.beta);
    EXPECT_NEAR(actual[index].evidence.log_evidence, expected[index].evidence.log_evidence, 100 * tolerance);
  }
}

constexpr Wanted kUncertainty{.outputs = true, .gradient = true, .evidence = true, .variance = true};

inline void expect_same_uncertainty(const EvaluateJob& job, const Evaluation& actual) {
  const Evaluation expected = make_reference_backend(1)->evaluate_one(job);
  ASSERT_TRUE(actual.finite && expected.finite);
  EXPECT_LT(relative_error(actual.outputs.values, expected.outputs.values), 1e-10);
  EXPECT_LT(relative_error(actual.gradient, expected.gradient), 1e-9);
  EXPECT_LT(relative_error(actual.variance.values, expected.variance.values), 1e-7);
  EXPECT_NEAR(actual.evidence.log_evidence, expected.evidence.log_evidence, 1e-5);
}

}  // namespace evinet::testing
