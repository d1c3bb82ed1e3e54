// Kinds of table on which tools of this sort are known to fail. Each must come out right by every search.
#include <numeric>

#include "fit/samples.hpp"
#include "support/paths.hpp"

namespace evinet::testing {
namespace {

class Hard : public ::testing::TestWithParam<Method> {
 protected:
  static Model fitted(const Table& table) { return fit(table, options_for(GetParam())); }
};

double noise_alone(const Inputs& /*x*/, Random& random) { return random.normal(); }

Table repeated(const Table& table, int times, int first_rows) {
  std::vector<int> rows(table.rows());
  std::iota(rows.begin(), rows.end(), 0);
  for (int copy = 0; copy < (times - 1) * first_rows; ++copy) rows.push_back(copy % first_rows);
  return table.select_rows(rows);
}

TEST_P(Hard, AnUnrelatedTargetGivesAConstantThatSavesAndPredicts) {
  const Table table = sample(50, 2, 1, noise_alone);
  const Model model = Model::from_json(fitted(table).to_json());
  EXPECT_EQ(model.summary().weights, 1);
  const TargetPrediction predicted = model.predict(table).targets[0];
  EXPECT_EQ(predicted.mean.front(), predicted.mean.back());
  EXPECT_NEAR(predicted.sd[0], 1, 0.25);
  EXPECT_NEAR(predicted.model_sd[0], predicted.noise_sd[0] / std::sqrt(50), 0.005);
}

TEST_P(Hard, PureNoiseIsNotFitted) {
  for (const int inputs : {1, 20}) {
    const Table test = sample(500, inputs, 999, noise_alone);
    std::vector<double> errors, coverages;
    for (int seed = 0; seed < 20; ++seed) {
      FitOptions options = options_for(GetParam());
      options.generations = 2;
      const TargetMetrics metrics = metrics_on(fit(sample(30, inputs, seed, noise_alone), options), test);
      errors.push_back(metrics.rmse);
      coverages.push_back(metrics.coverage);
    }
    EXPECT_LT(median(errors), 1.1) << inputs;
    EXPECT_GE(median(coverages), 0.9) << inputs;
  }
}

TEST_P(Hard, APeakAndACycleAreFound) {
  const auto peak = shared_file("data/nist/Eckerle4.csv");
  const auto cycle = shared_file("data/nist/ENSO.csv");
  if (!peak || !cycle) GTEST_SKIP() << "the shared data are absent";
  EXPECT_LT(fitted(read_table(*peak)).summary().noise_sd[0], 2 * 6.763e-3);
  EXPECT_LT(fitted(read_table(*cycle)).summary().noise_sd[0], 2.7);
}

TEST_P(Hard, AnExactLineIsLinearEvenWithItsInputTwice) {
  auto columns = sample_columns(40, 1, 2, [](const Inputs& x, Random&) { return 2 * x[0] + 1; });
  for (int copies = 1; copies <= 2; ++copies) {
    const Table table(columns);
    const Model model = fitted(table);
    EXPECT_EQ(model.summary().hidden_units, 0);
    EXPECT_TRUE(std::isfinite(model.summary().log_evidence));
    EXPECT_LT(metrics_on(model, table).rmse, 1e-6);
    columns.push_back({"again", numbers(columns[0])});
  }
}

TEST_P(Hard, ATimestampsOffsetChangesNothing) {
  Random random(3);
  std::vector<double> time(100), stamp(100), y(100);
  for (int row = 0; row < 100; ++row) {
    time[row] = row;
    stamp[row] = 1.7e9 + row;
    y[row] = std::sin(row / 8.0) + 0.1 * random.normal();
  }
  const Table plain({{"t", time}, {"y", y}});
  const Table offset({{"t", stamp}, {"y", y}});
  const double error = metrics_on(fitted(offset), offset).rmse;
  EXPECT_NEAR(error, 0.1, 0.02);
  EXPECT_NEAR(error, metrics_on(fitted(plain), plain).rmse, 1e-3);
}

TEST_P(Hard, SeparableClassesAndALoneRowStayUncertain) {
  auto columns = sample_columns(60, 1, 4, [](const Inputs& x, Random&) { return x[0] > 0.5 ? 1.0 : 0.0; });
  for (int classes = 2; classes <= 3; ++classes) {
    const Table table(columns);
    FitOptions options = options_for(GetParam(), Preset::fast);
    options.task = Task::classification;
    const Model model = fit(table, options);
    EXPECT_TRUE(std::isfinite(model.summary().log_evidence));
    EXPECT_LT(model.evaluate(table).classes->error_rate, 0.06);
    const auto probabilities = model.predict(table).classes->probabilities;
    ASSERT_EQ(probabilities.size(), classes);
    for (const auto& column : probabilities) {
      EXPECT_GT(std::ranges::min(column), 0);
      EXPECT_LT(std::ranges::max(column), 1);
    }
    numbers(columns[1])[7] = 2;
  }
}

TEST_P(Hard, IdleInputsLeaveTheBestNetwork) {
  const Summary summary = fitted(sample(200, 10, 5, [](const Inputs& x, Random& random) {
                            return std::tanh(2 * x[0]) + 0.05 * random.normal();
                          })).summary();
  EXPECT_LE(summary.hidden_units, 1);
  EXPECT_LE(summary.weights, 4) << summary.shape;
  EXPECT_EQ(summary.relevance[0].name, "x0");
  EXPECT_GT(summary.relevance[0].value, 0.99);
}

TEST_P(Hard, FewInputsThatMatterAreFoundAmongMany) {
  const Truth truth = [](const Inputs& x, Random& random) {
    return std::sin(5 * x[17]) + x[40] + 0.1 * random.normal();
  };
  for (const int inputs : {60, 300}) {
    EXPECT_LT(metrics_on(fitted(sample(120, inputs, 6, truth)), sample(300, inputs, 7, truth)).rmse, 0.125) << inputs;
  }
}

TEST_P(Hard, AFarRowIsMarkedAndItsUncertaintyIsInTwoParts) {
  const Model model = fitted(
      sample(80, 1, 8, [](const Inputs& x, Random& random) { return std::sin(6 * x[0]) + 0.05 * random.normal(); }));
  const Prediction predicted = model.predict(Table({{"x0", std::vector{0.5, 10.0}}}));
  EXPECT_EQ(predicted.extrapolating, (std::vector<std::uint8_t>{0, 1}));
  const TargetPrediction& y = predicted.targets[0];
  EXPECT_NEAR(y.noise_sd[1], 0.05, 0.02);
  EXPECT_GT(y.model_sd[1], 2 * y.model_sd[0]);
  EXPECT_NEAR(std::hypot(y.noise_sd[1], y.model_sd[1]), y.sd[1], 1e-12);
}

TEST_P(Hard, CopiedRowsAreNotFreshEvidence) {
  const Truth line = [](const Inputs& x, Random& random) { return 4 * x[0] + 0.5 * random.normal(); };
  const Table rows = sample(30, 1, 9, line);
  const Summary some = fitted(repeated(rows, 2, 8)).summary();
  EXPECT_EQ(some.hidden_units, 0);
  EXPECT_NEAR(some.noise_sd[0], 0.5, 0.13);
  EXPECT_GE(metrics_on(fitted(repeated(rows, 2, 30)), sample(1000, 1, 10, line)).coverage, 0.9);
}

TEST_P(Hard, ARepeatedTruthTableIsExact) {
  const Table table({{"a", std::vector{0.0, 0.0, 1.0, 1.0}},
                     {"b", std::vector{0.0, 1.0, 0.0, 1.0}},
                     {"y", std::vector{0.0, 1.0, 1.0, 0.0}}});
  FitOptions options = options_for(GetParam());
  EXPECT_EQ(fit(repeated(table, 10, 4), options).evaluate(table).classes->error_rate, 0);
  options.task = Task::regression;
  EXPECT_LT(metrics_on(fit(repeated(table, 10, 4), options), table).rmse, 1e-3);
}

TEST_P(Hard, FourPointsGiveTheirLine) {
  const Model model =
      fitted(Table({{"x0", std::vector{1.0, 2.0, 4.0, 7.0}}, {"y", std::vector{3.02, 4.97, 9.01, 15.0}}}));
  EXPECT_EQ(model.summary().hidden_units, 0);
  EXPECT_NEAR(model.predict(Table({{"x0", std::vector{5.0}}})).targets[0].mean[0], 11, 0.05);
}

TEST_P(Hard, GrossOutliersAreSetAsideByLine) {
  auto columns = sample_columns(60, 2, 11, plane);
  const Table test = sample(500, 2, 12, plane);
  const Model clean = fitted(Table(columns));
  EXPECT_TRUE(clean.summary().warnings.empty());
  for (const int row : {22, 40}) {
    numbers(columns[2])[row] += 1000;
    const Model model = fitted(Table(columns));
    EXPECT_NEAR(metrics_on(model, test).rmse, metrics_on(clean, test).rmse, 0.003);
    EXPECT_TRUE(mentions(model.summary().warnings, "row " + std::to_string(row + 1)));
  }
}

TEST_P(Hard, AnInputOverSixDecadesGetsItsLogarithm) {
  auto columns =
      sample_columns(150, 1, 13, [](const Inputs& x, Random& random) { return 13.8 * x[0] + 0.1 * random.normal(); });
  for (double& x : numbers(columns[0])) x = std::exp(13.8 * x);
  const Summary summary = fitted(Table(columns)).summary();
  EXPECT_LE(summary.weights, 4);
  EXPECT_TRUE(mentions(summary.notes, "logarithm of \"x0\""));
}

TEST_P(Hard, ATargetOverFourDecadesIsCoveredAtItsTop) {
  const Truth truth = [](const Inputs& x, Random& random) { return std::pow(1e4, x[0]) * (1 + 0.1 * random.normal()); };
  const Model model = fitted(sample(200, 1, 14, truth));
  EXPECT_LE(model.summary().weights, 4);
  const Table test = sample(4000, 1, 15, truth);
  std::vector<int> top;
  for (int row = 0; row < test.rows(); ++row) {
    if (test.numbers(0)[row] > 0.9) top.push_back(row);
  }
  EXPECT_GE(metrics_on(model, test.select_rows(top)).coverage, 0.9);
}

INSTANTIATE_TEST_SUITE_P(Searches, Hard, ::testing::Values(Method::automatic, Method::evolve, Method::grow),
                         [](const auto& info) {
                           return (std::array{"auto", "evolve", "grow"}.at(info.index));
                         });

}  // namespace
}  // namespace evinet::testing
