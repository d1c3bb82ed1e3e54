// Targets that are not a function plus even noise.
#include "evinet/error.hpp"
#include "rules/activation.hpp"
#include "samples.hpp"

namespace evinet::testing {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();

double poisson(double mean, Random& random) {
  int count = 0;
  double time = -std::log(random.uniform());
  while (time < mean) {
    time -= std::log(random.uniform());
    ++count;
  }
  return count;
}

/// With mean 1.
double gamma_noise(int shape, Random& random) {
  double sum = 0;
  for (int k = 0; k < shape; ++k) sum -= std::log(random.uniform());
  return sum / shape;
}

FitOptions quickly() { return options_for(Method::automatic, Preset::fast); }

struct KindCase {
  std::string name, kind;
  int rows;
  double (*mean)(double x);
  double (*draw)(double mean, Random&);
  double lowest = 0, highest = kUnbounded;
  double most_coverage = 0.98;
};

double growth(double x) { return std::exp(3 * x - 0.5); }

const std::vector<KindCase>& kind_cases() {
  static const std::vector<KindCase> cases = {
      {"MostlyZero", "positive", 300, [](double) { return 1.5; },
       [](double, Random& r) { return r.chance(0.15) ? 10 + r.normal() / 2 : 0; }, 0, kUnbounded, 1},
      {"RareCounts", "count", 600, [](double x) { return growth(x) / 40; }, poisson, 0, kUnbounded, 1},
      {"NegativeBinomial", "count", 600, growth, [](double m, Random& r) { return poisson(m * gamma_noise(2, r), r); },
       0, kUnbounded, 0.99},
      {"Gamma", "positive", 500, growth, [](double m, Random& r) { return m * gamma_noise(2, r); }},
      {"LogNormal", "positive", 500, growth, [](double m, Random& r) { return m * std::exp(r.normal() - 0.5); }},
      {"Proportion", "proportion", 500, [](double x) { return logistic(7 * x - 3.5); },
       [](double m, Random& r) { return m + m * (1 - m) * (r.uniform() + r.uniform() + r.uniform() - 1.5) / 1.5; }, 0,
       1},
      {"Skewed", "real", 500, [](double x) { return 2 * x - 1; },
       [](double m, Random& r) { return m + gamma_noise(1, r) - 1; }, -kUnbounded}};
  return cases;
}

class Kinds : public ::testing::TestWithParam<int> {};

TEST_P(Kinds, GetTheirMeanTheirCoverageAndPossibleLimits) {
  const KindCase& own = kind_cases()[GetParam()];
  const Truth truth = [&](const Inputs& x, Random& random) { return own.draw(own.mean(x[0]), random); };
  const Model model = Model::from_json(fit(sample(own.rows, 2, 1, truth), quickly()).to_json());
  EXPECT_EQ(model.summary().target_kinds, std::vector{own.kind});
  EXPECT_FALSE(mentions(model.summary().warnings, "set aside"));

  constexpr int kTestRows = 3000;
  const Table test = sample(kTestRows, 2, 2, truth);
  const TargetPrediction predicted = model.predict(test, {.threads = 1, .quantiles = {0.025, 0.5}}).targets.at(0);
  double bias = 0;
  double noise = 0;
  double stated = 0;
  for (int row = 0; row < kTestRows; ++row) {
    const double mean = own.mean(test.numbers(0)[row]);
    bias += (predicted.mean[row] - mean) / kTestRows;
    noise += square(test.numbers(2)[row] - mean) / kTestRows;
    stated += square(predicted.sd[row]) / kTestRows;
    ASSERT_TRUE(own.lowest <= predicted.lower[row] && predicted.upper[row] <= own.highest);
    ASSERT_NEAR(predicted.quantiles[0].values[row], predicted.lower[row], 1e-6);
    ASSERT_TRUE(predicted.lower[row] <= predicted.quantiles[1].values[row] &&
                predicted.quantiles[1].values[row] <= predicted.upper[row]);
  }
  EXPECT_LT(std::fabs(bias), 3 * std::sqrt(noise / own.rows));
  EXPECT_NEAR(std::sqrt(stated / noise), 1, 0.3);
  const double coverage = metrics_on(model, test).coverage;
  EXPECT_GE(coverage, 0.93);
  EXPECT_LE(coverage, own.most_coverage);
}

INSTANTIATE_TEST_SUITE_P(Generated, Kinds, ::testing::Range<int>(0, std::ssize(kind_cases())),
                         [](const auto& info) { return kind_cases()[info.param].name; });

TEST(Kinds, AFewRowsOfWildNoiseLeaveALogNormalsMeanInProportion) {
  const auto sd = [](double uniform) { return std::min(0.08 * std::pow(uniform, -0.8), 1.2); };
  const Truth truth = [&](const Inputs& x, Random& r) {
    return std::exp(6 * x[0] + sd(x[1]) * (r.chance(0.05) ? 3 : 1) * r.normal());
  };
  const auto with_long_tail = [&](int rows, int seed) {
    std::vector<NamedColumn> columns = sample_columns(rows, 2, seed, truth);
    for (double& value : numbers(columns[1])) value = -std::log(value);
    return Table(columns);
  };
  FitOptions options = quickly();
  options.target_kind = TargetKind::positive;
  const Table test = with_long_tail(1000, 0);
  for (const int seed : {1, 2, 3}) {
    const std::vector<double> means = fit(with_long_tail(500, seed), options).predict(test).targets.at(0).mean;
    double error = 0;
    for (int row = 0; row < means.size(); ++row) error += square(std::log(means[row]) - 6 * test.numbers(0)[row]);
    EXPECT_LT(std::sqrt(error / std::ssize(means)), 0.5) << seed;
  }
}

TEST(Kinds, AnExposureScalesACountAndGivesAProportionItsTrials) {
  std::vector<NamedColumn> columns =
      sample_columns(300, 1, 1, [](const Inputs&, Random& r) { return r.between(2, 40); });
  columns[1].name = "n";
  Random random(2);
  std::vector<double> events;
  std::vector<double> shares;
  for (int row = 0; row < 300; ++row) {
    const double x = numbers(columns[0])[row];
    const double n = numbers(columns[1])[row];
    events.push_back(poisson(n * std::exp(x - 1), random));
    int hits = 0;
    for (int trial = 0; trial < n; ++trial) hits += random.chance(logistic(4 * x - 1)) ? 1 : 0;
    shares.push_back(std::round(100 * hits / n) / 100);
  }
  columns.insert(columns.end(), {{"events", events}, {"share", shares}});
  FitOptions options = quickly();
  options.target = {"events", "share"};
  options.exposure = "n";
  const Model model = fit(Table(columns), options);
  EXPECT_EQ(model.summary().target_kinds, (std::vector<std::string>{"count", "proportion"}));
  const auto predicted = model.predict(parse_table("x0,n\n0.5,1\n0.5,100\n")).targets;
  EXPECT_NEAR(predicted[0].mean[1], 100 * std::exp(-0.5), 4);
  EXPECT_NEAR(predicted[0].mean[1], 100 * predicted[0].mean[0], 1e-9);
  const double chance = logistic(1.0);
  EXPECT_NEAR(predicted[1].mean[1], chance, 0.03);
  EXPECT_NEAR(predicted[1].sd[0], std::sqrt(chance * (1 - chance)), 0.02);
  EXPECT_NEAR(predicted[1].sd[1], std::sqrt(chance * (1 - chance)) / 10, 0.02);
  EXPECT_THROW(std::ignore = model.predict(parse_table("x0\n0.5\n")), InputError);
}

TEST(Kinds, CensoredValuesGiveTheMeanBeyondTheirLimits) {
  std::vector<NamedColumn> columns =
      sample_columns(300, 1, 1, [](const Inputs& x, Random& r) { return 8 + 22 * x[0] + 2 * r.normal(); });
  std::vector<std::string> cells;
  for (const double y : numbers(columns[1])) cells.push_back(y < 15 ? "<15" : y > 27 ? "> 27" : std::to_string(y));
  columns[1].values = cells;
  for (FitOptions options : {quickly(), options_for(Method::fixed)}) {
    if (options.method == Method::fixed) options.layers = "none";
    const Model model = fit(Table(columns), options);
    const TargetPrediction predicted = model.predict(parse_table("x0,y\n0.1,<15\n0.5,19\n0.95,<15\n")).targets.at(0);
    EXPECT_NEAR(predicted.mean[0], 10.2, 1.5);
    EXPECT_NEAR(predicted.mean[2], 28.9, 1);
    EXPECT_NEAR(predicted.noise_sd[1], 2, 0.3);
    EXPECT_NEAR(predicted.log_density[0], 0, 0.1);
    EXPECT_LT(predicted.log_density[2], -10);
    const Metrics metrics = model.evaluate(Table(columns));
    EXPECT_GT(metrics.targets[0].coverage, 0.93);
    EXPECT_TRUE(mentions(metrics.warnings, "censored"));
  }
}

TEST(Kinds, AnImpossibleValueIsRefusedWithItsLine) {
  for (const auto& [kind, cell] : {std::pair(TargetKind::count, "-2"),
                                   {TargetKind::count, "2.5"},
                                   {TargetKind::positive, "-0.1"},
                                   {TargetKind::proportion, "1.2"},
                                   {TargetKind::proportion, ">1"},
                                   {TargetKind::proportion, "<5"},
                                   {TargetKind::positive, ">-1"}}) {
    FitOptions options = quickly();
    options.target_kind = kind;
    try {
      std::ignore = fit(parse_table(std::string("x,y\n1,0\n2,1\n3,") + cell + "\n4,1\n"), options);
      ADD_FAILURE() << cell;
    } catch (const InputError& error) {
      EXPECT_TRUE(mentions({error.what()}, "line 4") && mentions({error.what()}, "impossible")) << error.what();
    }
  }
}

TEST(Kinds, ADeclaredKindFitsATargetThatNeverVaries) {
  for (const TargetKind kind : {TargetKind::count, TargetKind::positive, TargetKind::proportion}) {
    for (const double value : {0.0, 1.0}) {
      FitOptions options = quickly();
      options.target_kind = kind;
      const Table table = sample(50, 1, 1, [&](const Inputs&, Random&) { return value; });
      const TargetPrediction predicted = Model::from_json(fit(table, options).to_json()).predict(table).targets.at(0);
      EXPECT_NEAR(predicted.mean[0], value, 0.03) << static_cast<int>(kind);
      EXPECT_TRUE(predicted.lower[0] <= value && value <= predicted.upper[0]) << static_cast<int>(kind);
    }
  }
}

TEST(Kinds, EachTargetUsesTheRowsThatHaveIt) {
  const Truth wave = [](const Inputs& x, Random& r) { return std::sin(6 * x[0]) + 0.02 * r.normal(); };
  std::vector<NamedColumn> columns = sample_columns(200, 1, 1, wave);
  Random random(3);
  std::vector<double> half;
  for (const double x : numbers(columns[0]))
    half.push_back(x > 0.5 ? std::nan("") : 2 * x - 0.5 + 0.1 * random.normal());
  columns.push_back({"half", half});
  FitOptions options = quickly();
  options.target = {"y", "half"};
  const Model model = fit(Table(columns), options);
  EXPECT_EQ(model.summary().rows, 200);
  const Metrics metrics = model.evaluate(Table(columns));
  EXPECT_NEAR(metrics.targets[0].rmse, 0.02, 0.005);
  EXPECT_NEAR(metrics.targets[1].rmse, 0.1, 0.02);
  EXPECT_NEAR(model.summary().noise_sd[1], 0.1, 0.025);
}

TEST(Outliers, APeakWhoseRowsAgreeIsKeptAndKeepKeepsAll) {
  std::vector<double> x;
  std::vector<double> peak;
  std::vector<double> mistyped;
  Random random(1);
  for (int row = 0; row < 100; ++row) {
    x.push_back(row);
    peak.push_back(1 / (1 + square(row - 40.5)) + 0.005 * random.normal());
    mistyped.push_back((row == 40 ? 100 : 1) * (2 + row / 100.0) + 0.1 * random.normal());
  }
  const auto sets_aside = [&](const std::vector<double>& y, Outliers outliers) {
    FitOptions options = quickly();
    options.outliers = outliers;
    return mentions(fit(Table({{"x", x}, {"y", y}}), options).summary().warnings, "set aside");
  };
  EXPECT_FALSE(sets_aside(peak, Outliers::automatic));
  EXPECT_TRUE(sets_aside(mistyped, Outliers::automatic));
  EXPECT_FALSE(sets_aside(mistyped, Outliers::keep));
}

TEST(Outliers, ARowBeyondTheOthersInItsInputsIsKept) {
  std::vector<NamedColumn> columns =
      sample_columns(300, 2, 1, [](const Inputs& x, Random& r) { return 2 * x[0] + x[1] + 0.05 * r.normal(); });
  numbers(columns[0])[7] = 5;
  numbers(columns[1])[7] = 0.5;
  numbers(columns[2])[7] = 1;
  EXPECT_FALSE(mentions(fit(Table(columns), quickly()).summary().warnings, "set aside"));
}

TEST(Outliers, TheFewDetectedValuesAreKept) {
  std::vector<NamedColumn> columns = sample_columns(100, 1, 1, [](const Inputs&, Random&) { return 0.0; });
  std::vector<std::string> cells(100, "<5");
  for (const int row : {7, 20, 41, 90}) cells[row] = std::to_string(5 + row / 6.0);
  columns[1].values = cells;
  FitOptions options = quickly();
  EXPECT_TRUE(mentions(fit(Table(columns), options).summary().warnings, "--task regression"));
  options.target_kind = TargetKind::positive;
  const Model model = fit(Table(columns), options);
  EXPECT_FALSE(mentions(model.summary().warnings, "set aside"));
  EXPECT_LT(model.predict(parse_table("x0\n0.5\n")).targets[0].mean[0], 4);
}

TEST(Kinds, ASmallAmountWithAnExposureIsNoProportion) {
  std::vector<NamedColumn> columns =
      sample_columns(60, 1, 1, [](const Inputs&, Random& r) { return r.between(100, 999); });
  columns[1].name = "n";
  std::vector<double> amounts = numbers(columns[1]);
  for (Random random(2); double& amount : amounts) amount *= 4e-4 * std::exp(0.05 * random.normal());
  columns.push_back({"y", amounts});
  FitOptions options = quickly();
  options.exposure = "n";
  EXPECT_NEAR(fit(Table(columns), options).predict(parse_table("x0,n\n0.5,100\n")).targets[0].mean[0], 0.04, 0.002);
}

TEST(Outliers, AMistypedCountIsSetAside) {
  std::vector<NamedColumn> columns =
      sample_columns(200, 1, 1, [](const Inputs& x, Random& r) { return poisson(growth(x[0]), r); });
  numbers(columns[1])[7] = 999;
  const Model model = fit(Table(columns), quickly());
  EXPECT_TRUE(mentions(model.summary().warnings, "set aside"));
  EXPECT_NEAR(model.predict(parse_table("x0\n0.7\n")).targets[0].mean[0], growth(0.7), 0.7);
}

}  // namespace
}  // namespace evinet::testing
