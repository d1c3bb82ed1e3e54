#include <fmt/format.h>
#include <gtest/gtest.h>

#include "family/laws.hpp"
#include "rules/activation.hpp"
#include "rules/random.hpp"

namespace evinet::testing {
namespace {

class EachLaw : public ::testing::TestWithParam<Law> {
 protected:
  double between(double low, double high) { return low + (high - low) * random.uniform(); }
  double power_between(double low, double high) { return std::pow(10.0, between(low, high)); }
  bool one_in(int count) { return random.uniform() * count < 1; }

  /// Gives a member the fields that only some laws have.
  [[nodiscard]] Component completed(Component member, double zero, double one) const {
    if (law == Law::gamma || law == Law::beta) member.zero = zero;
    if (law == Law::beta) member.one = one;
    if (law == Law::beta_binomial) member.trials = trials;
    if (adds_noise(law) && skewed) member.bumps = kSkew;
    return member;
  }

  /// Three members such as a fit gives.
  Distribution ordinary() {
    trials = law == Law::beta_binomial ? std::ceil(between(0, 200)) : 1;
    skewed = one_in(2);
    const double location = link_of(law) == LinkKind::logit ? between(-0.7, 0.7) : between(-2, 3);
    members.clear();
    for (const double share : {0.5, 0.3, 0.2}) {
      members.push_back(
          completed({share, location + between(-0.3, 0.3), between(0.02, 0.15), between(0, 0.1), between(0, 0.1)},
                    between(0, 0.3), between(0, 0.3)));
    }
    return Distribution(law, law == Law::student && !skewed ? 12 : 0).of(members);
  }

  /// From one to three members, which may disagree wildly.
  Distribution extreme() {
    trials = law == Law::beta_binomial ? std::round(power_between(0, one_in(2) ? 3 : 13)) : 1;
    skewed = one_in(2);
    // Beyond these a log-normal's moments overflow, which predict reports.
    const double reach = law == Law::log_normal ? 50 : (one_in(2) ? 30 : 1000);
    const double largest = law == Law::log_normal ? 1.5 : (one_in(2) ? 1 : 12);
    const auto variance = [&] { return one_in(3) ? 0 : power_between(-14, largest); };
    const auto chance = [&] { return one_in(3) ? 0 : logistic(between(-25, 25)); };
    const double location = between(-reach, reach);
    const double spread = power_between(-6, 1.5);
    members.resize(1 + static_cast<int>(between(0, 3)));
    for (Component& member : members) {
      member = completed({1.0 / static_cast<double>(members.size()), location + between(-spread, spread),
                          power_between(-14, largest), variance(), variance()},
                         chance(), chance());
    }
    const bool heavy = law == Law::student && !skewed;
    return Distribution(law, heavy ? static_cast<int>(between(3, kMaxDegreesOfFreedom + 1)) : 0).of(members);
  }

  [[nodiscard]] std::string described() const {
    std::string text;
    for (const Component& member : members) {
      text += fmt::format("{{{}, {}, {}, {}, {}, {}, {}, {}}} ", member.share, member.location, member.noise,
                          member.model, member.shared, member.zero, member.one, member.trials);
    }
    return text;
  }

  /// Calls `add` with values and their probabilities. A density is summed by the trapezium rule on the link's scale,
  /// where it is smooth and fades on both sides, so that the rule is exact to rounding.
  void for_each_mass(const Distribution& distribution, const auto& add) const {
    const auto visit = [&](double value, double width) {
      add(value, width * std::exp(distribution.log_density({value})));
    };
    if (is_discrete(law)) {
      for (int hits = 0; hits <= (law == Law::beta_binomial ? trials : 2000); ++hits) visit(hits / trials, 1);
      return;
    }
    if (!adds_noise(law)) visit(0, 1);
    if (law == Law::beta) visit(1, 1);
    constexpr double kStep = 0.03;
    for (int index = -1200; index <= 1200; ++index) {
      const double eta = index * kStep;
      if (law == Law::student) {
        visit(eta, kStep);
      } else if (law == Law::beta) {
        visit(logistic(eta), kStep * logistic(eta) * logistic(-eta));
      } else {
        visit(std::exp(eta), kStep * std::exp(eta));
      }
    }
  }

  [[nodiscard]] bool is_possible(double value) const {
    if (!std::isfinite(value)) return false;
    if (law == Law::student) return true;
    if (is_discrete(law) && std::round(value * trials) / trials != value) return false;
    return value >= 0 && (link_of(law) != LinkKind::logit || value <= 1);
  }

  /// The quantile's lower tail has the probability, and that of a slightly smaller value has not.
  void expect_inverse(const Distribution& distribution, double p, double quantile, double rounding) const {
    // A beta whose mass lies within rounding of 1, or a gamma's below the least double, has no closer quantile.
    const double nudge = std::max(1e-11 * std::fabs(quantile), 1e-300);
    const double before = quantile - std::max(nudge, is_discrete(law) ? 1 / trials : 0);
    const double slack = 1e-6 * std::min(p, 1 - p) + rounding;
    EXPECT_GE(distribution.tail(quantile + nudge, Side::below), p - slack) << p << " at " << quantile;
    EXPECT_LE(distribution.tail(before, Side::below), p + slack) << p << " at " << quantile;
  }

  const Law law = GetParam();
  Random random{11};
  double trials = 1;
  bool skewed = false;
  std::vector<Component> members;
};

TEST_P(EachLaw, SumsToOneWithTheStatedMeanAndVariance) {
  for (int round = 0; round < 10; ++round) {
    const Distribution distribution = ordinary();
    SCOPED_TRACE(described());
    const Moments& stated = distribution.moments();
    double total = 0;
    double shift = 0;
    double variance = 0;
    for_each_mass(distribution, [&](double value, double mass) {
      total += mass;
      shift += mass * (value - stated.mean);
      variance += mass * square(value - stated.mean);
    });
    EXPECT_NEAR(total, 1, 1e-9);
    EXPECT_NEAR(shift / std::sqrt(variance), 0, 1e-9);
    EXPECT_NEAR(variance / (stated.noise_variance + stated.model_variance), 1, 1e-9);
  }
}

TEST_P(EachLaw, QuantilesInvertTheTails) {
  for (int round = 0; round < 50; ++round) {
    const Distribution distribution = ordinary();
    SCOPED_TRACE(described());
    for (const double p : {1e-7, 0.025, between(0, 1), 0.975, 1 - 1e-7}) {
      const double quantile = distribution.quantile(distribution.level(p));
      EXPECT_TRUE(is_possible(quantile)) << quantile;
      expect_inverse(distribution, p, quantile, 1e-13);
    }
  }
}

TEST_P(EachLaw, ExtremeMembersGiveNoNanAndNoImpossibleLimit) {
  for (int round = 0; round < 500 && !HasFailure(); ++round) {
    const Distribution distribution = extreme();
    SCOPED_TRACE(described());
    const Moments& moments = distribution.moments();
    EXPECT_TRUE(std::isfinite(moments.mean + moments.noise_variance + moments.model_variance));
    EXPECT_GT(moments.noise_variance, 0);
    EXPECT_GE(moments.model_variance, 0);

    std::vector<double> values = {0, 1, -1, power_between(-300, 0), std::round(power_between(0, 100))};
    double previous = -std::numeric_limits<double>::infinity();
    for (const double p : {1e-9, 0.025, 0.4, 0.975, 1 - 1e-9}) {
      const double quantile = distribution.quantile(distribution.level(p));
      ASSERT_TRUE(is_possible(quantile)) << p << " at " << quantile;
      EXPECT_GE(quantile, previous - 1e-9 * std::fabs(previous) - 1e-300) << p;
      // With millions of trials and the least dispersion, logarithms of 1e7 cancel.
      expect_inverse(distribution, p, quantile, law == Law::beta_binomial ? 1e-7 : 1e-13);
      values.push_back(previous = quantile);
    }
    for (const double value : values) {
      const double below = distribution.tail(value, Side::below);
      const double above = distribution.tail(value, Side::above);
      EXPECT_GE(std::min(below, above), 0) << value;
      EXPECT_NEAR(below + above, 1, 1e-9) << value;
      EXPECT_LT(distribution.log_density({value}), is_discrete(law) ? 1e-7 : 800) << value;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Laws, EachLaw, ::testing::ValuesIn(kFittedLaws),
                         [](const auto& test) { return law_name(test.param); });

}  // namespace
}  // namespace evinet::testing
