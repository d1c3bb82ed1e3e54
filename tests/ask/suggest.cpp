// The paths of `suggest`, for the sanitizers. tests/python/test_suggest.py has its options and its messages.
#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "evinet/evinet.hpp"

namespace evinet {
namespace {

Table bowl() {
  const std::vector<double> x{0, 1, 2, 4, 6, 7, 9, 10};
  std::vector<double> y;
  y.reserve(x.size());
  for (const double own : x) y.push_back((own - 5) * (own - 5));
  return Table({{"x", x}, {"y", y}, {"cost", x}});
}

double first_x(const Suggestions& found) { return std::stod(found.runs.text(0, 0)); }

TEST(Suggest, FindsTheBottomOfABowlOrTheBoundBeforeIt) {
  EXPECT_NEAR(first_x(suggest(bowl(), {.target = {"y"}, .ignore = {"cost"}}, {.goal = {"min"}})), 5, 0.2);
  EXPECT_NEAR(first_x(suggest(bowl(), {.target = {"y"}}, {.goal = {"min"}, .require = {"1 < cost < 3"}})), 2.9, 0.11);
}

TEST(Suggest, TradesTwoGoalsAmongCandidates) {
  const Table candidates({{"x", std::vector{8.0, 3.0, 4.0, 5.0, 9.5}}});
  const Suggestions found =
      suggest(bowl(), {.target = {"y", "cost"}}, {.goal = {"min"}, .count = 2, .candidates = candidates});
  EXPECT_EQ(std::set(found.candidate_rows.begin(), found.candidate_rows.end()), (std::set{1, 3}));
}

TEST(Suggest, AFirstDesignTakesEachLevelInTurn) {
  const Table header({{"kind", std::vector<double>()}, {"y", std::vector<double>()}}, "runs", {.needs_rows = false});
  const Suggestions found =
      suggest(header, {.target = {"y"}}, {.goal = {"max"}, .count = 3, .range = {parse_range("kind=a,b,c")}});
  EXPECT_EQ((std::set{found.runs.text(0, 0), found.runs.text(1, 0), found.runs.text(2, 0)}).size(), 3);
  EXPECT_TRUE(std::isnan(found.prediction.targets[0].mean[0]));
}

TEST(Suggest, GivesNoRunOnceItIsStopped) {
  const Monitor stopped{.stop = [] { return true; }};
  EXPECT_EQ(suggest(bowl(), {.target = {"y"}}, {.goal = {"min"}}, stopped).runs.rows(), 0);
}

}  // namespace
}  // namespace evinet
