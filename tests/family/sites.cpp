#include "family/sites.hpp"

#include <gtest/gtest.h>

#include "family/laws.hpp"
#include "rules/activation.hpp"
#include "rules/random.hpp"

namespace evinet::testing {
namespace {

class Sites : public ::testing::TestWithParam<Law> {
 protected:
  /// A guide, a member, and a value from the bulk of what that predicts.
  void draw() {
    guide = 3 * random.uniform() - 1;
    observed = {};
    part = {.noise = 0.03 + 0.3 * random.uniform()};
    if (link_of(law) == LinkKind::logarithm) observed.exposure = 1 + 4 * random.uniform();
    if (law == Law::beta_binomial) part.trials = observed.exposure = std::ceil(5 + 50 * random.uniform());
    if (law == Law::gamma || law == Law::beta) part.zero = 0.2 * random.uniform();
    if (law == Law::beta) part.one = 0.2 * random.uniform();
    const Distribution predicted = at(guide);
    observed.value = predicted.quantile(predicted.level(0.02 + 0.96 * random.uniform()));
  }

  [[nodiscard]] Distribution at(double eta) const {
    Component moved = part;
    moved.location = eta + (link_of(law) == LinkKind::logarithm ? std::log(observed.exposure) : 0);
    return Distribution(law, 0).of(moved);
  }

  [[nodiscard]] double log_likelihood(double shift) const { return at(guide + shift).log_density(observed); }
  [[nodiscard]] double likelihood_slope() const {
    return (log_likelihood(kStep) - log_likelihood(-kStep)) / (2 * kStep);
  }
  [[nodiscard]] double slope_of(const Site& site) const { return site.precision * (site.value - guide); }

  static constexpr double kStep = 1e-4;
  const Law law = GetParam();
  Random random{5};
  double guide = 0;
  Component part;
  Observation observed;
};

TEST_P(Sites, AnExactValueHasTheSlopeAndInformationOfItsQuasiLikelihood) {
  for (int round = 0; round < 50; ++round) {
    draw();
    const Site site = site_at(law, guide, part, observed, false);
    const Moments moments = at(guide).moments();
    const double rise = (at(guide + kStep).moments().mean - at(guide - kStep).moments().mean) / (2 * kStep);
    const double precision = adds_noise(law) ? 1 / part.noise : square(rise) / moments.noise_variance;
    const double slope =
        adds_noise(law) ? likelihood_slope() : rise * (observed.value - moments.mean) / moments.noise_variance;
    EXPECT_EQ(site.guide, guide);
    EXPECT_EQ(site.presence, 1);
    EXPECT_NEAR(site.precision / precision, 1, 1e-7);
    EXPECT_NEAR(slope_of(site), slope, 1e-7 * std::sqrt(precision));
    if (law == Law::negative_binomial) {
      EXPECT_NEAR(slope, likelihood_slope(), 1e-6) << "here the two are one";
    }
  }
}

TEST_P(Sites, BesideCensoredValuesAnExactProportionHasTheLikelihoodsOwnSlope) {
  for (int round = 0; round < 50; ++round) {
    draw();
    const Site plain = site_at(law, guide, part, observed, false);
    const Site site = site_at(law, guide, part, observed, true);
    const double slope = link_of(law) == LinkKind::logit ? likelihood_slope() : slope_of(plain);
    EXPECT_EQ(site.precision, plain.precision);
    EXPECT_NEAR(slope_of(site), slope, 1e-3 * std::sqrt(plain.precision));
  }
}

TEST_P(Sites, ACensoredValueHasTheSlopeAndCurvatureOfItsTail) {
  int unclamped = 0;
  for (int round = 0; round < 100; ++round) {
    draw();
    if (link_of(law) == LinkKind::logit && observed.value == 1) continue;
    const double whole = site_at(law, guide, part, observed, false).precision;
    observed.side = round % 2 == 0 ? Side::below : Side::above;
    const Site site = site_at(law, guide, part, observed, true);
    const double curvature = (2 * log_likelihood(0) - log_likelihood(kStep) - log_likelihood(-kStep)) / square(kStep);
    EXPECT_NEAR(slope_of(site), likelihood_slope(), 1e-3 * std::sqrt(whole));
    EXPECT_NEAR(site.presence, clamped(curvature / whole, 1e-3, 1.0), 1e-3);
    EXPECT_NEAR(site.precision / whole, site.presence, 1e-12);
    if (site.presence > 0.01 && site.presence < 0.99) ++unclamped;
  }
  EXPECT_GT(unclamped, 50);
}

TEST_P(Sites, AMissingValueHasNoSay) {
  const Site site = site_at(law, 0.7, {.noise = 0.1}, {}, true);
  EXPECT_EQ(site.value, 0.7);
  EXPECT_EQ(site.precision, 0);
  EXPECT_EQ(site.presence, 0);
}

TEST_P(Sites, AGuideFarFromALimitGivesAFiniteSiteThatPullsTheRightWay) {
  for (int round = 0; round < 1000; ++round) {
    draw();
    if (link_of(law) == LinkKind::logit && observed.value == 1) continue;
    guide = 50 * random.uniform() - 25;
    part.noise = std::pow(10.0, 10 * random.uniform() - 8);
    observed.side = round % 2 == 0 ? Side::below : Side::above;
    const Site site = site_at(law, guide, part, observed, true);
    SCOPED_TRACE(::testing::Message() << "guide " << guide << ", noise " << part.noise << ", limit " << observed.value);
    ASSERT_TRUE(std::isfinite(site.value) && std::isfinite(site.precision));
    ASSERT_GT(site.precision, 0);
    ASSERT_GE((observed.side == Side::above ? 1 : -1) * slope_of(site), -1e-4 * (1 + std::sqrt(site.precision)));
  }
}

INSTANTIATE_TEST_SUITE_P(Laws, Sites, ::testing::ValuesIn(kFittedLaws),
                         [](const auto& test) { return law_name(test.param); });

}  // namespace
}  // namespace evinet::testing
