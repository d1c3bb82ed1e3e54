#include "backend/host/rota.hpp"

#include <gtest/gtest.h>

namespace evinet::host {
namespace {

std::vector<int> listed(std::span<const int> jobs) { return {jobs.begin(), jobs.end()}; }

TEST(Rota, AllThreadsShareAJobThatWouldEndLast) {
  const Rota rota({{1, 7680, 3072}, {100, 7680, 768}, {2, 7680, 3072}}, 2);
  EXPECT_EQ(listed(rota.in_turn()), std::vector({1}));
  EXPECT_EQ(listed(rota.side_by_side()), std::vector({2, 0}));
}

TEST(Rota, EvenJobsAndThoseOfOneChunkGoSideBySide) {
  EXPECT_TRUE(Rota({{100, 7680, 768}, {100, 7680, 768}}, 2).in_turn().empty());
  EXPECT_TRUE(Rota({{100, 700, 768}, {1, 700, 768}}, 2).in_turn().empty());
  EXPECT_EQ(Rota({{100, 7680, 768}, {100, 7680, 768}}, 16).in_turn().size(), 2);
}

}  // namespace
}  // namespace evinet::host
