#include "committee/sources/sampler.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "support/problems.hpp"

namespace evinet::testing {
namespace {

TEST(Sampler, ThePotentialsGradientMatchesFiniteDifferences) {
  Random random(1);
  const auto backend = make_reference_backend(1);
  const DataView data = smooth_data(15, 2, 3, Likelihood::softmax, random);
  const Hierarchy hierarchy = wide_hierarchy(2, 3);
  Network network{.topology = hierarchy.topology, .weights = std::vector<double>(hierarchy.weights())};
  std::vector<double> scales(hierarchy.weights());
  const auto evaluate = [&](const std::vector<double>& position) {
    hierarchy.place(position, network.weights, scales);
    return backend->evaluate_one({data, &network, {.gradient = true}});
  };
  const auto potential = [&](std::vector<double> position, int index, double shift) {
    position[index] += shift;
    return evaluate(position).data_error +
           std::inner_product(position.begin(), position.end(), position.begin(), 0.0) / 2;
  };

  std::vector<double> position(hierarchy.size());
  for (double& entry : position) entry = 0.7 * random.normal();
  std::vector<double> gradient(position.size());
  const Evaluation seen = evaluate(position);
  hierarchy.pull_back(position, scales, seen.gradient, gradient);
  for (int index = 0; index < position.size(); ++index) {
    const double slope = (potential(position, index, 1e-5) - potential(position, index, -1e-5)) / 2e-5;
    EXPECT_NEAR(gradient[index], slope, 1e-6 * (1 + std::abs(slope))) << "variable " << index;
  }
}

/// The logit is w x + b, with w = exp(u) z and b = 1.5 z', where u, z and z' are standard normal. The classes are
/// separable, so the posterior of w is far from Gaussian. Its tail is long, so the moments are those of asinh(w).
TEST(Sampler, MomentsOfATinyPosteriorMatchQuadrature) {
  Matrix x(6, 1);
  Matrix t(6, 1);
  x.values = {-1.5, -0.4, 0.1, 0.6, 0.9, 2};
  t.values = {0, 0, 1, 1, 1, 1};
  const auto features = [](double w, double b) {
    return std::array{std::asinh(w), b, square(std::asinh(w)), b * b, std::asinh(w) * b};
  };

  std::array<double, 5> expected{};
  double mass = 0;
  const auto grid = [](int index) { return 0.125 * index; };
  for (int i = -40; i <= 40; ++i) {
    for (int j = -40; j <= 40; ++j) {
      for (int k = -40; k <= 40; ++k) {
        const double w = std::exp(grid(i)) * grid(j);
        const double b = 1.5 * grid(k);
        double density = std::exp(-(square(grid(i)) + square(grid(j)) + square(grid(k))) / 2);
        for (int row = 0; row < 6; ++row) density /= 1 + std::exp((1 - 2 * t(row, 0)) * (w * x(row, 0) + b));
        mass += density;
        for (int m = 0; m < expected.size(); ++m) expected[m] += density * features(w, b)[m];
      }
    }
  }

  const auto backend = make_cpu_backend(1);
  evinet::Run run(*backend, {});
  const DataView data{std::make_shared<Matrix>(x), std::make_shared<Matrix>(t), nullptr, 6, Likelihood::bernoulli};
  const Hierarchy tiny{perceptron(1, {}, 1), {{1, 1}, {1.5, 0}, {1, 0}}, {0, 1}, {2, 2}};
  const std::vector<Network> samples = sample_posterior({run, {data}}, tiny, {.samples = 8000, .trajectories = 3000});
  ASSERT_EQ(samples.size(), 8000);
  for (int m = 0; m < expected.size(); ++m) {
    double mean = 0;
    for (const Network& sample : samples) mean += features(sample.weights[0], sample.weights[1])[m] / 8000;
    EXPECT_NEAR(mean, expected[m] / mass, 0.06 * std::abs(expected[m] / mass)) << "moment " << m;
  }
}

TEST(Sampler, KeepsNothingFromTheWarmUp) {
  Random random(1);
  const auto backend = make_cpu_backend(1);
  evinet::Run run(*backend, {});
  const Search search{run, {smooth_data(4, 1, 1, Likelihood::bernoulli, random)}};
  EXPECT_EQ(sample_posterior(search, wide_hierarchy(1, 1), {1000, 9}).size(), 4 * 6);
}

TEST(Sampler, KeepsToTheWeightsThatAModelFileMayHold) {
  EXPECT_TRUE(is_valid(wide_hierarchy(60, 40).topology));
  const auto backend = make_cpu_backend(1);
  evinet::Run run(*backend, {});
  EXPECT_TRUE(sample_posterior({run}, wide_hierarchy(99, 40), {4, 1}).empty());
}

}  // namespace
}  // namespace evinet::testing
