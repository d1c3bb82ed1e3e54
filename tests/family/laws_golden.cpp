#include <gtest/gtest.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "family/laws.hpp"

namespace evinet::testing {
namespace {

using nlohmann::json;

/// Calls `check` with each case of tests/golden/laws_golden.json, its distribution, and the file's probabilities.
void for_each_golden(const auto& check) {
  const json golden = json::parse(std::ifstream("tests/golden/laws_golden.json"));
  ASSERT_GT(golden["cases"].size(), 30);
  for (const json& expected : golden["cases"]) {
    SCOPED_TRACE(expected["name"].get<std::string>());
    std::vector<Bump> bumps;
    for (const json& bump : expected["members"][0].value("bumps", json::array())) {
      bumps.push_back({bump[0], bump[1], bump[2]});
    }
    std::vector<Component> members;
    for (const json& member : expected["members"]) {
      members.push_back({member.value("share", 1.0), member["location"], member["noise"], member.value("model", 0.0),
                         member.value("shared", 0.0), member.value("zero", 0.0), member.value("one", 0.0),
                         member.value("trials", 1.0), bumps});
    }
    const auto law =
        static_cast<Law>(std::ranges::find(kLawNames, expected["law"].get<std::string>()) - kLawNames.begin());
    check(expected, Distribution(law, expected["nu"]).of(members), golden["probabilities"]);
  }
}

/// Values too small for a double count as equal.
::testing::AssertionResult is_close(double actual, double expected, double tolerance) {
  if (std::fabs(actual - expected) <= tolerance * std::fabs(expected) + 1e-300) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << actual << " is not " << expected << ": off by " << actual / expected - 1;
}

TEST(GoldenLaws, Moments) {
  for_each_golden([](const json& expected, const Distribution& distribution, const json&) {
    const Moments& moments = distribution.moments();
    EXPECT_TRUE(is_close(moments.mean, expected["mean"], 1e-13));
    EXPECT_TRUE(is_close(moments.noise_variance, expected["noise_variance"], 1e-13));
    EXPECT_TRUE(is_close(moments.noise_variance + moments.model_variance, expected["variance"], 1e-13));
  });
}

/// A dispersion of 1e-7 makes terms of 1e7 that cancel.
constexpr double kTolerance = 1e-8;

TEST(GoldenLaws, LogDensities) {
  for_each_golden([](const json& expected, const Distribution& distribution, const json&) {
    for (const json& point : expected["points"]) {
      const double actual = distribution.log_density({point["value"]});
      if (point["log_density"].is_null()) {
        EXPECT_EQ(actual, -std::numeric_limits<double>::infinity()) << point;
      } else {
        EXPECT_NEAR(actual, point["log_density"], kTolerance) << point;
      }
    }
    EXPECT_TRUE(std::isnan(distribution.log_density({})));
  });
}

TEST(GoldenLaws, TailsAndCensoredValues) {
  for_each_golden([](const json& expected, const Distribution& distribution, const json&) {
    for (const json& point : expected["points"]) {
      for (const Side side : {Side::below, Side::above}) {
        const double chance = point[side == Side::below ? "below" : "above"];
        EXPECT_TRUE(is_close(distribution.tail(point["value"], side), chance, kTolerance)) << point;
        EXPECT_TRUE(is_close(std::exp(distribution.log_density({point["value"], side})), chance, kTolerance)) << point;
      }
    }
  });
}

TEST(GoldenLaws, Quantiles) {
  for_each_golden([](const json& expected, const Distribution& distribution, const json& probabilities) {
    const double tolerance = expected["law"].get<std::string>().ends_with("binomial") ? 1e-13 : 1e-9;
    for (std::size_t index = 0; index < probabilities.size(); ++index) {
      const double actual = distribution.quantile(distribution.level(probabilities[index]));
      EXPECT_TRUE(is_close(actual, expected["quantiles"][index], tolerance)) << probabilities[index];
    }
  });
}

}  // namespace
}  // namespace evinet::testing
