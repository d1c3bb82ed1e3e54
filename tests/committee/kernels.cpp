#include <gtest/gtest.h>

#include "committee/sources/kernel_modes.hpp"
#include "family/kernel_member.hpp"
#include "support/problems.hpp"

namespace evinet::testing {
namespace {

using Factors = KernelForm::Factors;

/// sin(2 a) + noise, where b is idle.
class Kernelled : public ::testing::TestWithParam<KernelForm> {
 protected:
  static constexpr int kRows = 60;
  static constexpr double kNoise = 0.1;

  Kernelled() {
    Random random(1);
    const Matrix inputs = random_matrix(kRows, 2, random);
    Matrix targets(kRows, 1);
    for (int row = 0; row < kRows; ++row) targets(row, 0) = std::sin(2 * inputs(row, 0)) + kNoise * random.normal();
    data = {std::make_shared<Matrix>(inputs), std::make_shared<Matrix>(targets), nullptr, kRows};
  }

  KernelMode climbed(const KernelRows& rows) {
    const KernelSpace space(GetParam(), *rows.inputs, std::array{0, 1}, false);
    KernelMode mode{{space, {}, space.mean}};
    mode.take(rows);
    climb_kernels(run, std::array{&mode.climb}, 50);
    return mode;
  }

  KernelResult factorised(const KernelJob& job) { return run.factorise({&job, 1}, true).front(); }

  DataView data;
  std::unique_ptr<Backend> backend = make_cpu_backend(1);
  evinet::Run run{*backend, {}};
};

TEST_P(Kernelled, TheClimbEndsOnATopThatFindsTheNoiseAndTheIdleInput) {
  const KernelRows rows(data, 0, 1);
  const KernelMode mode = climbed(rows);
  const KernelClimb& climb = mode.climb;
  const double top = climb.log_posterior(climb.parameters, climb.result);
  for (int parameter = 0; parameter < climb.parameters.size(); ++parameter) {
    for (const double step : {-0.5, 0.5}) {
      std::vector<double> near = climb.parameters;
      near[parameter] += step;
      EXPECT_LT(climb.log_posterior(near, factorised(climb.space.place(climb.job, near))), top + 0.1) << parameter;
    }
  }
  const KernelJob job = climb.space.place(climb.job, climb.parameters);
  EXPECT_NEAR(std::sqrt(leave_out(mode, job, climb.result).noise), kNoise, 0.025);
  EXPECT_LT(job.kernel.rates[1], job.kernel.rates[0] / 10);
}

TEST_P(Kernelled, LeavingOutARowOrAGroupIsFittingWithoutIt) {
  for (const int group_size : {1, 4}) {
    std::vector<int> groups(kRows);
    for (int row = 0; row < kRows; ++row) groups[row] = row / group_size;
    if (group_size > 1) data.groups = std::make_shared<std::vector<int>>(groups);
    const KernelRows rows(data, 0, 1);
    const KernelMode mode = climbed(rows);
    KernelJob job = mode.climb.space.place(mode.climb.job, mode.climb.parameters);
    const KernelLeftOut left = leave_out(mode, job, mode.climb.result);

    job.data.rows -= group_size;
    job.with_factor = true;
    const KernelResult without = factorised(job);
    const KernelOutput output{job.kernel, {}, 0, mode.centre, left.scale, without.weights, without.factor};
    const KernelPrediction expected =
        predict_kernel(output, first_rows(*rows.inputs, job.data.rows), *rows.inputs, true);
    for (int row = job.data.rows; row < kRows; ++row) {
      EXPECT_NEAR(left.outputs[row], expected.outputs[row], 1e-7);
      EXPECT_NEAR(left.variance[row], expected.variance[row], 1e-7);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Forms, Kernelled,
                         ::testing::Values(KernelForm{Profile::matern, Factors::one},
                                           KernelForm{Profile::gaussian, Factors::each_input}),
                         [](const auto& info) { return info.param.factors == Factors::one ? "radial" : "product"; });

TEST(Stretching, IsUndoneWithTheMomentsOfALogNormal) {
  constexpr double kBend = 0.5;
  double mean = stretched(kBend, 3);
  double variance = 0.8;
  unstretch(kBend, mean, variance);
  // 1 + bend x is log-normal, with median 2.5 and 0.2 as the variance of its logarithm.
  EXPECT_NEAR(1 + kBend * mean, 2.5 * std::exp(0.1), 1e-12);
  EXPECT_NEAR(square(kBend) * variance, 6.25 * std::exp(0.2) * std::expm1(0.2), 1e-12);
}

}  // namespace
}  // namespace evinet::testing
