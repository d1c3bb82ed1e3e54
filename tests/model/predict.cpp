#include <gtest/gtest.h>

#include <algorithm>

#include "family/mixture.hpp"
#include "model/examples.hpp"
#include "rules/random.hpp"
#include "support/scratch.hpp"

namespace evinet::testing {
namespace {

TEST(Student, MatchesPublishedQuantiles) {
  EXPECT_NEAR(Student(0).quantile(0.975), 1.959963984540054, 1e-12);
  EXPECT_NEAR(Student(3).quantile(0.975), 3.182446305284, 1e-10);
  EXPECT_NEAR(Student(4).quantile(0.025), -2.776445105198, 1e-10);
  EXPECT_NEAR(Student(5).quantile(0.995), 4.032142983558, 1e-10);
  EXPECT_NEAR(Student(60).quantile(0.975), 2.000297822014, 1e-10);
}

TEST(Mixture, DensityMomentsAndQuantilesAgreeWithQuadrature) {
  const std::vector<Component> mixture = {{0.2, -3, 0.01, 0.03}, {0.5, 1, 1, 0.5}, {0.3, 9, 0.2, 0}};
  for (const int nu : {0, 7, 8, 60}) {
    const Student student(nu);
    constexpr double kStep = 0.01;
    double mass = 0;
    double first = 0;
    double second = 0;
    for (int index = -10000; index < 10000; ++index) {
      if (index == 50) {
        EXPECT_NEAR(mixture_cdf(mixture, student, 0.5), mass, 1e-6) << nu;
      }
      const double value = (index + 0.5) * kStep;
      const double weight = kStep * std::exp(mixture_log_density(mixture, student, value));
      mass += weight;
      first += weight * value;
      second += weight * value * value;
    }
    const Moments moments = mixture_moments(mixture, student);
    EXPECT_NEAR(mass, 1, 1e-8);
    EXPECT_NEAR(moments.mean, first, 1e-6);
    EXPECT_NEAR(moments.noise_variance + moments.model_variance, second - first * first, 1e-4);
    for (const double probability : {1e-6, 0.025, 0.2, 0.5, 0.7, 0.975}) {
      const double quantile = mixture_quantile(mixture, student, probability, student.quantile(probability));
      EXPECT_NEAR(mixture_cdf(mixture, student, quantile), probability, 1e-10) << nu;
    }
  }
}

TEST(Mixture, LogDensityStaysFiniteFarInTheTail) {
  const std::vector<Component> mixture = {{0.5, 0, 1, 0}, {0.5, 0, 1, 0}};
  EXPECT_NEAR(mixture_log_density(mixture, Student(0), 1000), -500000.918938533, 1e-6);
}

TEST(Predict, OneNetworkGivesItsLaplaceErrorBars) {
  const Prediction prediction = model_of(line_model()).predict(parse_table("y,a\n8,3\nNA,30\n"));
  const TargetPrediction& y = prediction.targets.at(0);
  const double sd = std::sqrt(0.25 + 0.36);
  EXPECT_DOUBLE_EQ(y.mean[0], 7);
  EXPECT_DOUBLE_EQ(y.noise_sd[0], 0.5);
  EXPECT_DOUBLE_EQ(y.model_sd[0], 0.6);
  EXPECT_DOUBLE_EQ(y.sd[0], sd);
  EXPECT_NEAR(y.lower[0], 7 - 1.959963984540054 * sd, 1e-12);
  EXPECT_NEAR(y.upper[0], 7 + 1.959963984540054 * sd, 1e-12);
  EXPECT_NEAR(y.log_density[0], -0.5 / 0.61 - std::log(2 * kPi * 0.61) / 2, 1e-12);
  EXPECT_TRUE(std::isnan(y.log_density[1]));
  EXPECT_EQ(prediction.extrapolating, (std::vector<std::uint8_t>{0, 1}));
}

TEST(Predict, NeedsOnlyTheColumnsThatItUsesAndComputesOnlyWhatIsAsked) {
  ModelData data = line_model();
  const Prediction lean =
      model_of(data).predict(parse_table("a,y\n1,2\n"), {.sd = false, .intervals = false, .log_density = false});
  EXPECT_EQ(lean.targets[0].mean[0], 3);
  EXPECT_TRUE(lean.targets[0].sd.empty() && lean.targets[0].lower.empty() && lean.targets[0].log_density.empty());
  EXPECT_TRUE(model_of(data).predict(parse_table("a\n1\n")).targets[0].log_density.empty());
  EXPECT_REFUSED(model_of(data).predict(parse_table("b\n1\n")), "\"a\"");
  EXPECT_REFUSED(model_of(data).predict(parse_table("a\n1\n"), {.level = 95}), "--level");
  EXPECT_REFUSED(model_of(data).predict(parse_table("a\n1\n"), {.members = 0}), "--members");

  data.best.members[0].noise = {{.intercept = 1, .coefficients = {0, 2, 0}, .lowest = -1, .highest = 4}};
  EXPECT_REFUSED(model_of(data).predict(parse_table("a\n1\n")), "\"b\"");
  const auto noise_sd = model_of(data).predict(parse_table("a,b\n1,0.5\n1,4\n")).targets[0].noise_sd;
  EXPECT_DOUBLE_EQ(noise_sd[0], std::exp(1.0));
  EXPECT_DOUBLE_EQ(noise_sd[1], std::exp(2.0)) << "the clamp";
}

TEST(Predict, CommitteeWeighsItsMembersAndAddsTheirSpread) {
  ModelData data = line_model();
  data.committee = {{line(1, 3), line(5, 1), line(9, 4)}, 4, 2, 0.5};
  const Table table = parse_table("a\n1\n");
  const TargetPrediction two = model_of(data).predict(table, {.members = 2}).targets[0];
  EXPECT_DOUBLE_EQ(two.mean[0], 3);
  EXPECT_DOUBLE_EQ(two.noise_sd[0], 1);
  EXPECT_DOUBLE_EQ(two.model_sd[0], std::sqrt(3 + 0.04));
  EXPECT_DOUBLE_EQ(model_of(data).predict(table).targets[0].mean[0], 6.5);
  EXPECT_DOUBLE_EQ(model_of(data).predict(table, {.members = 1}).targets[0].noise_sd[0], 0.5) << "the best network";
}

TEST(Predict, LogarithmicTargetIsLogNormal) {
  ModelData data = line_model();
  data.encoding.targets[0].logarithm = true;
  const Table table = parse_table("a,y\n1,20\n1,-3\n");
  const TargetPrediction y = model_of(data).predict(table).targets[0];
  const double variance = 0.29;
  EXPECT_NEAR(y.mean[0], std::exp(3 + variance / 2), 1e-12);
  EXPECT_EQ(model_of(data).predict(table, {.sd = false, .intervals = false, .log_density = false}).targets[0].mean,
            y.mean);
  EXPECT_NEAR(y.sd[0], y.mean[0] * std::sqrt(std::expm1(variance)), 1e-12);
  EXPECT_NEAR(std::sqrt(y.lower[0] * y.upper[0]), std::exp(3.0), 1e-10);
  EXPECT_NEAR(y.log_density[0], -square(std::log(20) - 3) / 2 / variance - std::log(20 * std::sqrt(2 * kPi * variance)),
              1e-12);
  EXPECT_EQ(y.log_density[1], -INFINITY);
  EXPECT_NEAR(model_of(data).evaluate(table).targets[0].mae, y.mean[0] - 8.5, 1e-12);
}

TEST(Predict, ProbabilitiesAreModeratedAndNeverCertain) {
  ModelData data = logit_model();
  const Table table = parse_table("a\n3\n-400\n");
  const ClassPrediction moderated = model_of(data).predict(table).classes.value();
  EXPECT_NEAR(moderated.probabilities[1][0], 1 / (1 + std::exp(-7 / std::sqrt(1 + kPi * 0.36 / 8))), 1e-14);
  EXPECT_EQ(moderated.predicted, (std::vector{1, 0}));
  data.best.members[0].posterior.clear();
  const ClassPrediction sample = model_of(data).predict(table).classes.value();
  EXPECT_NEAR(sample.probabilities[1][0], 1 / (1 + std::exp(-7)), 1e-14);
  EXPECT_GT(sample.probabilities[1][1], 0);
  EXPECT_LT(sample.probabilities[0][1], 1);
}

TEST(Predict, RowsGiveTheSameNumbersSinglyTogetherAndOnAnyThreads) {
  ModelData data = line_model();
  Random random(1);
  const std::vector<Layer> hidden = {{5, Activation::tanh}, {3, Activation::sin}};
  for (int seed = 0; seed < 3; ++seed) {
    Member member = line(0);
    member.network = {.topology = perceptron(2, hidden, 1)};
    member.network.weights = random_weights(member.network, seed, 1);
    member.posterior.resize(packed_index(member.network.topology.weight_count(), 0));
    for (double& entry : member.posterior) entry = random.normal();
    data.committee.members.push_back(member);
  }
  std::vector<double> a(4200);
  std::vector<double> b(a.size());
  for (auto* column : {&a, &b}) std::generate(column->begin(), column->end(), [&] { return random.normal(); });
  const Table table({{"a", a}, {"b", b}});
  const Model model = model_of(data);
  const TargetPrediction together = model.predict(table, {.threads = 1}).targets[0];
  const TargetPrediction threaded = model.predict(table, {.threads = 4}).targets[0];
  EXPECT_EQ(threaded.mean, together.mean);
  EXPECT_EQ(threaded.upper, together.upper);
  for (const int row : {0, 13, 2047, 2048, 4199}) {
    const TargetPrediction alone = model.predict(table.select_rows(std::vector{row})).targets[0];
    EXPECT_EQ(alone.mean[0], together.mean[row]);
    EXPECT_EQ(alone.sd[0], together.sd[row]);
    EXPECT_EQ(alone.lower[0], together.lower[row]);
  }
}

TEST(Predict, CsvHasTheDocumentedColumnsAndKeepsTextAsText) {
  const auto csv = [](const ModelData& data, const char* text, const std::vector<std::string>& keep) {
    const Table table = parse_table(text);
    std::string all;
    write_csv(model_of(data).predict(table), table, keep, [&](std::string_view piece) { all += piece; });
    return all;
  };
  EXPECT_TRUE(csv(line_model(), "id,a,y\n=1+1,0,1\n", {"id"})
                  .starts_with("id,y_mean,y_sd,y_noise_sd,y_model_sd,y_lower,y_upper,y_log_density,extrapolating\n"
                               "'=1+1,1,0.5,0.5,0,"));
  EXPECT_EQ(csv(logit_model(), "a\n-0.5\n", {}), "y_class,y_p_no,y_p_yes,extrapolating\nno,0.5,0.5,0\n");
  EXPECT_REFUSED(csv(line_model(), "a,y_mean\n1,1\n", {"y_mean"}), "two columns");
}

TEST(Evaluate, Regression) {
  const Metrics metrics = model_of(line_model()).evaluate(parse_table("a,y\n0,1.5\n0,-1\n2,NA\n0,1\n0,2.5\n"));
  EXPECT_EQ(metrics.rows, 4);
  EXPECT_EQ(metrics.rows_dropped, 1);
  const TargetMetrics& y = metrics.targets.at(0);
  EXPECT_DOUBLE_EQ(y.rmse, std::sqrt(6.5 / 4));
  EXPECT_DOUBLE_EQ(y.mae, 1);
  EXPECT_NEAR(y.r2, 0, 1e-15);
  EXPECT_DOUBLE_EQ(y.coverage, 0.5);
  EXPECT_NEAR(y.log_likelihood, -3.25 - std::log(kPi / 2) / 2, 1e-14);
  EXPECT_REFUSED(model_of(line_model()).evaluate(parse_table("a,y\n1,NA\n")), "nothing to score");
}

TEST(Evaluate, AnUnknownClassIsAnErrorButHasNoLogLoss) {
  ModelData data = logit_model();
  data.best.members[0].posterior.clear();
  const Metrics metrics = model_of(data).evaluate(parse_table("a,y\n0,yes\n0,no\n-1,no\n0,maybe\n"));
  const ClassMetrics classes = metrics.classes.value();
  EXPECT_EQ(classes.error_rate, 0.5);
  EXPECT_NEAR(classes.log_loss, std::log1p(std::exp(-1.0)) + 1.0 / 3, 1e-14);
  EXPECT_EQ(classes.confusion, (std::vector<std::vector<int>>{{1, 1}, {0, 1}}));
  EXPECT_EQ(classes.rows_unknown_class, 1);
  EXPECT_FALSE(metrics.warnings.empty());
}

TEST(Summary, ListsEachOtherShapeOnce) {
  ModelData data = line_model();
  data.record.history.ranking = {{"wide", 9}, {"2 > 1:identity", 3}, {"wide", 8}, {"deep", 7}};
  const Summary summary = model_of(data).summary();
  ASSERT_EQ(summary.runners_up.size(), 2);
  EXPECT_EQ(summary.runners_up[0].weights, 9);
  EXPECT_EQ(summary.runners_up[1].shape, "deep");
}

TEST(Summary, CountsUnprunedWeightsAndSumsRelevanceByColumn) {
  ModelData data = line_model();
  data.encoding.features[1] = {.column = 0, .kind = FeatureKind::missing};
  data.relevance = {0.75, 0.25};
  data.committee.members = {line(1), line(2), line(3)};
  const Summary summary = model_of(data).summary();
  EXPECT_EQ(summary.weights, 2);
  EXPECT_EQ(summary.weight_values.size(), 2);
  EXPECT_EQ(summary.total_weights, 6);
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, R"("relevance":{"a":1.0,"b":0.0})", to_json(summary));
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, R"("connections":[[0,1]],"members":3)", to_json(summary));
}

}  // namespace
}  // namespace evinet::testing
