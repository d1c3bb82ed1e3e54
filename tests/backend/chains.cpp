// The maths of rules/chain.hpp, against sums that share no code with it.
#include <gtest/gtest.h>

#include <numeric>

#include "backend/chain_problems.hpp"
#include "backend/data_rows.hpp"
#include "family/draws.hpp"

namespace evinet::testing {
namespace {

SampleResult leg_of(const SampleJob& job) { return make_cpu_backend(1)->sample({&job, 1}, {}).front(); }

/// The data error of the rows that the job sees, by the code that predicts.
double error_at(SampleJob job) {
  job.leg.step_size = 0;
  const Draws draws{{{{0}, {1}, {0, 1, 2, 3, 4}}, {{1}, {1}, {0, 1}}, {{2, 3, 4}, {}, {0, 0, 0}}}};
  const Matrix outputs =
      WideNetwork(draws, job.data.targets->cols, leg_of(job).draw).outputs(transposed(*job.data.inputs));
  double error = 0;
  for (int row = 0; row < job.data.rows; ++row) {
    if (job.chain<double>().sees(row)) error += likelihood_of_row(job.data, row, row_values(outputs, row)).error();
  }
  return error;
}

TEST(Chains, TheGradientMatchesFiniteDifferences) {
  for (const auto& [likelihood, outputs] :
       {std::pair{Likelihood::gaussian, 2}, {Likelihood::bernoulli, 1}, {Likelihood::softmax, 3}}) {
    const ChainProblem own(likelihood, outputs, 20);
    SampleJob job = own.job(1);
    job.leg.batches = 1;
    job.leg.worth = 1;
    // After one step a variable's information is its gradient squared, and the data's part of its move has the sign.
    SampleJob blind = job;
    blind.data.noise_weights = std::make_shared<Matrix>(job.data.inputs->rows, outputs);
    job.leg.friction = blind.leg.friction = 1e4;
    const ChainState after = leg_of(job).state;
    const ChainState drifted = leg_of(blind).state;
    const WidePrior prior = own.problem.prior();
    for (int i = 0; i < prior.variables(); i += i < prior.shape.weights() - 13 ? 13 : 1) {
      constexpr float kStep = 0.01F;
      const auto moved = [&](float step) {
        SampleJob near = job;
        near.state.position[i] += step;
        return error_at(near);
      };
      const double expected = (moved(kStep) - moved(-kStep)) / (2 * kStep);
      const double start = job.state.position[i];
      const double step = job.leg.step_size * (i < prior.shape.weights() ? 1 : kScaleHaste);
      const double noise = (drifted.position[i] - start) / step + step * start;
      const double reach = step / std::sqrt(1 + square(expected));
      EXPECT_NEAR(std::sqrt(after.information[i]), std::fabs(expected), 2e-3 + 0.01 * std::fabs(expected)) << i;
      EXPECT_NEAR(after.position[i], start + reach * (noise - reach * (expected + start)), 0.01 * reach) << i;
    }
  }
}

/// With every scale but theirs at zero, the outputs' biases are means of known precision.
TEST(Chains, DrawsHaveThePosteriorsMeanAndVariance) {
  constexpr int kOutputs = 8;
  constexpr int kLegs = 60;
  ChainProblem own(Likelihood::gaussian, kOutputs, 40);
  const WideShape shape = own.problem.shape;
  own.problem.folds.clear();
  own.problem.blocks.back() = {shape.tap_row(0, 0), kWideTaps * kOutputs, kNoMiddle, 0};
  own.problem.blocks.push_back({shape.rows() - 1, 1, kNoMiddle, 0.3F});
  SampleJob job = own.job(50);
  job.leg.averaged = 1;
  job.leg.step_size = 0.1F;
  const std::span<const double> weights = own.data.noise_weights->column(0).first(40);
  const double precision = 1 / square(0.3) + std::reduce(weights.begin(), weights.end());
  double sum = 0;
  double squares = 0;
  double idle = 0;
  for (int leg = -2; leg < kLegs; ++leg, job.leg.first_step += job.leg.steps) {
    const SampleResult result = leg_of(job);
    job.state = result.state;
    for (int k = 0; leg >= 0 && k < kOutputs; ++k) {
      const double mean =
          std::inner_product(weights.begin(), weights.end(), own.data.targets->column(k).begin(), 0.0) / precision;
      const double standard = (result.draw[shape.output_bias(k)] - mean) * std::sqrt(precision);
      sum += standard / (kLegs * kOutputs);
      squares += square(standard) / (kLegs * kOutputs);
      idle += square(result.state.position[k]) / (kLegs * kOutputs);
    }
  }
  EXPECT_NEAR(sum, 0, 0.2);
  EXPECT_NEAR(squares, 1, 0.25);
  EXPECT_NEAR(idle, 1, 0.25);
}

}  // namespace
}  // namespace evinet::testing
