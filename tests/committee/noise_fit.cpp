#include "run/noise_fit.hpp"

#include <gtest/gtest.h>

#include "run/bumps.hpp"
#include "support/problems.hpp"

namespace evinet::testing {
namespace {

class NoiseFitting : public ::testing::Test {
 protected:
  static constexpr int kRows = 3000;

  /// Squared noise whose log squared scale is -3 + slope * (the first unit).
  std::vector<double> draw(double slope, int degrees_of_freedom) {
    std::vector<double> squares;
    for (int row = 0; row < kRows; ++row) {
      double mixing = degrees_of_freedom == 0 ? 1 : 0;
      for (int k = 0; k < degrees_of_freedom; ++k) mixing += square(random.normal()) / degrees_of_freedom;
      squares.push_back(std::exp(-3 + slope * units(row, 0)) * square(random.normal()) / mixing);
    }
    return squares;
  }

  [[nodiscard]] NoiseFit fit(const std::vector<double>& squares, const NoiseKind& kind) const {
    return fit_noise(squares, std::vector(squares.size(), 1.0), kind.degrees_of_freedom,
                     {kind.varies ? &units : nullptr, {0, 1, 2}});
  }

  Random random{1};
  Matrix units = random_matrix(kRows, 3, random);
};

TEST_F(NoiseFitting, ConstantGaussianNoiseIsTheMeanSquare) {
  const NoiseFit found = fit({1, 2, 9}, {});
  EXPECT_NEAR(found.model.intercept, std::log(4), 1e-12);
  EXPECT_NEAR(found.log_evidence, -1.5 * (1 + std::log(8 * kPi)), 1e-12);
  EXPECT_TRUE(found.model.coefficients.empty());
}

// A log variance from N rows has a standard error of sqrt(2 / N) = 0.026, and 0.034 under Student's t with nu = 4.
TEST_F(NoiseFitting, RecoversHowTheNoiseVariesUnderEitherTail) {
  for (const int degrees_of_freedom : {0, 4}) {
    const NoiseModel model = fit(draw(0.8, degrees_of_freedom), {true, degrees_of_freedom}).model;
    EXPECT_NEAR(model.intercept, -3, 0.1);
    EXPECT_NEAR(model.coefficients.at(0), 0.8, 0.1);
    EXPECT_NEAR(model.coefficients.at(1), 0, 0.1);
    EXPECT_NEAR(fit(draw(0, degrees_of_freedom), {false, degrees_of_freedom}).model.intercept, -3, 0.1);
  }
}

TEST_F(NoiseFitting, AUnitThatMayNotBeUsedIsNot) {
  EXPECT_EQ(fit_noise(draw(0.8, 0), std::vector(kRows, 1.0), 0, {&units, {1, 2}}).model.coefficients.at(0), 0);
}

TEST_F(NoiseFitting, TheEvidenceTellsTheKindsApart) {
  const auto gain = [&](const std::vector<double>& squares, const NoiseKind& kind, const NoiseKind& over) {
    return fit(squares, kind).log_evidence - fit(squares, over).log_evidence;
  };
  const std::vector<double> plain = draw(0, 0);
  EXPECT_LT(gain(plain, {true, 0}, {}), 3);
  EXPECT_LT(gain(plain, {false, 8}, {}), 0);
  EXPECT_GT(gain(draw(0, 4), {false, 4}, {true, 0}), 50);
  EXPECT_GT(gain(draw(0.8, 0), {true, 0}, {false, 4}), 50);
}

TEST_F(NoiseFitting, ARowThatCountsTwiceIsTwoRows) {
  EXPECT_NEAR(fit_noise(std::vector{1.0, 9.0, 50.0}, std::vector{2.0, 1.0, 0.0}, 4, {}).model.intercept,
              fit({1, 1, 9}, {false, 4}).model.intercept, 1e-12);
}

TEST_F(NoiseFitting, AnyLikelihoodFindsWhatTheGaussiansOwnFitDoes) {
  const std::vector<double> squares = draw(0.8, 0);
  const auto gaussian = [&](int row, double variance) {
    return -(squares[row] / variance + std::log(2 * kPi * variance)) / 2;
  };
  const NoiseFit found = fit_by_likelihood(gaussian, std::vector(kRows, 1.0), 1e-9, 1e3, {&units, {0, 1, 2}});
  const NoiseFit expected = fit(squares, {true, 0});
  EXPECT_NEAR(found.model.intercept, expected.model.intercept, 0.026);
  EXPECT_NEAR(found.model.coefficients.at(0), expected.model.coefficients.at(0), 0.026);
  EXPECT_NEAR(found.log_evidence, expected.log_evidence, 1);
}

TEST_F(NoiseFitting, BumpsAreStandardisedAndLeanOnlyIfTheNoiseDoes) {
  std::vector<double> even;
  std::vector<double> leaning;
  for (int row = 0; row < kRows; ++row) {
    even.push_back(random.normal());
    leaning.push_back(-std::log(random.uniform()) - 1);
  }
  const std::vector counts(kRows, 1.0);
  EXPECT_LT(fit_bumps(even, counts).asymmetry, 4);
  const BumpFit found = fit_bumps(leaning, counts);
  EXPECT_NEAR(found.gain / kRows, (std::log(2 * kPi) - 1) / 2, 0.1);  // The two entropies' difference.
  EXPECT_GT(found.asymmetry, 300);
  double mean = 0;
  double variance = 0;
  for (const Bump& bump : found.bumps) {
    mean += bump.share * bump.location;
    variance += bump.share * (bump.variance + square(bump.location));
  }
  EXPECT_NEAR(mean, 0, 1e-12);
  EXPECT_NEAR(variance, 1, 1e-12);
}

}  // namespace
}  // namespace evinet::testing
