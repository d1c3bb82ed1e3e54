#include <gtest/gtest.h>

#include "committee/weighting.hpp"

namespace evinet::testing {
namespace {

constexpr int kRows = 100;

/// It predicts `output` for every row, with unit noise. Its beta is only a name tag.
MemberCandidate predicting(double output, double fitness = 0) {
  Member member;
  member.scales.resize(1);
  member.network.beta = output;
  return {member, fitness, {Matrix(kRows, 1, output), Matrix(kRows, 1), Matrix(kRows, 1, 1.0)}};
}

TrainingSet with_targets(double even, double odd, Likelihood likelihood) {
  Matrix targets(kRows, 1);
  for (int row = 0; row < kRows; ++row) targets(row, 0) = row % 2 == 0 ? even : odd;
  return {{std::make_shared<Matrix>(kRows, 1), std::make_shared<Matrix>(targets), nullptr, kRows, likelihood},
          nullptr,
          std::make_shared<NumericTargets>(NumericTargets{{Law::student}, {OutputScale{}}, {targets}})};
}

TEST(NumberShares, PicksMembersThatMakeUpForEachOther) {
  const TrainingSet set = with_targets(4, -4, Likelihood::gaussian);
  const auto [committee, estimate] = scored(
      set,
      number_shares(set, {predicting(50), predicting(4), predicting(4.5), predicting(-4)}, {}, {.most_members = 2}));
  ASSERT_EQ(committee.members.size(), 2);
  EXPECT_EQ(committee.members[0].network.beta * committee.members[1].network.beta, -16);
  ASSERT_TRUE(estimate);
  EXPECT_NEAR(estimate->rmse.at(0), 4, 1e-12);
  EXPECT_NEAR(estimate->log_likelihood, std::log(0.5 / std::sqrt(2 * kPi)), 1e-9);
}

TEST(NumberShares, KernelsJoinOnlyIfTheyLowerTheError) {
  const auto kernel_share = [](double network, double output) {
    MemberCandidate kernel = predicting(output);
    kernel.member.kernels.resize(1);
    double share = 0;
    for (const MemberCandidate& own : number_shares(with_targets(0.1, -0.1, Likelihood::gaussian),
                                                    {predicting(network)}, {kernel}, {.most_members = 2})
                                          .chosen) {
      if (!own.member.kernels.empty()) share += own.member.share;
    }
    return share;
  };
  EXPECT_EQ(kernel_share(0, 0), 0);
  EXPECT_EQ(kernel_share(0, 1), 0);
  EXPECT_NEAR(kernel_share(1, -1), 0.5, 1e-6);
  EXPECT_EQ(kernel_share(5, 0), 1);
}

TEST(ClassShares, FallWithFitnessAndScoreTheMixture) {
  const std::vector<MemberCandidate> candidates = {predicting(std::log(9), 0), predicting(0, -30)};
  const auto [committee, estimate] = class_shares(with_targets(1, 0, Likelihood::bernoulli), candidates);
  const double share = std::exp(-1);
  EXPECT_NEAR(committee.members.at(1).share / committee.members.at(0).share, share, 1e-12);
  const double second_class = (0.9 + 0.5 * share) / (1 + share);
  ASSERT_TRUE(estimate);
  EXPECT_NEAR(estimate->log_likelihood, std::log(second_class * (1 - second_class)) / 2, 1e-12);
  EXPECT_NEAR(estimate->error_rate, 0.5, 1e-12);
}

}  // namespace
}  // namespace evinet::testing
