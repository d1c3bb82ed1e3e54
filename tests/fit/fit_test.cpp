#include <atomic>
#include <map>

#include "evinet/error.hpp"
#include "fit/samples.hpp"
#include "model/model_data.hpp"
#include "network/topology.hpp"

namespace evinet::testing {
namespace {

/// Benchmark 3 of Matteucci and Spadoni.
double noisy_sine(const Inputs& x, Random& random) { return std::sin(2 * kPi * x[0]) + 0.2 * random.normal(); }
double hills(const Inputs& x, Random& random) { return 5 * std::sin(4 * x[0]) * x[1] + 0.1 * random.normal(); }

TEST(Evolve, FindsTheTwoWeightSineNeuronTenTimesInTen) {
  for (int seed = 0; seed < 10; ++seed) {
    FitOptions options = options_for(Method::evolve);
    options.seed = seed;
    const Summary summary = fit(sample(300, 1, 100 + seed, noisy_sine), options).summary();
    EXPECT_EQ(summary.shape, "1 > 1:sin") << seed;
    EXPECT_EQ(summary.weights, 2);
    EXPECT_NEAR(summary.noise_sd[0], 0.2, 0.03);
  }
}

TEST(Evolve, AsPublishedFitsTheSineWithEachFitness) {
  const Table table = sample(100, 1, 1, noisy_sine);
  std::vector<int> sizes;
  for (const Fitness fitness : {Fitness::evidence, Fitness::bic, Fitness::sse}) {
    FitOptions options = options_for(Method::evolve, Preset::paper);
    options.fitness = fitness;
    options.generations = 3;
    options.max_weights = 30;
    const Model model = fit(table, options);
    EXPECT_LT(metrics_on(model, table).rmse, 0.25);
    const auto& generations = model.data().record.history.generations;
    ASSERT_EQ(generations.size(), 4);
    EXPECT_TRUE(std::ranges::is_sorted(generations, {}, [](const auto& record) { return record.fitness.best; }));
    sizes.push_back(model.summary().weights);
  }
  EXPECT_GT(sizes[2], sizes[1]) << "squared error has no Occam factor";
}

TEST(Fit, GivesTheSameModelOnAnyNumberOfThreads) {
  const Truth classes = [](const Inputs& x, Random& random) { return hills(x, random) > 1 ? 1.0 : 0.0; };
  for (const Table& table : {sample(120, 2, 2, hills), sample(80, 2, 2, classes)}) {
    for (const Method method : {Method::automatic, Method::evolve, Method::grow}) {
      FitOptions options = options_for(method, Preset::fast);
      const auto numbers_on = [&](int threads) {
        options.threads = threads;
        const Prediction predicted = fit(table, options).predict(table);
        return predicted.classes ? predicted.classes->probabilities[0] : predicted.targets[0].upper;
      };
      const std::vector<double> alone = numbers_on(1);
      EXPECT_EQ(numbers_on(2), alone);
      EXPECT_EQ(numbers_on(5), alone);
    }
  }
}

TEST(Fit, ALinearModelsErrorBarsAreThoseOfLeastSquares) {
  const Table table =
      sample(200, 1, 3, [](const Inputs& x, Random& random) { return 7 * x[0] + 0.3 * random.normal(); });
  FitOptions options = options_for(Method::fixed);
  options.layers = "none";
  const TargetPrediction y = fit(table, options).predict(Table({{"x0", std::vector{3.0}}})).targets[0];
  double mean = 0;
  double squares = 0;
  for (const double x : table.numbers(0)) mean += x / 200;
  for (const double x : table.numbers(0)) squares += square(x - mean);
  EXPECT_NEAR(y.noise_sd[0], 0.3, 0.04);
  EXPECT_NEAR(y.model_sd[0] / y.noise_sd[0], std::sqrt(1.0 / 200 + square(3 - mean) / squares), 0.005);
}

TEST(Fit, EachOfSeveralTargetsGetsItsOwnNoise) {
  auto columns = sample_columns(200, 2, 4, hills);
  Random random(5);
  std::vector<double> z;
  for (const double x : numbers(columns[0])) z.push_back(100 * x + 30 * random.normal());
  columns.push_back({"z", z});
  for (const Method method : {Method::automatic, Method::evolve, Method::grow}) {
    FitOptions options = options_for(method, Preset::fast);
    options.target = {"y", "z"};
    const std::vector<double> noise = fit(Table(columns), options).summary().noise_sd;
    EXPECT_NEAR(noise.at(0), 0.1, 0.03);
    EXPECT_NEAR(noise.at(1), 30, 5);
  }
}

TEST(Fit, EveryMethodLearnsThreeClassesOnEachHostBackend) {
  const Truth rings = [](const Inputs& x, Random&) { return std::min(std::floor(std::hypot(x[0], x[1]) / 0.45), 2.0); };
  const Table test = sample(300, 2, 7, rings);
  for (const BackendName backend : {BackendName::cpu, BackendName::reference}) {
    for (const Method method : {Method::automatic, Method::evolve, Method::grow, Method::fixed}) {
      FitOptions options = options_for(method, Preset::fast);
      options.task = Task::classification;
      options.backend = backend;
      options.generations = 1;
      if (method == Method::fixed) options.layers = "3:tanh";
      EXPECT_LT(fit(sample(100, 2, 6, rings), options).evaluate(test).classes->error_rate, 0.15);
    }
  }
}

TEST(Auto, ModelsNoiseThatGrowsAndOnlyThen) {
  const Truth fan = [](const Inputs& x, Random& random) {
    return std::sin(5 * x[0]) + 0.03 * std::exp(3 * x[0]) * random.normal();
  };
  const Model model = fit(sample(400, 1, 8, fan), options_for(Method::automatic));
  const std::vector<double> noise = model.predict(Table({{"x0", std::vector{0.1, 0.9}}})).targets[0].noise_sd;
  EXPECT_NEAR(noise[0], 0.0405, 0.012);
  EXPECT_NEAR(noise[1], 0.446, 0.12);
  const TargetMetrics metrics = metrics_on(model, sample(3000, 1, 9, fan));
  EXPECT_NEAR(metrics.coverage, 0.95, 0.02);
  EXPECT_NEAR(model.data().record.leave_one_out->log_likelihood, metrics.log_likelihood, 0.1);
  EXPECT_FALSE(mentions(fit(sample(400, 1, 8, noisy_sine), options_for(Method::automatic)).summary().notes, "noise"));
}

TEST(Auto, SeveralTargetsDoNotPoolTheirLuckIntoVaryingNoise) {
  const auto finds_varying_noise = [](int seed, double growth) {
    auto columns = sample_columns(80, 2, seed, plane);
    Random random(1000 + seed);
    std::vector<double> z = numbers(columns[0]);
    std::vector<double> w = numbers(columns[1]);
    for (double& value : z) value += 0.3 * std::exp(growth * value) * random.normal();
    for (double& value : w) value += 0.01 * random.normal();
    columns.insert(columns.end(), {{"z", z}, {"w", w}});
    FitOptions options = options_for(Method::automatic, Preset::fast);
    options.target = {"y", "z", "w"};
    options.members = 1;
    return mentions(fit(Table(columns), options).summary().notes, "depends on the inputs");
  };
  // Of the first hundred seeds, these come nearest to it by chance.
  for (const int seed : {5, 62, 77, 93}) EXPECT_FALSE(finds_varying_noise(seed, 0)) << seed;
  EXPECT_TRUE(finds_varying_noise(5, -3));
}

TEST(Auto, AThirdOfALargeCommitteeCarriesThePosteriors) {
  FitOptions options = options_for(Method::automatic);
  options.store_rows = StoreRows::no;
  const Model model = Model::from_json(fit(sample(150, 2, 25, hills), options).to_json());
  const std::vector<Member>& members = model.data().committee.members;
  ASSERT_GE(members.size(), 12);
  for (int index = 0; index < members.size(); ++index) EXPECT_EQ(members[index].posterior.empty(), index % 3 != 0);
  EXPECT_NEAR(metrics_on(model, sample(2000, 2, 26, hills)).coverage, 0.95, 0.03);
  const Table near_and_far({{"x0", std::vector{0.5, 2.0}}, {"x1", std::vector{0.5, 2.0}}});
  for (const int count : {2, 24}) {
    const std::vector<double> sd = model.predict(near_and_far, {.members = count}).targets[0].model_sd;
    EXPECT_GT(sd[1], 10 * sd[0]);
  }
}

TEST(Fit, NetworksThatInterpolateGiveNeitherErrorBarsNorAnEstimate) {
  const Truth truth = [](const Inputs& x, Random& random) { return hills(x, random) + 0.3 * random.normal(); };
  FitOptions options = options_for(Method::fixed);
  options.layers = "12,5";
  options.members = 4;
  options.alpha = 1e-3;
  options.beta = 1e4;
  options.update_every = 0;
  const Model model = fit(sample(30, 5, 27, truth), options);
  ASSERT_GT(model.summary().effective_weights, 27);
  EXPECT_EQ(model.summary().members, 1);
  EXPECT_TRUE(model.summary().leave_one_out.empty());
  EXPECT_TRUE(mentions(model.summary().warnings, "may be too narrow"));
}

TEST(Auto, ModelsHeavyTails) {
  const Model model = fit(sample(500, 2, 10,
                                 [](const Inputs& x, Random& random) {
                                   return plane(x, random) + (random.chance(0.1) ? 0.2 * random.normal() : 0.0);
                                 }),
                          options_for(Method::automatic, Preset::fast));
  EXPECT_TRUE(mentions(model.summary().notes, "heavy tails"));
}

TEST(Auto, TrustsRowsByTheirKnownErrors) {
  auto columns = sample_columns(100, 1, 11, [](const Inputs& x, Random&) { return 2 * x[0]; });
  Random random(12);
  std::vector<double> sigma;
  for (double& y : numbers(columns[1])) y += sigma.emplace_back(random.chance(0.5) ? 0.01 : 1) * random.normal();
  columns.push_back({"error", sigma});
  FitOptions options = options_for(Method::automatic);
  options.sigma = "error";
  const TargetPrediction y =
      fit(Table(columns), options).predict(Table({{"x0", std::vector{0.5}}, {"error", std::vector{0.1}}})).targets[0];
  EXPECT_NEAR(y.mean[0], 1, 0.006);
  EXPECT_NEAR(y.noise_sd[0], 0.1, 0.02);
}

TEST(Auto, ASmallNetworksMisfitIsNoLessOnPreciseRows) {
  const auto measured = [](int seed, double least, double most) {
    auto columns = sample_columns(300, 2, seed, [](const Inputs& x, Random&) {
      const double hill = std::exp(-36 * (square(x[0] - 0.4) + square(x[1] - 0.4)));
      return std::tanh(9 * (x[0] - square(x[1]))) * (1 + x[0]) + hill + square(x[1]);
    });
    Random random(seed + 100);
    std::vector<double> sigma;
    for (double& y : numbers(columns[2]))
      y += sigma.emplace_back(least * std::pow(most / least, random.uniform())) * random.normal();
    columns.push_back({"error", sigma});
    return Table(columns);
  };
  FitOptions options = options_for(Method::automatic, Preset::fast);
  options.sigma = "error";
  const Model whole = Model::from_json(fit(measured(1, 0.01, 1), options).to_json());
  for (const Model& model : {whole, whole.of_size(10)}) {
    EXPECT_GT(metrics_on(model, measured(2, 0.01, 0.02)).coverage, 0.85);
    EXPECT_NEAR(metrics_on(model, measured(3, 0.5, 1)).coverage, 0.95, 0.04);
  }
}

TEST(Fit, ALongTableIsSearchedOnASampleAndFinishedOnAllRows) {
  const Model model = fit(sample(9000, 2, 13, plane), options_for(Method::automatic, Preset::fast));
  const TargetPrediction y =
      model.predict(Table({{"x0", std::vector{0.5}}, {"x1", std::vector{0.5}}}), {.members = 1}).targets[0];
  EXPECT_NEAR(y.model_sd[0], 0.05 / std::sqrt(9000), 1e-4);
}

TEST(Fit, StoppedAtAnyPointStillGivesAModel) {
  const Table table = sample(100, 2, 14, hills);
  std::atomic<int> all_polls = 0;
  std::vector<double> fractions;
  const FitOptions options = options_for(Method::automatic, Preset::fast);
  (void)fit(table, options,
            {[&] { return ++all_polls < 0; }, [&](const Progress& now) { fractions.push_back(now.fraction); }});
  EXPECT_TRUE(std::ranges::is_sorted(fractions));
  EXPECT_EQ(fractions.back(), 1);
  for (int tenths = 0; tenths < 10; ++tenths) {
    std::atomic<int> polls = 0;
    const Model stopped = fit(table, options, {[&] { return ++polls > all_polls * tenths / 10; }});
    const Model model = Model::from_json(stopped.to_json());
    EXPECT_EQ(model.summary().stop_reason, "interrupted");
    EXPECT_LT(metrics_on(model, table).rmse, tenths < 5 ? 2 : 0.2) << tenths;
  }
}

TEST(Fit, SaysWhenTimeRanOut) {
  FitOptions options = options_for(Method::automatic);
  options.time_limit = 1e-6;
  EXPECT_EQ(fit(sample(100, 2, 15, hills), options).summary().stop_reason, "time_limit");
}

TEST(Fit, NoNetworkPassesTheWeightLimit) {
  const Table table = sample(80, 2, 17, hills);
  for (const Method method : {Method::automatic, Method::evolve, Method::grow}) {
    for (const int limit : {4, 12}) {
      FitOptions options = options_for(method, Preset::fast);
      options.max_weights = limit;
      const Model model = fit(table, options);
      EXPECT_LE(model.summary().weights, limit);
      for (const Member& member : model.data().committee.members) EXPECT_LE(live_weight_count(member.network), limit);
    }
  }
}

TEST(Fit, ARareClassInALongTableIsFound) {
  const Truth rare = [](const Inputs& x, Random&) { return std::hypot(x[0] - 0.5, x[1] - 0.5) < 0.05 ? 1.0 : 0.0; };
  const Model model = fit(sample(5000, 2, 18, rare), options_for(Method::grow, Preset::fast));
  const Prediction predicted = model.predict(Table({{"x0", std::vector{0.5, 0.7}}, {"x1", std::vector{0.5, 0.5}}}));
  EXPECT_EQ(predicted.classes.value_or(ClassPrediction{}).predicted, (std::vector{1, 0}));
}

TEST(Fit, TheMeanOfPureNoiseIsAsUncertainAsASampleMean) {
  const Truth noise = [](const Inputs&, Random& random) { return random.normal(); };
  for (const char* layers : {"none", "2:tanh"}) {
    for (int seed = 0; seed < 8; ++seed) {
      FitOptions options = options_for(Method::fixed);
      options.layers = layers;
      const Table table = sample(50, 2, seed, noise);
      const TargetPrediction predicted = fit(table, options).predict(table).targets.at(0);
      EXPECT_GT(median(predicted.model_sd), 0.9 * predicted.noise_sd[0] / std::sqrt(50)) << layers << seed;
    }
  }
}

TEST(Fit, RefusesAWeightLimitThatNoModelMeets) {
  FitOptions options = options_for(Method::evolve, Preset::paper);
  options.max_weights = 2;
  EXPECT_THROW((void)fit(sample(20, 2, 16, plane), options), InputError);
  options.preset = Preset::standard;
  options.target = {"y", "x0", "x1"};
  EXPECT_THROW((void)fit(sample(20, 3, 16, plane), options), InputError);
}

TEST(Fit, NoNetworkHasAnActivationThatWasLeftOut) {
  const Truth waves = [](const Inputs& x, Random& random) { return std::sin(30 * x[0]) + 0.1 * random.normal(); };
  const Truth classes = [](const Inputs& x, Random&) { return x[0] > 0.5 ? 1.0 : 0.0; };
  for (const Table& table : {sample(80, 1, 19, waves), sample(40, 1, 19, classes)}) {
    for (const Method method : {Method::automatic, Method::grow}) {
      FitOptions options = options_for(method, Preset::fast);
      options.activations = {"tanh"};
      const Model model = fit(table, options);
      for (const Committee* committee : {&model.data().best, &model.data().committee}) {
        for (const Member& member : committee->members) {
          const std::string shape = describe(member.network.topology);
          EXPECT_FALSE(mentions({shape}, "sin") || mentions({shape}, "cos")) << shape;
        }
      }
    }
  }
  EXPECT_TRUE(mentions({fit(sample(80, 1, 19, waves), options_for(Method::grow)).summary().shape}, "sin"));
}

TEST(Fit, RelevanceIsThatOfTheModelThatPredicts) {
  for (const bool classes : {false, true}) {
    const auto truth = [&](const Inputs& x, Random& random) {
      const double y = std::sin(5 * x[0]) + 2 * x[1] * x[2] + 0.2 * random.normal();
      return classes ? (y > 0.6 ? 1.0 : 0.0) : y;
    };
    const Model model = fit(sample(80, 4, 31, truth), options_for(Method::automatic, Preset::fast));
    ASSERT_GT(model.summary().members, 1);
    const auto predicted = [&](const std::vector<NamedColumn>& columns) {
      const Prediction prediction = model.predict(Table(columns), {.threads = 1});
      return classes ? prediction.classes->probabilities[1] : prediction.targets[0].mean;
    };
    const std::vector<NamedColumn> columns = sample_columns(4000, 4, 32, truth);
    const std::vector<double> plain = predicted(columns);
    std::map<std::string, double> moves;
    double total = 0;
    for (int input = 0; input < 4; ++input) {
      std::vector<NamedColumn> shuffled = columns;
      std::ranges::reverse(numbers(shuffled[input]));
      const std::vector<double> moved = predicted(shuffled);
      for (int row = 0; row < moved.size(); ++row) moves[columns[input].name] += square(moved[row] - plain[row]);
      total += moves[columns[input].name];
    }
    // The best network drops the last input, but the committee heeds it a little.
    ASSERT_FALSE(used_inputs(model.data().best.members.front().network).at(3));
    for (const Score& input : model.summary().relevance) {
      EXPECT_NEAR(std::log(input.value), std::log(moves.at(input.name) / total), 0.9) << input.name << classes;
    }
  }
}

TEST(Fit, SaysWhichOptionsItCannotHonour) {
  const Table table = sample(30, 2, 20, plane);
  FitOptions options = options_for(Method::grow, Preset::fast);
  EXPECT_TRUE(fit(table, options).summary().warnings.empty());
  options.generations = 1;
  EXPECT_TRUE(mentions(fit(table, options).summary().warnings, "--generations has no effect with --method grow"));
  options.method = Method::evolve;
  EXPECT_TRUE(fit(table, options).summary().warnings.empty());
  options.generations = 0;
  options.mutation = 1;
  EXPECT_TRUE(mentions(fit(table, options).summary().warnings,
                       "--mutation has no effect with --method evolve and --generations 0"));
  options.elite = 500;
  EXPECT_THROW((void)fit(table, options), InputError) << "the preset's population is smaller";
}

TEST(Fit, StopsInTheMiddleOfAPassOverALongTable) {
  const Table table = sample(20'000, 2, 21, hills);
  FitOptions options = options_for(Method::fixed, Preset::fast);
  options.layers = "2:tanh";
  options.restarts = 1;
  options.epochs = 2;
  std::atomic<bool> finishing = false;
  std::atomic<int> polls = 0;
  // Between steps alone, the last stage would poll too seldom for this to stop it in its first budget.
  const Summary summary = fit(table, options,
                              {[&] { return finishing && ++polls > 5; },
                               [&](const Progress& now) { finishing = now.stage == "finishing"; }})
                              .summary();
  EXPECT_EQ(summary.stop_reason, "interrupted");
  EXPECT_EQ(summary.hidden_units, 2);
  EXPECT_TRUE(mentions(summary.notes, "only 4000 of the rows"));
}

TEST(Fit, KeepsManySmallEffectsOfATableTooWideToSearch) {
  Random random(22);
  std::vector<std::string> levels;
  std::vector<double> y;
  for (int row = 0; row < 600; ++row) {
    levels.push_back("level " + std::to_string(row % 120));
    y.push_back(row % 120 % 13 + 0.1 * random.normal());
  }
  FitOptions options = options_for(Method::grow, Preset::fast);
  options.max_weights = 101;
  const Summary summary = fit(Table({{"group", levels}, {"y", y}}), options).summary();
  EXPECT_LT(summary.noise_sd.at(0), 1) << "the target's own spread is 3.7";
  EXPECT_TRUE(mentions(summary.warnings, "at most 100 of the 120"));
}

TEST(Fit, SaysWhenNoInputIsLeft) {
  FitOptions options = options_for(Method::automatic, Preset::fast);
  options.ignore = {"x0", "x1"};
  EXPECT_TRUE(mentions(fit(sample(20, 2, 23, plane), options).summary().warnings, "No column is left"));
}

TEST(Fit, RoundedReplicatesAreNotCopies) {
  Random random(24);
  std::vector<double> dose(900);
  std::vector<double> y(900);
  for (int row = 0; row < 900; ++row) {
    dose[row] = row % 3;
    y[row] = std::round(2 * dose[row] + 5 * random.normal());
  }
  const Summary summary =
      fit(Table({{"dose", dose}, {"y", y}}), options_for(Method::automatic, Preset::fast)).summary();
  EXPECT_NEAR(summary.noise_sd.at(0), 5, 0.4);
  EXPECT_EQ(summary.weights, 2);
}

}  // namespace
}  // namespace evinet::testing
