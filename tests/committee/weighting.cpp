#include <gtest/gtest.h>

#include "committee/weighting.hpp"

namespace evinet::testing {
namespace {

constexpr int kRows = 100;

/// It predicts `output` for every row, with unit noise. Its evidence is only a name tag.
MemberCandidate predicting(double output, double fitness = 0) {
  Member member;
  member.scales.resize(1);
  member.log_evidence = output;
  return {member, fitness, {Matrix(kRows, 1, output), Matrix(kRows, 1), Matrix(kRows, 1, 1.0)}};
}

TrainingSet with_targets(double even, double odd, Likelihood likelihood) {
  Matrix targets(kRows, 1);
  for (int row = 0; row < kRows; ++row) targets(row, 0) = row % 2 == 0 ? even : odd;
  return {{std::make_shared<Matrix>(kRows, 1), std::make_shared<Matrix>(targets), nullptr, kRows, likelihood},
          nullptr,
          std::make_shared<NumericTargets>(NumericTargets{{Law::student}, {OutputScale{}}, {targets}})};
}

TEST(EqualMixture, PicksMembersThatMakeUpForEachOther) {
  const std::vector<MemberCandidate> candidates = {predicting(50), predicting(4), predicting(4.5), predicting(-4)};
  const auto [committee, estimate] =
      equal_mixture(with_targets(4, -4, Likelihood::gaussian), candidates, {.most_members = 2});
  ASSERT_EQ(committee.members.size(), 2);
  EXPECT_EQ(committee.members[0].log_evidence * committee.members[1].log_evidence, -16);
  ASSERT_TRUE(estimate);
  EXPECT_NEAR(estimate->rmse.at(0), 4, 1e-12);
  EXPECT_NEAR(estimate->log_likelihood, std::log(0.5 / std::sqrt(2 * kPi)), 1e-9);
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
