#include "ask/space.hpp"

#include <gtest/gtest.h>

#include "ask/front.hpp"
#include "support/scratch.hpp"

namespace evinet {
namespace {

using Factors = std::map<int, double>;

std::vector<Requirement> parsed(const std::string& text) {
  const std::vector<double> one{1};
  return parse_requirements(text, Table({{"a", one}, {"b", one}, {"a-b", one}, {"Flow (l/min)", one}}));
}

TEST(Requirements, AreReadAsPeopleWriteThem) {
  const auto expect = [](const std::string& text, const Factors& factors, double limit) {
    const Requirement found = parsed(text).back();
    EXPECT_EQ(found.factors, factors) << text;
    EXPECT_DOUBLE_EQ(found.limit, limit) << text;
  };
  expect("2*a + b <= 120", {{0, 2}, {1, 1}}, 120);
  expect("2A ≥ (b - 1) / 4", {{0, -2}, {1, 0.25}}, 0.25);
  expect("a-b<1e-3", {{2, 1}}, 0.001);
  expect("0 < a - b < 5%", {{0, 1}, {1, -1}}, 0.05);
  expect("flow (l/min) = -a", {{0, 1}, {3, 1}}, 0);
  EXPECT_EQ(parsed("0 < a < b").size(), 2);
}

TEST(Requirements, ThatCannotBeReadAreRefused) {
  EXPECT_REFUSED(parsed("a*b < 1"), "is not linear");
  EXPECT_REFUSED(parsed("a + b"), "compares nothing");
  EXPECT_REFUSED(parsed("a < "), "ends too soon");
  EXPECT_REFUSED(parsed("a - a < 1"), "depends on no column");
  EXPECT_REFUSED(parsed("a / 0 < 1"), "not finite");
  EXPECT_REFUSED(parsed("a + heat < 1"), "heat");
  EXPECT_REFUSED(parsed(std::string(3000, '(')), "limit");
}

TEST(Space, EverySampleOfAMixtureMeetsItsRequirements) {
  const std::vector<Dimension> dimensions{{"a", 0, 1}, {"b", 0.1, 0.7, 0.1}, {"c", 0, 1}};
  std::vector<Requirement> requirements{{{{0, 1}, {1, 1}, {2, 1}}, 1, Requirement::Sign::equal},
                                        {{{0, 1}, {2, -2}}, 0}};
  const Space space(dimensions, requirements);
  Random random(1);
  const Points points = space.sample(60, random);
  ASSERT_GE(points.cols(), 50);
  for (const auto& column : points.colwise()) {
    const Eigen::VectorXd point = space.rounded(column);
    EXPECT_NEAR(point.sum(), 1, 1e-9);
    EXPECT_LE(point[0], 2 * point[2] + 1e-9);
    EXPECT_EQ(point[1], std::round(10 * point[1]) / 10);
  }
  EXPECT_GT(points.row(0).maxCoeff() - points.row(0).minCoeff(), 0.4);

  requirements.push_back({{{0, -1}}, -0.61});
  EXPECT_EQ(Space(dimensions, requirements).sample(60, random).cols(), 0);
}

TEST(Space, RoundingKeepsTheEndOfARangeAsItWasTyped) {
  EXPECT_EQ(Space({{"a", 0.7, 3}}, {}).rounded(Eigen::VectorXd::Constant(1, 0.7))[0], 0.7);
}

TEST(Front, HoldsThePointsThatNoOtherBeats) {
  const Eigen::MatrixXd losses{{1, 2, 3, 2, 4}, {3, 2, 1, 3, 1}};
  std::vector<int> front = undominated(losses);
  std::ranges::sort(front);
  EXPECT_EQ(front, (std::vector{0, 1, 2}));
}

}  // namespace
}  // namespace evinet
