#include <numeric>
#include <utility>

#include "evinet/error.hpp"
#include "rules/portable.hpp"
#include "samples.hpp"

namespace evinet::testing {
namespace {

double friedman_mean(const Inputs& x) {
  return 10 * std::sin(kPi * x[0] * x[1]) + 20 * square(x[2] - 0.5) + 10 * x[3] + 5 * x[4];
}

double noisy_friedman(const Inputs& x, Random& random) { return friedman_mean(x) + 0.5 * random.normal(); }

/// Every input counts a little, so screening drops some that matter.
double many_small_effects(const Inputs& x, Random& random) {
  double sum = 10 * std::sin(4 * x[0] * x[1]);
  for (int input = 2; input < x.size(); ++input) sum += (input % 2 == 0 ? 1 : -1) * x[input];
  return sum + 0.3 * random.normal();
}

FitOptions fast_auto() { return options_for(Method::automatic, Preset::fast); }

std::vector<double> sds_on(const Model& model, const Table& table, std::optional<int> members = {}) {
  return model.predict(table, {.members = members}).targets.at(0).sd;
}

TEST(Sizes, EachSizeIsBetterThanTheLastAndSaysHowGoodItIs) {
  const Model model = Model::from_json(fit(sample(300, 5, 1, noisy_friedman), fast_auto()).to_json());
  const Summary summary = model.summary();
  const Table fresh = sample(1000, 5, 2, noisy_friedman);
  ASSERT_GE(summary.front.size(), 8);
  EXPECT_EQ(summary.front.front().weights, 1);
  double last = HUGE_VAL;
  for (const Summary::Size& size : summary.front) {
    const Model small = Model::from_json(model.of_size(size.weights).to_json());
    const Summary own = small.summary();
    EXPECT_EQ(own.weights, size.weights);
    EXPECT_EQ(own.shape, size.shape);
    EXPECT_EQ(own.log_evidence, size.log_evidence);
    EXPECT_FALSE(own.has_committee);
    const TargetMetrics metrics = metrics_on(small, fresh);
    EXPECT_LT(metrics.rmse, 1.1 * std::exchange(last, metrics.rmse)) << size.weights;
    EXPECT_NEAR(std::log(size.leave_one_out.at(0).value / metrics.rmse), 0, 0.25) << size.weights;
    EXPECT_NEAR(metrics.coverage, 0.95, 0.045) << size.weights;
  }
  EXPECT_EQ(sds_on(model.of_size(summary.weights), fresh), sds_on(model, fresh, 1));
  EXPECT_EQ(model.of_size(summary.front[7].weights - 1).summary().weights, summary.front[6].weights);
  EXPECT_EQ(model.of_size(1).of_size(1'000'000).summary().weights, summary.front.back().weights);
  EXPECT_THROW((void)model.of_size(0), InputError);
}

TEST(Sizes, ASmallNetworkNeedsOnlyItsOwnColumnsAndDoubtsFarRows) {
  const Model small = fit(sample(100, 2, 3, plane), fast_auto()).of_size(2);
  EXPECT_EQ(small.summary().relevance.at(0).name, "x0");
  EXPECT_EQ(small.summary().relevance.at(0).value, 1);
  const TargetPrediction at = small.predict(Table({{"x0", std::vector{0.5, 100.0}}})).targets.at(0);
  EXPECT_NEAR(at.mean[0], 1, 0.1);
  EXPECT_GT(at.sd[1], 10 * at.sd[0]);
}

TEST(Sizes, TheEvidencesChoiceStandsWhereNoCommitteeDoesBetter) {
  const Summary summary = fit(sample(200, 6, 4, plane), fast_auto()).summary();
  EXPECT_EQ(summary.weights, 3);
  EXPECT_EQ(summary.front.back().weights, 3);
  EXPECT_FALSE(mentions(summary.notes, "taught to"));
}

TEST(Sizes, ANetworkThatSwingsBetweenTheRowsGivesWayToATaughtOne) {
  const auto steep = [](const Inputs& x, Random& random) {
    return std::exp(6 * x[0]) * (1 + 0.2 * std::sin(5 * x[1] + 3 * x[2] * x[3])) * (1 + 0.01 * random.normal());
  };
  FitOptions options = options_for(Method::automatic, Preset::standard);
  options.target_kind = TargetKind::real;
  const Table fresh = sample(2000, 4, 99, steep);
  const Model model = fit(sample(200, 4, 3, steep), options);
  const Summary summary = model.summary();
  EXPECT_LT(metrics_on(model.of_size(summary.weights), fresh).rmse, 1.35 * metrics_on(model, fresh).rmse);
  EXPECT_GE(summary.best_leave_one_out.at(0).value, summary.leave_one_out.at(0).value);
}

TEST(Sizes, EverySizeKeepsTheMeanUnderALink) {
  const Truth visits = [](const Inputs& x, Random& random) {
    int count = 0;
    for (double left = std::exp(4 * x[0] - x[1]); (left += std::log(1 - random.uniform())) > 0;) ++count;
    return count;
  };
  const Truth rain = [](const Inputs& x, Random& random) {
    return x[0] < 0.6 ? 0 : std::exp(2 * x[1] + 0.2 * random.normal());
  };
  const auto sum = [](const std::vector<double>& values) { return std::reduce(values.begin(), values.end()); };
  for (const auto& [truth, kind] : {std::pair(visits, TargetKind::count), std::pair(rain, TargetKind::positive)}) {
    FitOptions options = fast_auto();
    options.target_kind = kind;
    std::vector<NamedColumn> columns = sample_columns(300, 2, 5, truth);
    const Model model = fit(Table(columns), options);
    ASSERT_GE(model.summary().front.size(), 3);
    for (const Summary::Size& size : model.summary().front) {
      const double total = sum(model.of_size(size.weights).predict(Table(columns)).targets.at(0).mean);
      EXPECT_NEAR(total / sum(numbers(columns.back())), 1, 0.1) << size.weights;
    }
  }
}

TEST(Sizes, ATaughtNetworkReadsFeaturesThatScreeningDropped) {
  const Table table = sample(300, 60, 6, many_small_effects);
  const Table fresh = sample(1000, 60, 7, many_small_effects);
  FitOptions options = fast_auto();
  const Model model = Model::from_json(fit(table, options).to_json());
  options.members = 1;
  const Model untaught = fit(table, options);
  EXPECT_TRUE(mentions(model.summary().notes, "taught to"));
  EXPECT_GT(model.summary().layers.front().units, untaught.summary().layers.front().units);
  EXPECT_LT(metrics_on(model, fresh, 1).rmse, 0.9 * metrics_on(untaught, fresh).rmse);
  EXPECT_GT(metrics_on(model, fresh, 1).coverage, 0.9);
}

TEST(Sizes, TheWeightLimitCountsWeightsAfterPruning) {
  const Table table = sample(120, 5, 1, noisy_friedman);
  const Table fresh = sample(1000, 5, 2, noisy_friedman);
  FitOptions options = options_for(Method::automatic);
  const Model free = fit(table, options);
  options.max_weights = 20;
  const Model limited = Model::from_json(fit(table, options).to_json());
  EXPECT_LE(limited.summary().front.back().weights, 20);
  EXPECT_EQ(limited.summary().stored_rows + limited.summary().samples, 0);
  EXPECT_LT(metrics_on(limited, fresh).rmse, 1.05 * metrics_on(free.of_size(20), fresh).rmse);
  EXPECT_LT(metrics_on(limited, fresh).rmse, 0.75);
}

TEST(Sizes, AFitThatStopsWhileTeachingStillHasANetworkOfTheLimit) {
  FitOptions options = fast_auto();
  options.max_weights = 5;
  bool teaching = false;
  const Monitor monitor{.stop = [&] { return teaching; },
                        .progress = [&](const Progress& now) { teaching = now.stage.starts_with("teaching"); }};
  const Summary summary =
      Model::from_json(fit(sample(200, 30, 8, many_small_effects), options, monitor).to_json()).summary();
  EXPECT_EQ(summary.stop_reason, "interrupted");
  EXPECT_GT(summary.weights, 1);
  EXPECT_LE(summary.front.back().weights, 5);
  EXPECT_FALSE(summary.has_committee);
}

TEST(Sizes, AFixedShapeIsItsOwnFront) {
  FitOptions options = options_for(Method::fixed);
  options.layers = "2:tanh";
  const Table table = sample(40, 2, 9, plane);
  const Model model = fit(table, options);
  ASSERT_EQ(model.summary().front.size(), 1);
  EXPECT_EQ(sds_on(model.of_size(9), table), sds_on(model, table));
  EXPECT_THROW((void)model.of_size(8), InputError);
}

}  // namespace
}  // namespace evinet::testing
