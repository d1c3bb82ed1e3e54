#include "committee/stacking.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "rules/random.hpp"

namespace evinet::testing {
namespace {

std::vector<double> normal_errors(int rows, double sd, std::uint64_t seed) {
  Random random(seed);
  std::vector<double> errors(rows);
  for (double& error : errors) error = sd * random.normal();
  return errors;
}

TEST(Stack, PredictorsWithTheSameErrorsKeepTheirPriors) {
  const std::vector errors(3, normal_errors(50, 1, 1));
  const std::vector<double> shares = Stack(errors, 50).shares({1, 3, 0});
  EXPECT_NEAR(shares[0], 0.25, 1e-9);
  EXPECT_NEAR(shares[1], 0.75, 1e-9);
  EXPECT_EQ(shares[2], 0);
}

TEST(Stack, ManyRowsGiveIndependentErrorsTheirInverseVariances) {
  constexpr int kRows = 40'000;
  const std::vector errors = {normal_errors(kRows, 1, 1), normal_errors(kRows, 2, 2)};
  EXPECT_NEAR(Stack(errors, kRows).shares({1, 1})[0], 0.8, 0.01);
}

TEST(Stack, NoSharesCostLessThanThoseFound) {
  constexpr int kRows = 16;
  for (int seed = 0; seed < 20; ++seed) {
    const std::vector errors = {normal_errors(kRows, 1, seed), normal_errors(kRows, 1 + seed / 4.0, 100 + seed)};
    const Stack stack(errors, kRows);
    const auto cost = [&](double first) {
      double squares = 0;
      for (int row = 0; row < kRows; ++row) squares += square(first * errors[0][row] + (1 - first) * errors[1][row]);
      return 3 * std::log(squares) + first * std::log(first) + (1 - first) * std::log(1 - first);
    };
    const double found = cost(stack.shares({1, 1})[0]);
    for (int step = 1; step < 100; ++step) EXPECT_LE(found, cost(step / 100.0) + 1e-6) << seed;
  }
}

TEST(Stack, ATargetsUnitsDoNotMatter) {
  const auto first_share = [](double unit) {
    std::vector errors = {normal_errors(60, 1, 1), normal_errors(60, 1, 2)};
    for (int row = 30; row < 60; ++row) {
      errors[0][row] *= unit;
      errors[1][row] *= 3 * unit;
    }
    return Stack(errors, 30).shares({1, 1})[0];
  };
  EXPECT_NEAR(first_share(1e6), first_share(1e-6), 1e-6);
  EXPECT_GT(first_share(1), 0.6);
}

TEST(Stack, NoErrorAndOverflowingErrorsStillGiveShares) {
  for (const double large : {0.0, 1e200}) {
    const std::vector errors = {std::vector(9, 0.0), std::vector(9, large)};
    const std::vector<double> shares = Stack(errors, 9).shares({1, 1});
    EXPECT_NEAR(std::reduce(shares.begin(), shares.end()), 1, 1e-12);
    EXPECT_GE(shares[0], large == 0 ? 0.5 : 0.99);
  }
}

}  // namespace
}  // namespace evinet::testing
