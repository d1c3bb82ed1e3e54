#include "search/sparse/sparse_growth.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "evinet/fit.hpp"
#include "network/topology.hpp"
#include "search/sparse/one_output.hpp"
#include "support/problems.hpp"

namespace evinet::testing {
namespace {

constexpr int kRows = 200;

/// Two inputs, and a target for each function of them, with noise of the given sd.
template <class... Functions>
DataView data_from(double noise, Functions... functions) {
  Random random(5);
  auto inputs = std::make_shared<Matrix>(random_matrix(kRows, 2, random));
  auto targets = std::make_shared<Matrix>(kRows, sizeof...(functions));
  for (int row = 0; row < kRows; ++row) {
    int col = 0;
    (((*targets)(row, col++) = functions((*inputs)(row, 0), (*inputs)(row, 1)) + noise * random.normal()), ...);
  }
  return {inputs, targets, nullptr, kRows};
}

double one_unit(double x, double y) { return 1.5 * std::tanh(2 * x - y + 0.3); }
double two_units(double x, double y) { return std::tanh(3 * x + 1) - std::tanh(2 * y - x); }
double nothing(double /*x*/, double /*y*/) { return 0; }

const SparseGrowth kPublished{{Activation::tanh}, std::log(kRows / 2.0), 8, 5, 40, kMaxNetworkWeights};

struct Grown {
  Candidate candidate;
  History history;
  Matrix outputs;

  [[nodiscard]] int units() const { return candidate.topology().hidden_units(); }
};

Grown grown(const DataView& data, const SparseGrowth& growth = kPublished, const Run::Limits& limits = {}) {
  const auto backend = make_cpu_backend(limits.threads);
  Run run(*backend, limits);
  Pool pool;
  History history;
  grow_sparse({run, {data}, {.beta = 100}}, growth, pool, history);
  const Candidate& candidate = *pool.ranked().at(0);
  return {candidate, history, run.evaluate_one({data, &candidate.network(), {.outputs = true}}).outputs};
}

TEST(SparseGrowth, FindsTheUnitsAndTheNoiseThatMadeTheData) {
  const Grown one = grown(data_from(0.1, one_unit));
  EXPECT_EQ(one.units(), 1);
  EXPECT_NEAR(1 / std::sqrt(one.candidate.network().beta), 0.1, 0.015);
  const Grown two = grown(data_from(0.1, two_units));
  EXPECT_EQ(two.units(), 2);
  EXPECT_NEAR(1 / std::sqrt(two.candidate.network().beta), 0.1, 0.015);
}

TEST(SparseGrowth, TheChargeKeepsUnitsOutOfPureNoise) {
  const DataView data = data_from(1, nothing);
  SparseGrowth growth = kPublished;
  growth.sparsity = 10;
  EXPECT_TRUE(is_constant(grown(data, growth).candidate.network()));
  growth.sparsity = 0;
  growth.most_rounds = 6;
  EXPECT_GT(grown(data, growth).units(), 2);
}

TEST(SparseGrowth, TheObjectiveNeverFallsAndIsThatOfTheFinalNetwork) {
  const DataView data = data_from(0.1, two_units);
  const Grown result = grown(data);
  const std::vector<NetworkRecord>& records = result.history.growth;
  ASSERT_GE(records.size(), 3);
  EXPECT_EQ(records.front().hidden_units, 0);
  EXPECT_TRUE(std::ranges::is_sorted(records, {}, &NetworkRecord::fitness));
  const Evidence evidence =
      make_reference_backend(1)->evaluate_one({data, &result.candidate.network(), {.evidence = true}}).evidence;
  EXPECT_NEAR(records.back().fitness, evidence.log_evidence - kPublished.sparsity * evidence.gamma, 1e-6);
}

TEST(SparseGrowth, SeveralTargetsShareNoUnit) {
  const DataView data = data_from(0.1, one_unit, two_units);
  const Grown both = grown(data);
  EXPECT_EQ(live_weight_count(both.candidate.network()), both.units() * 4 + 2);
  EXPECT_LT(relative_error(both.outputs.values, data_from(0, one_unit, two_units).targets->values), 0.04);
  EXPECT_LT(relative_error(both.outputs.column(0), grown(output_view(data, 0)).outputs.values), 1e-12);
}

TEST(SparseGrowth, ClassesAreLearnedOneAgainstAll) {
  const auto label = [](double x, double y) { return x > 0.3 ? 0 : y > 0 ? 1 : 2; };
  const auto is = [&](int k) { return [=](double x, double y) { return label(x, y) == k ? 1.0 : 0.0; }; };
  DataView data = data_from(0, is(0), is(1), is(2));
  data.likelihood = Likelihood::softmax;
  const Grown result = grown(data);
  int right = 0;
  for (int row = 0; row < kRows; ++row) {
    int top = 0;
    for (int k = 1; k < 3; ++k) top = result.outputs(row, k) > result.outputs(row, top) ? k : top;
    right += static_cast<int>((*data.targets)(row, top));
  }
  EXPECT_GE(right, 0.97 * kRows);
  EXPECT_EQ(live_weight_count(result.candidate.network()), result.units() * 4 + 3);

  const TrainJob again{
      .data = data, .network = result.candidate.network(), .schedule = {.update_every = 0}, .budget = 50};
  const Evidence mode = make_reference_backend(1)->train({&again, 1}, {}).front().evidence;
  const Evidence& found = result.candidate.trained.evidence;
  EXPECT_NEAR(found.data_error + found.penalty, mode.data_error + mode.penalty, 0.05);
}

TEST(SparseGrowth, MixedActivationsMergeIntoParallelLayers) {
  const auto bump_and_step = [](double x, double y) { return 2 * std::exp(-square(2 * x)) + std::tanh(4 * y); };
  SparseGrowth growth = kPublished;
  growth.activations = {Activation::gaussian, Activation::tanh};
  const Grown result = grown(data_from(0.1, bump_and_step), growth);
  EXPECT_EQ(result.candidate.topology().count, 4);
  EXPECT_TRUE(is_valid(result.candidate.topology()));
  EXPECT_LT(relative_error(result.outputs.values, data_from(0, bump_and_step).targets->values), 0.04);
}

TEST(SparseGrowth, KeepsWithinTheLimitOnWeights) {
  SparseGrowth growth = kPublished;
  growth.max_weights = 12;
  const Grown result = grown(data_from(0.1, two_units, two_units), growth);
  EXPECT_EQ(result.candidate.topology().weight_count(), 12);
}

TEST(SparseGrowth, AStoppedRunReturnsTheNetworkReachedSoFar) {
  const DataView data = data_from(0.1, two_units);
  EXPECT_TRUE(is_constant(grown(data, kPublished, {.interrupted = [] { return true; }}).candidate.network()));
  int polls = 0;
  const Grown early = grown(data, kPublished, {.interrupted = [&] { return ++polls > 30; }});
  EXPECT_EQ(early.units(), 1);
  EXPECT_LT(early.candidate.fitness, grown(data).candidate.fitness);
}

TEST(SparseGrowth, ThreadsChangeNoBit) {
  const DataView data = data_from(0.1, two_units);
  EXPECT_EQ(grown(data).candidate.network(), grown(data, kPublished, {.threads = 3}).candidate.network());
}

TEST(SparseGrowth, IsThePaperPresetOfGrowAndObeysSparsity) {
  const DataView data = data_from(0.1, two_units);
  const auto column = [](std::span<const double> values) { return std::vector(values.begin(), values.end()); };
  const Table table(
      {{"a", column(data.inputs->column(0))}, {"b", column(data.inputs->column(1))}, {"y", data.targets->values}});
  FitOptions options{.target = {"y"}, .method = Method::grow, .preset = Preset::paper, .epochs = 20, .threads = 1};
  const Summary published = fit(table, options).summary();
  EXPECT_EQ(published.hidden_units, 2);
  EXPECT_LE(published.effective_weights, 3) << "only output weights have a posterior";
  options.sparsity = "none";
  EXPECT_GT(fit(table, options).summary().hidden_units, 4);
}

}  // namespace
}  // namespace evinet::testing
