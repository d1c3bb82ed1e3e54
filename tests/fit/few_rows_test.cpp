// Few rows, exact data, near neighbours and many targets: where members that hold training rows do the work.
#include <numeric>

#include "evinet/ask.hpp"
#include "fit/samples.hpp"
#include "rules/activation.hpp"
#include "support/scratch.hpp"
#include "table/moments.hpp"

namespace evinet::testing {
namespace {

FitOptions defaults() { return options_for(Method::automatic); }
FitOptions fast() { return options_for(Method::automatic, Preset::fast); }
FitOptions noiseless() {
  FitOptions options = defaults();
  options.noise = Noise::none;
  return options;
}

constexpr double kBraninSd = 51;

double branin(const Inputs& x, Random& /*random*/) {
  const double a = 15 * x[0] - 5;
  return square(15 * x[1] - 5.1 * square(a / (2 * kPi)) + 5 * a / kPi - 6) + 10 * (1 - 1 / (8 * kPi)) * std::cos(a) +
         10;
}

double circuit(const Inputs& x, Random& /*random*/) {
  const double feedback = 0.5 + 2.5 * x[2];
  const double gain = (50 + 250 * x[5]) * (9.25 + 0.95 * x[4]);
  const double base = 12 * (25 + 45 * x[1]) / (75 + 100 * x[0] + 45 * x[1]);
  return ((base + 0.74) * gain + feedback * (11.35 + 0.74 * gain / (1.2 + 1.3 * x[3]))) / (gain + feedback);
}

double bumps(const Inputs& x, Random& /*random*/) { return std::sin(7 * x[0]) * std::cos(5 * x[1]); }

double largest_miss(const Model& model, std::vector<NamedColumn> columns) {
  const std::vector<double> means = model.predict(Table(columns)).targets.back().mean;
  double largest = 0;
  for (int row = 0; const double value : numbers(columns.back()))
    largest = std::max(largest, std::fabs(means[row++] - value));
  return largest;
}

TEST(FewRows, TenExactRunsGiveASurfaceThatIsSurestAtTheRuns) {
  const Table between = sample(200, 2, 99, branin);
  int shaped = 0;
  std::vector<double> sd_ratios;
  for (int seed = 0; seed < 12; ++seed) {
    const Table runs = sample(10, 2, seed, branin);
    const Model model = fit(runs, defaults());
    const TargetPrediction predicted = model.predict(between).targets[0];
    shaped += moments_of(predicted.mean).scale > kBraninSd / 4 ? 1 : 0;
    sd_ratios.push_back(median(predicted.model_sd) / median(model.predict(runs).targets[0].model_sd));
  }
  EXPECT_GE(shaped, 11);
  EXPECT_GT(median(sd_ratios), 2);
}

TEST(FewRows, AWeakEffectOnClassesIsNotAConstant) {
  const auto label = [](const Inputs& x, Random& random) {
    return random.uniform() < logistic(3.5 * x[0] - 1.75) ? 1.0 : 0.0;
  };
  const Table ends({{"x0", std::vector{0.1, 0.9}}, {"x1", std::vector{0.5, 0.5}}, {"x2", std::vector{0.5, 0.5}}});
  FitOptions options = fast();
  options.task = Task::classification;
  for (int seed = 0; seed < 20; ++seed) {
    const std::vector<double> first =
        fit(sample(80, 3, seed, label), options).predict(ends).classes.value_or(ClassPrediction{}).probabilities.at(0);
    EXPECT_GT(first[0], first[1] + 0.05) << seed;
  }
}

TEST(FewRows, TheCommitteeIsNoWorseThanItsBestNetwork) {
  for (const auto& [truth, rows, inputs] : {std::tuple(&branin, 40, 2), std::tuple(&circuit, 60, 6)}) {
    const Table test = sample(300, inputs, 99, truth);
    for (const auto& [stores, most] : {std::pair(StoreRows::yes, 0.9), std::pair(StoreRows::no, 1.1)}) {
      FitOptions options = defaults();
      options.store_rows = stores;
      std::vector<double> ratios;
      for (int seed = 0; seed < 9; ++seed) {
        const Model model = fit(sample(rows, inputs, seed, truth), options);
        ratios.push_back(metrics_on(model, test).rmse / metrics_on(model, test, 1).rmse);
        EXPECT_EQ(model.summary().stored_rows, stores == StoreRows::yes ? rows : 0);
      }
      EXPECT_LT(median(ratios), most) << rows;
    }
  }
}

TEST(FewRows, ExactDataAreRecognisedAndTheirIntervalsCover) {
  const Model model = Model::from_json(fit(sample(60, 6, 1, circuit), defaults()).to_json());
  const TargetMetrics metrics = metrics_on(model, sample(500, 6, 99, circuit));
  EXPECT_LT(metrics.rmse, 0.015);
  EXPECT_GT(metrics.coverage, 0.88);
  EXPECT_TRUE(mentions(model.summary().notes, "No noise shows"));
}

TEST(FewRows, NoiseThatGrowsWithTheTargetIsNotTakenForARoughFunction) {
  const auto skewed = [](const Inputs& x, Random& random) { return std::exp(2 * x[0] + random.normal()); };
  for (int seed = 0; seed < 4; ++seed) {
    const Summary summary = fit(sample(200, 3, seed, skewed), fast()).summary();
    EXPECT_EQ(summary.target_kinds.at(0), "positive") << seed;
    EXPECT_FALSE(mentions(summary.notes, "No noise shows")) << seed;
  }
}

TEST(FewRows, KernelsCountAmongTheMembersThatAreAllowed) {
  for (const int members : {2, 5}) {
    FitOptions options = defaults();
    options.members = members;
    const Summary summary = fit(sample(30, 2, 1, branin), options).summary();
    EXPECT_LE(summary.members, members);
    EXPECT_GT(summary.kernel_members, 0);
  }
}

TEST(FewRows, AFitThatFindsNothingSaysSo) {
  const Summary summary =
      fit(sample(50, 2, 1, [](const Inputs&, Random& random) { return random.normal(); }), defaults()).summary();
  EXPECT_EQ(summary.stored_rows, 0);
  EXPECT_TRUE(mentions(summary.notes, "Nothing predicts better than a constant"));
}

TEST(FewRows, OnlyAnEvolutionOfOpenLengthIsCutShort) {
  const Table table = sample(40, 2, 1, bumps);
  FitOptions options = defaults();
  const Summary brief = fit(table, options).summary();
  options.generations = 4;
  const Summary whole = fit(table, options).summary();
  EXPECT_TRUE(mentions(brief.notes, "evolution was kept short"));
  EXPECT_FALSE(mentions(whole.notes, "evolution was kept short"));
  EXPECT_GT(whole.networks_trained, 2 * brief.networks_trained);
}

TEST(FewRows, ScreeningKeepsTheSmallEffectsThatKernelsSee) {
  const auto fading = [](const Inputs& x, Random&) {
    double sum = 0;
    for (int j = 0; j < 14; ++j) sum += std::pow(0.75, j) * std::sin(3 * x[j] + j);
    return sum;
  };
  EXPECT_LT(metrics_on(fit(sample(140, 14, 1, fading), fast()), sample(200, 14, 99, fading)).rmse, 0.01);
}

TEST(FewRows, ACategorySharesItsCurveAcrossLevels) {
  const auto table = [](int rows, std::uint64_t seed) {
    auto columns = sample_columns(rows, 2, seed, branin);
    std::vector<std::string> levels;
    for (int row = 0; double& value : numbers(columns.back())) {
      levels.emplace_back(1, "abc"[row % 3]);
      value += row++ % 3 == 1 ? kBraninSd : 0;
    }
    columns.push_back({"material", levels});
    return Table(columns);
  };
  const Model model = fit(table(60, 1), defaults());
  EXPECT_GT(model.summary().kernel_members, 0);
  EXPECT_LT(metrics_on(model, table(300, 2)).rmse, 0.05 * kBraninSd);
}

TEST(FewRows, EachTargetUsesTheRowsThatHaveIt) {
  auto columns = sample_columns(70, 2, 1, bumps);
  NamedColumn gappy = columns.back();
  gappy.name = "z";
  for (int row = 0; row < 70; row += 7) numbers(gappy)[row] = NAN;
  columns.insert(columns.end() - 1, gappy);
  FitOptions options = noiseless();
  options.target = {"y", "z"};
  const Model model = fit(Table(columns), options);
  EXPECT_LT(largest_miss(model, columns), 0.05);
  const auto targets = model.predict(Table(columns)).targets;
  EXPECT_GT(targets[1].sd[0], 10 * targets[0].sd[0]);
}

TEST(FewRows, AConstantTargetCostsTheOthersNothing) {
  auto columns = sample_columns(40, 2, 1, branin);
  columns.insert(columns.end() - 1, {"z", std::vector(40, 5.0)});
  FitOptions options = defaults();
  options.target = {"z", "y"};
  const Model model = Model::from_json(fit(Table(columns), options).to_json());
  EXPECT_LT(largest_miss(model, columns), 0.01 * kBraninSd);
  EXPECT_NEAR(model.predict(sample(1, 2, 9, branin)).targets[0].mean[0], 5, 1e-6);
}

TEST(FewRows, AFunctionClippedAtZeroKeepsItsCoverage) {
  const auto clipped = [](const Inputs& x, Random&) { return std::max(std::sin(3 * x[0]) * x[1] - 0.3, 0.0); };
  for (int seed = 0; seed < 3; ++seed) {
    const TargetMetrics metrics =
        metrics_on(fit(sample(40, 2, seed, clipped), defaults()), sample(300, 2, 99, clipped));
    EXPECT_GT(metrics.coverage, 0.88) << seed;
    EXPECT_LT(metrics.rmse, 0.08) << seed;
  }
}

TEST(FewRows, UnequalWeightsDoNotShrinkTheNoise) {
  const auto noisy = [](const Inputs& x, Random& random) { return branin(x, random) + 10 * random.normal(); };
  auto columns = sample_columns(200, 2, 1, noisy);
  std::vector<double> weights(200);
  Random random(2);
  for (double& weight : weights) weight = std::exp(random.normal());
  columns.push_back({"w", weights});
  FitOptions options = defaults();
  options.weight = "w";
  const Model model = fit(Table(columns), options);
  ASSERT_GT(model.summary().kernel_members, 0);
  EXPECT_NEAR(median(model.predict(Table(columns)).targets[0].noise_sd), 10, 2.5);
}

TEST(FewRows, AKnownGroupIsAsSureAsItsReadings) {
  auto columns = sample_columns(60, 2, 1, branin);
  std::vector<double> batches(60);
  Random random(2);
  for (int row = 0; row < 60; ++row) {
    batches[row] = row % 10;
    numbers(columns.back())[row] += 30 * Random(row % 10).normal() + random.normal();
  }
  columns.push_back({"batch", batches});
  FitOptions options = defaults();
  options.group = "batch";
  const Model model = fit(Table(columns), options);
  ASSERT_GT(model.summary().kernel_members, 0);
  EXPECT_LT(median(model.predict(Table(columns)).targets[0].sd), 2.5);
}

TEST(FewRows, CountsThatNoSmallNetworkFollowsAreNotOvershot) {
  const auto counts = [](const Inputs& x, Random& random) {
    const double mean = std::exp(3 + 1.8 * std::sin(9 * x[0]) * std::sin(8 * x[1]));
    return std::max(0.0, std::round(mean + std::sqrt(mean) * random.normal()));
  };
  FitOptions options = fast();
  options.target_kind = TargetKind::count;
  for (int seed = 0; seed < 6; ++seed) {
    // A constant has an RMSE of 28.
    EXPECT_LT(metrics_on(fit(sample(40, 2, seed, counts), options), sample(300, 2, 99, counts)).rmse, 40) << seed;
  }
}

/// Three readings of each standard, with noise of 4%.
Model calibrated(const std::vector<double>& standards, const std::function<double(double)>& curve) {
  std::vector<NamedColumn> columns = sample_columns(3 * static_cast<int>(standards.size()), 1, 1,
                                                    [](const Inputs&, Random& random) { return random.normal(); });
  for (int row = 0; double& reading : numbers(columns[1])) {
    const double amount = numbers(columns[0])[row] = standards[row / 3];
    reading = curve(amount) * (1 + 0.04 * reading);
    ++row;
  }
  return fit(Table(columns), defaults());
}

void expect_curve(const Model& model, const std::vector<double>& amounts, const std::function<double(double)>& curve) {
  const TargetPrediction found = model.predict(Table({{"x0", amounts}})).targets[0];
  for (int row = 0; const double amount : amounts) {
    EXPECT_NEAR(found.mean[row] / curve(amount), 1, 0.08) << amount;
    EXPECT_LT(found.sd[row++] / curve(amount), 0.12) << amount;
  }
}

TEST(FewRows, DilutionsWithBlanksAreFollowedBetweenTheStandards) {
  const auto assay = [](double amount) { return 0.05 + 2.6 * amount / (amount + 180); };
  expect_curve(calibrated({0, 7.8, 15.6, 31.25, 62.5, 125, 250, 500, 1000}, assay), {4, 45, 180, 375, 750}, assay);
}

TEST(FewRows, ALineOverDecadesIsAsSureOfItsSmallValues) {
  const auto line = [](double amount) { return 5200 * amount; };
  expect_curve(calibrated({0.01, 0.1, 1, 10, 100, 1000}, line), {0.03, 3, 300}, line);
}

TEST(FewRows, ALineOverDecadesWithBlanksIsFollowedAtBothEnds) {
  const auto line = [](double amount) { return 5200 * amount + 300; };
  const Model model = calibrated({0, 1, 2, 5, 10, 50, 100, 500, 1000}, line);
  expect_curve(Model::from_json(model.to_json()), {0.5, 1.5, 25, 300, 900}, line);
  EXPECT_NEAR(model.predict(Table({{"x0", std::vector{900.0}}})).targets[0].sd[0] / line(900), 0.04, 0.015);
}

TEST(FewRows, ReplicatesWithStatedErrorsAreNotTakenForSpecimens) {
  const auto law = [](double amount) { return 5 * std::pow(amount, 0.8); };
  const std::vector<double> standards = {0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000};
  std::vector<double> amounts, readings, errors;
  Random random(1);
  for (int row = 0; row < 30; ++row) {
    amounts.push_back(standards[row / 3]);
    errors.push_back(0.03 * law(amounts.back()));
    readings.push_back(law(amounts.back()) + errors.back() * random.normal());
  }
  FitOptions options = defaults();
  options.sigma = "error";
  const Model model = fit(Table({{"x0", amounts}, {"error", errors}, {"y", readings}}), options);
  EXPECT_FALSE(mentions(model.summary().notes, "specimen"));
  const std::vector<double> means = model.predict(Table({{"x0", amounts}, {"error", errors}})).targets[0].mean;
  for (int row = 0; row < 30; row += 3) EXPECT_NEAR(means[row], law(amounts[row]), 2.5 * errors[row]) << amounts[row];
}

TEST(FewRows, SpecimensKeepTheirSharedErrorWhenTheNoiseGrows) {
  constexpr double kSpecimenSd = 3;
  std::vector<double> amounts, readings;
  Random random(1);
  for (int specimen = 0; specimen < 30; ++specimen) {
    const double amount = 20 * std::pow(1.12, specimen);
    const double truth = amount + kSpecimenSd * random.normal();
    for (int reading = 0; reading < 3; ++reading) {
      amounts.push_back(amount);
      readings.push_back(truth * (1 + 0.01 * random.normal()));
    }
  }
  const Model model = Model::from_json(fit(Table({{"x0", amounts}, {"y", readings}}), defaults()).to_json());
  EXPECT_TRUE(mentions(model.summary().notes, "noise grows"));
  const TargetPrediction found = model.predict(Table({{"x0", std::vector{30.0}}})).targets[0];
  EXPECT_NEAR(found.mean[0], 30, kSpecimenSd);
  EXPECT_NEAR(found.sd[0], kSpecimenSd, 0.4 * kSpecimenSd);
}

TEST(FewRows, AnExactTargetOverDecadesIsFittedByItsLogarithmOnlyIfThatIsSmoother) {
  const auto drop = [](const Inputs& x, Random&) {
    return square(0.1 + x[0]) * (1 + x[1] * x[2]) / std::pow(0.3 + x[2], 5);
  };
  EXPECT_GT(metrics_on(fit(sample(50, 3, 1, drop), defaults()), sample(300, 3, 2, drop)).r2, 0.999);
  constexpr int kDesigns = 8;
  double coverage = 0;
  for (int seed = 0; seed < kDesigns; ++seed) {
    const TargetMetrics own = metrics_on(fit(sample(50, 3, seed, drop), defaults()), sample(300, 3, 99, drop));
    // In one design a test row lies far nearer to zero than any training row.
    EXPECT_GT(own.r2, 0.99) << seed;
    coverage += own.coverage / kDesigns;
  }
  EXPECT_GT(coverage, 0.9);
  const auto valley = [](const Inputs& x, Random&) {
    return 1e-3 + std::pow(x[0] - x[1], 4) + square(x[0] - x[1]) * 9;
  };
  EXPECT_FALSE(mentions(fit(sample(40, 2, 1, valley), defaults()).summary().notes, "logarithm"));
}

TEST(NoNoise, TheModelPassesThroughSmoothAndRoughTargetsAlike) {
  for (const Truth& truth : {Truth(branin), Truth(plane), Truth([](const Inputs&x, Random&) { return x[0] - x[1]; })}) {
    auto columns = sample_columns(80, 2, 1, truth);
    const Model model = fit(Table(columns), noiseless());
    EXPECT_LT(largest_miss(model, columns), 1e-5 * moments_of(numbers(columns.back())).scale);
    EXPECT_TRUE(model.summary().warnings.empty());
  }
}

TEST(NoNoise, IsRefusedWhereItCannotHold) {
  const Table twice({{"x", std::vector{1.0, 2.0, 3.0, 2.0}}, {"y", std::vector{1.0, 2.0, 3.0, 4.0}}});
  EXPECT_REFUSED(fit(twice, noiseless()), "not exact");
  EXPECT_REFUSED(fit(sample(4001, 2, 1, branin), noiseless()), "at most 4000 rows");
  FitOptions options = noiseless();
  options.store_rows = StoreRows::no;
  EXPECT_REFUSED(fit(twice, options), "stores them");
}

TEST(NoNoise, TwoRowsGetAWarning) {
  FitOptions options = noiseless();
  options.task = Task::regression;
  EXPECT_TRUE(mentions(fit(sample(2, 1, 1, [](const Inputs& x, Random&) { return x[0]; }), options).summary().warnings,
                       "does not pass through"));
}

/// 400 days of readings. Those of one day lie close together and share an error.
Table readings(int rows, std::uint64_t seed, int first_day) {
  Random random(seed);
  std::vector<NamedColumn> columns;
  for (const char* name : {"day", "a", "b", "c", "y"}) columns.push_back({name, std::vector<double>()});
  for (int row = 0; row < rows; ++row) {
    const int day = first_day + row % 400;
    Random own(day);
    const auto near = [&] { return own.uniform() + 0.002 * random.normal(); };
    const Inputs x = {near(), near(), near()};
    const double y = 3 * x[0] - x[1] + own.normal() + 0.3 * random.normal();
    for (int col = 0; const double value : {1.0 * day, x[0], x[1], x[2], y}) numbers(columns[col++]).push_back(value);
  }
  return Table(columns);
}

TEST(Neighbours, ShareWhatNoNetworkHoldsUnlessTheyAreOneGroup) {
  FitOptions options = fast();
  options.inputs = {"a", "b", "c"};
  const Model model = fit(readings(1600, 1, 0), options);
  EXPECT_EQ(model.summary().local_terms, 1);
  for (const auto& [first_day, rmse] : {std::pair(0, 0.4), std::pair(1000, 1.15)}) {
    const TargetMetrics metrics = metrics_on(model, readings(400, 2, first_day));
    EXPECT_LT(metrics.rmse, rmse);
    EXPECT_NEAR(metrics.coverage, 0.935, 0.05) << first_day;
  }
  EXPECT_GT(metrics_on(model, readings(400, 2, 0), 1).rmse, 0.85);

  options.group = "day";
  EXPECT_EQ(fit(readings(1600, 1, 0), options).summary().stored_rows, 0);
}

TEST(Neighbours, AreNotStoredWhereTheyGainNothing) {
  EXPECT_EQ(fit(sample(1500, 2, 1, plane), fast()).summary().stored_rows, 0);
}

class Curves : public ::testing::Test {
 protected:
  static constexpr int kTimes = 30;

  static std::vector<NamedColumn> columns(int rows, std::uint64_t seed, double noise) {
    std::vector<NamedColumn> all = sample_columns(rows, 2, seed, plane);
    all.pop_back();
    Random random(seed);
    for (int time = 1; time <= kTimes; ++time) {
      std::vector<double> values(rows);
      for (int row = 0; row < rows; ++row) {
        values[row] = (1 + numbers(all[0])[row]) * std::exp(-time * (0.02 + 0.1 * numbers(all[1])[row])) +
                      noise * random.normal();
      }
      all.push_back({"t" + std::to_string(time), values});
    }
    return all;
  }

  static Model fitted(const std::vector<NamedColumn>& table) {
    FitOptions options = defaults();
    options.target.clear();
    for (const NamedColumn& column : std::span(table).subspan(2)) options.target.push_back(column.name);
    return Model::from_json(fit(Table(table), options).to_json());
  }

  static void expect_errors(const Model& model, double noise, double rmse) {
    double coverage = 0;
    for (const TargetMetrics& target : model.evaluate(Table(columns(200, 9, noise))).targets) {
      EXPECT_LT(target.rmse, rmse) << target.name;
      coverage += target.coverage / kTimes;
    }
    EXPECT_GT(coverage, 0.9) << noise;
  }
};

TEST_F(Curves, ArePredictedThroughAFewComponents) {
  for (const double noise : {0.0, 0.02}) {
    const Model model = fitted(columns(40, 1, noise));
    const Summary summary = model.summary();
    EXPECT_EQ(summary.targets.size(), kTimes);
    EXPECT_LE(summary.layers.back().units, 8);
    EXPECT_TRUE(summary.warnings.empty());
    expect_errors(model, noise, 0.005 + 1.3 * noise);
  }
}

TEST_F(Curves, AGapOrAConstantTargetChangesLittle) {
  std::vector<NamedColumn> table = columns(40, 1, 0);
  numbers(table[10])[7] = NAN;
  table.push_back({"start", std::vector(40, 0.0)});
  const Model model = fitted(table);
  EXPECT_TRUE(mentions(model.summary().notes, "that they share"));
  const auto targets = model.predict(Table(table)).targets;
  EXPECT_NEAR(targets[8].mean[7], numbers(columns(40, 1, 0)[10])[7], 0.005);
  EXPECT_TRUE(std::isfinite(targets.back().log_density.at(0)));
}

TEST_F(Curves, EachTargetGetsItsOwnPartOfASharedError) {
  // The error is nothing at the start, so there the components' errors cancel.
  std::vector<NamedColumn> table = columns(200, 1, 0.02);
  const auto shared = [](int k) { return 0.2 * k / kTimes; };
  for (int k = 0; NamedColumn & column : std::span(table).subspan(2)) {
    Random random(3);
    for (double& value : numbers(column)) value += shared(k) * random.normal();
    ++k;
  }
  const Model model = fitted(table);
  const Table middle({{"x0", std::vector{0.5}}, {"x1", std::vector{0.5}}});
  const Prediction prediction = model.predict(middle);
  const TargetMatrices draws = sample_targets(model, middle, 2000, 1, {.noise = false});
  for (const int k : {0, kTimes / 2, kTimes - 1}) {
    const TargetPrediction& own = prediction.targets[k];
    const double sd = std::hypot(0.02, shared(k));
    // Summed as if independent, the first would be six times too wide, and the last 40% too narrow.
    const double tolerance = k == 0 ? 0.6 : 0.2;
    EXPECT_NEAR(own.sd[0] / sd, 1, tolerance) << k;
    EXPECT_NEAR(model.summary().model_noise_sd[k] / sd, 1, tolerance) << k;
    EXPECT_NEAR(moments_of(draws.targets[k]).scale / own.model_sd[0], 1, 0.1) << k;
  }
}

TEST_F(Curves, WithSkewedScatterAreSavedAndLoaded) {
  std::vector<NamedColumn> table = columns(150, 1, 0);
  for (NamedColumn& column : std::span(table).subspan(2)) {
    Random random(3);
    for (double& value : numbers(column)) value += std::exp(random.normal());
  }
  EXPECT_TRUE(mentions(fitted(table).summary().notes, "that they share"));
}

TEST_F(Curves, UnrelatedTargetsDoNotHideOneThatCanBePredicted) {
  for (int seed = 0; seed < 4; ++seed) {
    std::vector<NamedColumn> table = sample_columns(100, 2, seed, plane);
    for (int k = 0; k < 8; ++k) {
      table.push_back(
          sample_columns(100, 0, 100 + 8 * seed + k, [](const Inputs&, Random& random) { return random.normal(); })[0]);
      table.back().name += std::to_string(k);
    }
    EXPECT_LT(metrics_on(fitted(table), Table(table)).rmse, 0.07) << seed;
  }
}

TEST_F(Curves, SmallCountsKeepTheirLaw) {
  std::vector<NamedColumn> table = columns(60, 1, 0.3);
  table.resize(10);
  for (NamedColumn& column : std::span(table).subspan(2)) {
    for (double& value : numbers(column)) value = std::max(0.0, std::round(3 * value - 2));
  }
  EXPECT_FALSE(mentions(fitted(table).summary().notes, "that they share"));
}

TEST_F(Curves, ATypingErrorInOneCellIsSetAside) {
  std::vector<NamedColumn> table = columns(40, 1, 0.02);
  numbers(table[10])[7] *= 1000;
  const Model model = fitted(table);
  EXPECT_TRUE(mentions(model.summary().warnings, "set aside"));
  expect_errors(model, 0.02, 0.03);
}

}  // namespace
}  // namespace evinet::testing
