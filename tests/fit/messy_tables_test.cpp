// What sampled wide networks bring to a whole fit: all inputs, all rows, thresholds, many levels and spectra.
#include <array>
#include <complex>
#include <numbers>
#include <numeric>
#include <utility>

#include "ask/normal_tails.hpp"
#include "backend/backend.hpp"
#include "evinet/summary.hpp"
#include "fit/pipeline.hpp"
#include "fit/samples.hpp"
#include "model/model_data.hpp"
#include "support/scratch.hpp"

namespace evinet::testing {
namespace {

FitOptions fast_fit() { return options_for(Method::automatic, Preset::fast); }

double rough(const Inputs& unit, Random& random) {
  const auto x = [&](int input) { return 2 * unit[input] - 1; };
  return std::sin(5 * x(0) * x(1)) + (x(2) > 0.3 ? 1 : 0) + std::fabs(x(3) - x(4)) + std::sin(9 * x(5)) * x(2) +
         0.1 * random.normal();
}

TEST(Messy, ACategoryOfManyLevelsCarriesTheSignal) {
  constexpr int kLevels = 300;
  const auto table = [](int rows, std::uint64_t seed) {
    Random random(seed);
    std::string text = "kind,y\n";
    for (int row = 0; row < rows; ++row) {
      const int level = row % kLevels;
      text += "k" + std::to_string(level) + "," + std::to_string(Random(level).normal() + 0.1 * random.normal()) + "\n";
    }
    return parse_table(text);
  };
  const Model model = fit(table(10 * kLevels, 1), fast_fit());
  const TargetMetrics metrics = metrics_on(model, table(2 * kLevels, 2));
  EXPECT_LT(metrics.rmse, 0.15);
  EXPECT_NEAR(metrics.coverage, 0.95, 0.04);
  const TargetPrediction unseen = model.predict(parse_table("kind\nk7\nnew\n")).targets.at(0);
  EXPECT_GT(unseen.sd[1], 3 * unseen.sd[0]);
}

TEST(Messy, TheSummaryLeadsWithTheModelThatPredicts) {
  const Model model = fit(sample(1500, 6, 1, rough), fast_fit());
  const Table fresh = sample(1000, 6, 2, rough);
  const TargetMetrics metrics = metrics_on(model, fresh);
  const double best_rmse = metrics_on(model, fresh, 1).rmse;
  const Summary summary = model.summary();
  EXPECT_GT(summary.samples, 0);
  EXPECT_LT(metrics.rmse, 0.7 * best_rmse);
  // Members that each misfit make a band that is wider than their mean needs. The density bounds by how much.
  EXPECT_GT(metrics.coverage, 0.92);
  EXPECT_GT(metrics.log_likelihood, normal_log_density(1) - std::log(metrics.rmse) - 0.15);
  EXPECT_NEAR(summary.leave_one_out.at(0).value / metrics.rmse, 1, 0.2);
  EXPECT_LT(summary.model_noise_sd.at(0), 0.7 * summary.noise_sd.at(0));
  EXPECT_NEAR(summary.best_leave_one_out.at(0).value / best_rmse, 1, 0.2);
  const std::string text = to_text(summary);
  EXPECT_LT(text.find("Unseen rows"), text.find("Noise sd"));
  EXPECT_LT(text.find("Noise sd"), text.find("Best network"));
}

TEST(Messy, BeyondTheDataATrendGoesOnAndTheBandWidens) {
  const auto sloping = [](const Inputs& x, Random& random) { return rough(x, random) + 6 * x[6]; };
  const Model model = fit(sample(1200, 7, 1, sloping), fast_fit());
  std::vector<NamedColumn> beyond = sample_columns(300, 7, 2, sloping);
  for (int row = 0; row < 300; ++row)
    numbers(beyond[7])[row] += 6 * (1.4 - std::exchange(numbers(beyond[6])[row], 1.4));
  const TargetMetrics metrics = metrics_on(model, Table(beyond));
  EXPECT_LT(metrics.rmse, 1);
  EXPECT_GT(metrics.coverage, 0.9);
}

TEST(Messy, BeyondTheDataDrawsKeepPartOfATrendAndSpread) {
  const auto stepped = [](const Inputs& x, Random& random) {
    double steps = 0;  // Draws follow them far better than other members do.
    for (int input = 0; input < 6; ++input) steps += 0.5 * (static_cast<int>(4 * x[input]) % 2);
    return steps + 6 * x[6] + 0.1 * random.normal();
  };
  const Model model = fit(sample(1200, 7, 1, stepped), fast_fit());
  EXPECT_GT(model.summary().samples, 0);
  const auto mean_and_sd_at = [&](double place) {
    std::vector<NamedColumn> rows = sample_columns(300, 7, 2, stepped);
    std::ranges::fill(numbers(rows[6]), place);
    const TargetPrediction at = model.predict(Table(rows)).targets.at(0);
    return std::pair(median(at.mean), median(at.sd));
  };
  const auto [edge, edge_sd] = mean_and_sd_at(1);
  const auto [far, far_sd] = mean_and_sd_at(1.4);
  EXPECT_GT(far - edge, 0.4 * 6 * (1.4 - 1));
  EXPECT_GT(far_sd, 1.5 * edge_sd);
}

TEST(Messy, CountsKeepTheirMean) {
  const auto counts = [](const Inputs& x, Random& random) {
    const double mean = std::exp(std::sin(20 * x[0]) + (x[1] > 0.5 ? 1.5 : 0));
    int count = 0;
    double time = -std::log(1 - random.uniform());
    while (time < mean) {
      time -= std::log(1 - random.uniform());
      ++count;
    }
    return count;
  };
  const Model model = fit(sample(1200, 2, 1, counts), fast_fit());
  EXPECT_GT(model.summary().samples, 0);
  const std::vector<double> means = model.predict(sample(4000, 2, 2, counts)).targets.at(0).mean;
  double truth = 0;
  for (int i = 0; i < 1000; ++i) truth += std::exp(std::sin(0.02 * (i + 0.5))) * (1 + std::exp(1.5)) / 2000;
  EXPECT_NEAR(std::reduce(means.begin(), means.end()) / 4000 / truth, 1, 0.07);
}

TEST(Messy, ClassesHaveNoStepAtAnyNumberOfRows) {
  const auto rule = [](const Inputs& x, Random& random) { return rough(x, random) > 1 ? 1 : 0; };
  const Table fresh = sample(3000, 6, 2, rule);
  const auto loss = [&](int rows) {
    return fit(sample(rows, 6, 1, rule), fast_fit()).evaluate(fresh).classes->log_loss;
  };
  const double before = loss(2000);
  EXPECT_NEAR(loss(2001) / before, 1, 0.12);
  EXPECT_LT(loss(6000), before);
}

/// Three overlapping bands of varying height, of which one is the target, under noise at each wavelength.
Table spectra(int rows, std::uint64_t seed) {
  constexpr int kPoints = 150;
  std::vector<NamedColumn> columns = sample_columns(rows, kPoints, seed, plane);
  Random random(seed);
  for (int row = 0; row < rows; ++row) {
    const std::array heights = {random.normal(), random.normal(), random.normal()};
    for (int point = 0; point < kPoints; ++point) {
      double& value = numbers(columns[point])[row] = 0.3 * random.normal();
      for (int band = 0; band < 3; ++band) value += heights[band] * std::exp(-square((point - 35.0 - 40 * band) / 40));
    }
    numbers(columns.back())[row] = heights[1] + 0.02 * random.normal();
  }
  return Table(columns);
}

TEST(Messy, SpectraAreAveragedOverAllTheirPoints) {
  const Model model = fit(spectra(50, 1), options_for(Method::automatic));
  const Table fresh = spectra(500, 2);
  FitOptions alone = options_for(Method::automatic);
  alone.members = 1;
  EXPECT_LT(metrics_on(model, fresh).rmse, 0.7 * metrics_on(fit(spectra(50, 1), alone), fresh).rmse);
  EXPECT_GT(metrics_on(model, fresh).coverage, 0.88);
  EXPECT_EQ(model.summary().relevance.size(), 150);
}

TEST(Messy, DrawsDoNotFollowPureNoise) {
  const auto noise = [](const Inputs&, Random& random) { return random.normal(); };
  const auto coin = [](const Inputs&, Random& random) { return random.below(2); };
  EXPECT_EQ(fit(sample(400, 5, 1, noise), fast_fit()).summary().samples, 0);
  EXPECT_LT(fit(sample(200, 5, 1, coin), fast_fit()).evaluate(sample(2000, 5, 2, coin)).classes->log_loss, 0.705);
}

TEST(Messy, DrawsDoNotFollowChanceZeros) {
  const auto showers = [](const Inputs&, Random& random) { return random.chance(0.15) ? 10 + random.normal() / 2 : 0; };
  for (const int seed : {1, 2, 3}) {
    const std::vector<double> means =
        fit(sample(300, 3, seed, showers), fast_fit()).predict(sample(200, 3, 9, showers)).targets.at(0).mean;
    double squares = 0;
    for (const double mean : means) squares += square(mean - 1.5) / 200;
    EXPECT_LT(std::sqrt(squares), 0.6);
  }
}

TEST(Messy, DrawsDoNotBlurASharpLawWithRareSpikes) {
  const auto spiky = [](const Inputs& x, Random& random) {
    return 2 * square(x[0]) - 1 + 0.01 * random.normal() + (random.chance(0.1) ? 1 + 2 * random.uniform() : 0);
  };
  FitOptions without_draws = fast_fit();
  without_draws.max_weights = 2000;
  const Table test = sample(1000, 2, 9, spiky);
  for (const int seed : {1, 2, 3}) {
    const Table table = sample(600, 2, seed, spiky);
    EXPECT_GT(metrics_on(fit(table, fast_fit()), test).log_likelihood,
              metrics_on(fit(table, without_draws), test).log_likelihood - 0.25);
  }
}

TEST(Messy, DrawsDoNotDisplaceWideNetworksOnARichSmoothFunction) {
  const auto reach_of_an_arm = [](const Inputs& x, Random& random) {
    std::complex<double> hand;
    double turns = 0;
    for (int joint = 0; joint < 4; ++joint) {
      turns += x[joint];
      hand += std::polar(x[4 + joint], 2 * std::numbers::pi * turns);
    }
    return std::abs(hand) + 0.025 * random.normal();
  };
  // Draws and small networks alone reach about 0.16.
  const Model model = fit(sample(1500, 8, 1, reach_of_an_arm), fast_fit());
  EXPECT_LT(metrics_on(model, sample(2000, 8, 2, reach_of_an_arm)).rmse, 0.14);
}

/// The cpu back end, which counts legs and lets the first chain diverge in the second.
class Unsteady final : public Backend {
 public:
  explicit Unsteady(int& legs) : legs_(legs) {}
  [[nodiscard]] std::string_view name() const override { return "cpu"; }
  std::vector<TrainResult> train(std::span<const TrainJob> jobs, const Control& control) override {
    return cpu_->train(jobs, control);
  }
  std::vector<Evaluation> evaluate(std::span<const EvaluateJob> jobs, const Control& control) override {
    return cpu_->evaluate(jobs, control);
  }
  std::vector<UnitResult> optimise_units(std::span<const UnitJob> jobs, const Control& control) override {
    return cpu_->optimise_units(jobs, control);
  }
  std::vector<KernelResult> factorise(std::span<const KernelJob> jobs, const Control& control) override {
    return cpu_->factorise(jobs, control);
  }
  std::vector<SampleResult> sample(std::span<const SampleJob> jobs, const Control& control) override {
    std::vector<SampleResult> results = cpu_->sample(jobs, control);
    if (++legs_ != 2) return results;
    results[0].status = ChainStatus::diverged;
    results[0].state.position[0] = NAN;
    return results;
  }

 private:
  int& legs_;
  std::unique_ptr<Backend> cpu_ = make_cpu_backend(1);
};

TEST(Messy, AStoppedChainResumesFromItsCheckpointAndADivergedOneGoesOn) {
  const Table table =
      sample(150, 2, 1, [](const Inputs& x, Random& random) { return x[0] + 0.2 * random.normal() > 0.5 ? 1 : 0; });
  int legs = 0;
  const auto draws_of = [&](const FitOptions& options, int most_legs) {
    const Model model = fit_with([&] { return std::make_unique<Unsteady>(legs); }, table, options,
                                 {.stop = [&] { return legs >= most_legs; }});
    const std::vector<Member>& members = model.data().committee.members;
    return members.empty() ? Draws().networks : members.front().draws.value().networks;
  };
  FitOptions options = fast_fit();
  const auto whole = draws_of(options, 1000);
  ASSERT_FALSE(whole.empty());
  const int all_legs = std::exchange(legs, 0);

  const Scratch scratch;
  options.checkpoint = scratch.path("run");
  EXPECT_TRUE(draws_of(options, 5).empty());
  EXPECT_EQ(draws_of(options, 1000), whole);
  EXPECT_EQ(legs, all_legs);
}

TEST(Messy, ANetworkOfVeryManyClassesKeepsNoPosteriorAndStopsSoon) {
  const Table table = sample(400, 4, 1, [](const Inputs& x, Random&) { return std::floor(120 * x[0]); });
  FitOptions options = fast_fit();
  options.task = Task::classification;
  const Model model = fit(table, options, {.stop = [] { return true; }});
  EXPECT_TRUE(model.data().best.members.front().posterior.empty());
  EXPECT_EQ(model.summary().networks_trained, 0);
  EXPECT_LT(model.evaluate(table).classes->log_loss, std::log(120));
}

}  // namespace
}  // namespace evinet::testing
