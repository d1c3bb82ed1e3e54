// Questions to the stored models, which between them have every kind of member and of target.
#include <gtest/gtest.h>

#include <cmath>

#include "evinet/evinet.hpp"
#include "support/scratch.hpp"

namespace evinet {
namespace {

class StoredModel : public ::testing::TestWithParam<std::string> {
 protected:
  const std::string stem_ = "tests/model/fixtures/";
  const Model model_ = Model::load(stem_ + GetParam() + ".json");
  /// The last row repeats the first.
  const Table rows_ = read_table(stem_ + GetParam().substr(0, GetParam().find('-')) + "-table.csv")
                          .select_rows(std::vector{1, 2, 5, 1});
};

TEST_P(StoredModel, DrawsHaveThePredictedMeanAndTheCovariance) {
  constexpr int kDraws = 3000;
  const Prediction prediction = model_.predict(rows_);
  const TargetMatrices covariance = predict_covariance(model_, rows_, {.noise = false});
  const TargetMatrices draws = sample_targets(model_, rows_, kDraws, 1, {.noise = false});
  ASSERT_EQ(draws.targets.size(), prediction.targets.size());
  for (int k = 0; const TargetPrediction& target : prediction.targets) {
    const auto error = [&](int row, int draw) { return draws.targets[k][row * kDraws + draw] - target.mean[row]; };
    for (int a = 0; a < rows_.rows(); ++a) {
      double bias = 0;
      for (int draw = 0; draw < kDraws; ++draw) bias += error(a, draw) / kDraws;
      EXPECT_NEAR(bias, 0, 0.1 * target.model_sd[a]) << target.name;
      for (int b = 0; b <= a; ++b) {
        double product = 0;
        for (int draw = 0; draw < kDraws; ++draw) product += error(a, draw) * error(b, draw) / kDraws;
        EXPECT_NEAR(product, covariance.targets[k][a * rows_.rows() + b], 0.2 * target.model_sd[a] * target.model_sd[b])
            << target.name;
      }
    }
    ++k;
  }
}

TEST_P(StoredModel, TwoMeasurementsOfOneRowShareTheFunctionsErrorAlone) {
  const TargetMatrices covariance = predict_covariance(model_, rows_);
  const Prediction prediction = model_.predict(rows_);
  for (int k = 0; const TargetPrediction& target : prediction.targets) {
    EXPECT_DOUBLE_EQ(covariance.targets[k][0], target.sd[0] * target.sd[0]);
    EXPECT_NEAR(std::sqrt(covariance.targets[k++][3]) / target.model_sd[0], 1, 0.01) << target.name;
  }
}

INSTANTIATE_TEST_SUITE_P(Fixtures, StoredModel,
                         ::testing::Values("format1-regression", "format2-kinds", "format2-groups",
                                           "format2rows-curves", "format2rows-local", "format2draws-numbers"));

TEST(StoredModels, OneOfTheFirstFormatIsExplainedAndSaysWhatItLacks) {
  const Explanation found = explain(Model::load("tests/model/fixtures/format1-classes.json"));
  ASSERT_EQ(found.targets.size(), 3);
  EXPECT_EQ(found.targets[0].inputs[0].name, "x");
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "does not say whether", found.warnings.at(0));
}

TEST(StoredModels, AnImpossibleCountHasNoInput) {
  const Model model = Model::load("tests/model/fixtures/format2-kinds.json");
  const Inversion found = invert(
      model, Table({{"count", std::vector<double>{3, 2.5, NAN}}, {"skew", std::vector<double>{-0.3, -0.3, NAN}}}), "x");
  EXPECT_TRUE(found.lower[0] < 0 && found.upper[0] > 0);
  EXPECT_TRUE(std::isnan(found.mean[1]));
  EXPECT_EQ(found.flags[1], "out of range");
  EXPECT_EQ(found.flags[2], "no reading");
  EXPECT_REFUSED(invert(model, Table({{"count", std::vector{3.0}}}), "rain"), "rain");
}

}  // namespace
}  // namespace evinet
