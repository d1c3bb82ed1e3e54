// Awkward tables, from text through fit to predict.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <random>

#include "evinet/fit.hpp"
#include "table/helpers.hpp"

namespace evinet::testing {
namespace {

/// 60 rows with a and b uniform on (0, 1) and y = 3a - b plus noise of sd 0.05, each written by `line`.
Table plane(const std::string& header, const std::function<std::string(int, double, double, double)>& line) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform;
  std::normal_distribution<double> noise(0, 0.05);
  std::string text = header + "\n";
  for (int row = 0; row < 60; ++row) {
    const double a = uniform(random);
    const double b = uniform(random);
    text += line(row, a, b, 3 * a - b + noise(random)) + "\n";
  }
  return parse_table(text);
}

Table clean_plane() {
  return plane("a,b,y", [](int, double a, double b, double y) { return fmt::format("{},{},{}", a, b, y); });
}

std::string treatment(const Model& model, const std::string& name) {
  const std::vector<Summary::Column> columns = model.summary().columns;
  const auto column = std::ranges::find(columns, name, &Summary::Column::name);
  return column == columns.end() ? "" : column->treatment;
}

std::vector<double> means(const Model& model, const std::string& text) {
  return model.predict(parse_table(text), {.threads = 1}).targets.at(0).mean;
}

class HardTables : public ::testing::TestWithParam<Method> {
 protected:
  /// The model as it comes back from its file.
  static Model fitted(const Table& table) {
    FitOptions options{.target = {"y"}, .method = GetParam(), .preset = Preset::fast, .threads = 1};
    if (GetParam() == Method::fixed) options.layers = "2:tanh";
    return Model::from_json(fit(table, options).to_json());
  }

  const std::string probes_ = "a,b\n0.2,0.7\n0.8,0.3\n";  // There y is -0.1 and 2.1.
};

TEST_P(HardTables, AConstantColumnIsNamedAndChangesNothing) {
  const Model model =
      fitted(plane("a,c,b,y", [](int, double a, double b, double y) { return fmt::format("{},7,{},{}", a, b, y); }));
  EXPECT_EQ(treatment(model, "c"), "left out: it is constant");
  EXPECT_EQ(means(model, probes_), means(fitted(clean_plane()), probes_));
}

TEST_P(HardTables, AConstantTargetIsPredicted) {
  const Model model =
      fitted(plane("a,b,y", [](int, double a, double b, double) { return fmt::format("{},{},5000", a, b); }));
  const TargetPrediction y = model.predict(parse_table("a,b,y\n0.2,0.7,5000\n")).targets.at(0);
  EXPECT_NEAR(y.mean[0], 5000, 1e-3);
  for (const double value : {y.sd[0], y.lower[0], y.upper[0], y.log_density[0], model.summary().log_evidence}) {
    EXPECT_TRUE(std::isfinite(value));
  }
}

TEST_P(HardTables, ColumnsAreMatchedByName) {
  const Model model = fitted(clean_plane());
  const std::vector<double> expected = means(model, probes_);
  EXPECT_NEAR(expected[0], -0.1, 0.1);
  EXPECT_NEAR(expected[1], 2.1, 0.1);
  EXPECT_EQ(means(model, "B,extra,a\n0.7,u,0.2\n0.3,v,0.8\n"), expected);
  EXPECT_TRUE(refuses([&] { return means(model, "a\n0.2\n"); }, {"no column \"b\""}));
}

TEST_P(HardTables, ALoneLevelIsAsBeforeAndANewOneIsMarked) {
  const Model model = fitted(plane("a,k,y", [](int row, double a, double b, double y) {
    return fmt::format("{},{},{}", a, row % 2 == 0 ? "u" : "v", y + b + row % 2);
  }));
  const std::vector<double> both = means(model, "a,k\n0.5,u\n0.5,v\n");
  EXPECT_NEAR(both[1] - both[0], 1, 0.1);
  EXPECT_EQ(means(model, "a,k\n0.5,v\n")[0], both[1]);
  const Prediction later = model.predict(parse_table("a,k\n0.5,v\n0.5,w\n"));
  EXPECT_EQ(later.extrapolating, std::vector<std::uint8_t>({0, 1}));
  EXPECT_TRUE(mentions(later.warnings, "line 3, column \"k\": \"w\" was not seen"));
}

TEST_P(HardTables, GapsAreImputedOrDroppedAndCounted) {
  const Table table = plane("a,b,y", [](int row, double a, double b, double y) {
    const auto cell = [&](double value, int gap) {
      return row == gap ? "" : row == gap + 1 ? "NA" : fmt::to_string(value);
    };
    return fmt::format("{},{},{}", a, cell(b, 10), cell(y, 20));
  });
  const Model model = fitted(table);
  EXPECT_EQ(model.summary().rows, 58);
  EXPECT_EQ(model.summary().rows_dropped, 2);
  EXPECT_NE(treatment(model, "b").find("2 missing values imputed"), std::string::npos);
  const Prediction prediction = model.predict(table);
  ASSERT_EQ(prediction.rows, 60);
  EXPECT_TRUE(std::ranges::all_of(prediction.targets[0].mean, [](double mean) { return std::isfinite(mean); }));
  EXPECT_TRUE(mentions(prediction.warnings, "2 missing values imputed"));
  EXPECT_NEAR(means(model, probes_)[1], 2.1, 0.1);
}

constexpr std::array kMethodLabels = {"auto", "evolve", "grow", "fixed"};
INSTANTIATE_TEST_SUITE_P(Methods, HardTables,
                         ::testing::Values(Method::automatic, Method::evolve, Method::grow, Method::fixed),
                         [](const auto& method) { return kMethodLabels[method.index]; });

}  // namespace
}  // namespace evinet::testing
