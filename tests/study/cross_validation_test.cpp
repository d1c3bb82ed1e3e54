#include "evinet/cross_validation.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "evinet/error.hpp"
#include "rules/random.hpp"
#include "support/scratch.hpp"

namespace evinet::testing {
namespace {

/// y = 2x plus noise of sd 0.1. The class is "a" for 30 rows, "b" for 9 and "rare" for the last.
std::vector<NamedColumn> forty_rows() {
  Random random(3);
  std::vector<double> x;
  std::vector<double> y;
  std::vector<std::string> kind;
  for (int row = 0; row < 40; ++row) {
    x.push_back(random.normal());
    y.push_back(2 * x.back() + 0.1 * random.normal());
    kind.emplace_back(row < 30 ? "a" : "b");
  }
  kind.back() = "rare";
  return {{"x", x}, {"y", y}, {"kind", kind}};
}

FitOptions linear(const std::string& target) {
  return {.target = {target},
          .inputs = {"x"},
          .method = Method::fixed,
          .layers = "none",
          .members = 1,
          .backend = BackendName::cpu,
          .threads = 1};
}

TEST(Splits, RandomFoldsPartitionTheRowsAndShareOutEachClass) {
  const Table table(forty_rows());
  FitOptions options = linear("kind");
  const std::vector<Split> splits = make_splits(table, options, {.folds = 3});
  std::vector<int> times(40);
  for (const Split& split : splits) {
    EXPECT_EQ(std::count_if(split.test.begin(), split.test.end(), [](int row) { return row < 30; }), 10);
    EXPECT_NEAR(split.test.size(), 13.5, 0.5);
    for (const int row : split.test) ++times[row];
  }
  EXPECT_EQ(times, std::vector(40, 1));
  options.seed = 1;
  EXPECT_NE(make_splits(table, options, {.folds = 3})[0].test, splits[0].test);
}

TEST(Splits, KeepGroupsAndReadingsOfOneSpecimenTogether) {
  std::vector<NamedColumn> columns = forty_rows();
  std::vector<double> labels(40);
  for (int row = 0; row < 40; ++row) labels[row] = std::sqrt(row % 10);
  columns.push_back({"label", labels});
  const Table table(columns);
  FitOptions named = linear("y");
  named.group = "label";
  FitOptions unnamed = linear("y");
  unnamed.inputs = {"label"};
  for (const FitOptions& options : {named, unnamed}) {
    for (const Split& split : make_splits(table, options, {.folds = 5})) {
      ASSERT_EQ(split.test.size(), 8);
      for (const int row : split.test) EXPECT_EQ(std::ranges::count(split.test, (row + 10) % 40), 1);
    }
  }
  EXPECT_THROW(std::ignore = make_splits(table, named, {.folds = 11}), InputError);
}

TEST(Splits, ComeFromFoldFilesAndSplitFiles) {
  Scratch scratch;
  const Table table = parse_table("x,y\n1,2\n2,5\n3,6\n4,9\n5,9.5\n6,11\n");
  const std::string folds = scratch.write("folds.csv", "p,q\n0,10\n0,9\n0,10\n1,9\n1,2\n1,2\n");
  const auto splits = make_splits(table, linear("y"), {.fold_file = folds, .fold_column = "q"});
  ASSERT_EQ(splits.size(), 3);
  EXPECT_EQ(splits[2].name, "10");
  EXPECT_EQ(splits[2].test, (std::vector{0, 2}));

  const auto listed = [&](const std::string& text) {
    return make_splits(table, linear("y"), {.splits = scratch.write("splits.txt", text), .first = 2});
  };
  const auto two = listed(
      "\xEF\xBB\xBF"
      "5 0\r\n3,1\r\n2\r\n\r\n");
  ASSERT_EQ(two.size(), 2);
  EXPECT_EQ(two[0].test, (std::vector{0, 5}));
  EXPECT_EQ(two[1].test, (std::vector{1, 3}));
  EXPECT_EQ(listed("1\r2 3\r").size(), 2);

  EXPECT_REFUSED(listed("1\n6\n"), "line 2: \"6\" is not a row");
  EXPECT_REFUSED(listed("1 1\n"), "twice");
  EXPECT_REFUSED(listed("0 1 2 3 4 5\n"), "no row to train on");
  EXPECT_REFUSED(listed("\n"), "empty");
  EXPECT_REFUSED(make_splits(table, linear("y"), {.fold_file = folds}), "--fold-column");
  EXPECT_REFUSED(make_splits(Table(forty_rows()), linear("y"), {.fold_file = folds, .fold_column = "p"}), "has 6 rows");
  EXPECT_REFUSED(make_splits(table, linear("y"), {.folds = 7}), "--folds is 7");
  EXPECT_REFUSED(make_splits(table, linear("y"), {.folds = 2, .fold_file = folds}), "Give one of them");
  EXPECT_REFUSED(make_splits(parse_table("x,y\n1,a\n2,a\n3,a\n4,b\n"), linear("y"), {.folds = 2}), "only one class");
}

TEST(CrossValidation, FindsTheNoiseLevelWhateverTheThreads) {
  const Table table(forty_rows());
  FitOptions options = linear("y");
  double fraction = 0;
  const Monitor monitor{.progress = [&](const Progress& progress) { fraction = progress.fraction; }};
  const CrossValidation one = cross_validate(table, options, {.folds = 4}, monitor);
  EXPECT_NEAR(fraction, 1, 1e-9);
  EXPECT_EQ(one.estimates.at(0).name, "rmse");
  EXPECT_NEAR(one.estimates[0].mean, 0.1, 0.04);
  for (const int threads : {3, 8}) {
    options.threads = threads;
    const CrossValidation many = cross_validate(table, options, {.folds = 4});
    for (std::size_t index = 0; index < one.estimates.size(); ++index) {
      if (one.estimates[index].name == "seconds") continue;
      EXPECT_EQ(many.estimates[index].mean, one.estimates[index].mean) << one.estimates[index].name;
    }
  }
}

TEST(CrossValidation, LearnsNothingFromTheTestRows) {
  std::vector<NamedColumn> columns = forty_rows();
  const Split split{.name = "s", .test = {0, 7}};
  const SplitResult clean = run_split(Table(columns), split, linear("y"));
  std::get<0>(columns[0].values)[0] = 1e3;
  std::get<0>(columns[0].values)[7] = NAN;
  std::get<0>(columns[1].values)[7] = -1e3;
  const SplitResult spoilt = run_split(Table(columns), split, linear("y"));
  EXPECT_EQ(spoilt.fit.rows, 38);
  EXPECT_EQ(spoilt.fit.log_evidence, clean.fit.log_evidence);
  EXPECT_EQ(spoilt.fit.weight_values.at(0).value, clean.fit.weight_values.at(0).value);
  EXPECT_GT(spoilt.committee.targets[0].rmse, 100);
}

TEST(CrossValidation, AClassMissingFromTrainingCountsAsAnError) {
  const CrossValidation result = cross_validate(Table(forty_rows()), linear("kind"), {.folds = 3});
  int unknown = 0;
  for (const SplitResult& split : result.splits) unknown += split.committee.classes.value().rows_unknown_class;
  EXPECT_EQ(unknown, 1);
  EXPECT_TRUE(std::isfinite(result.estimates.at(1).mean));
  EXPECT_FALSE(result.warnings.empty());
}

TEST(CrossValidation, TellsWhatReadingPassedOver) {
  const Table table = parse_table("Trial of May\nx,y\n1,2.1\n2,3.9\n3,6.2\n4,7.8\n5,10.1\n6,12.2\n");
  ASSERT_EQ(table.notes().size(), 1);
  EXPECT_EQ(std::ranges::count(cross_validate(table, linear("y"), {.folds = 2}).warnings, table.notes()[0]), 1);
}

TEST(CrossValidation, AnInterruptKeepsTheSplitsThatEndedAndEachHasItsCheckpoint) {
  Scratch scratch;
  FitOptions options = linear("y");
  options.checkpoint = scratch.path("run");
  const Monitor monitor{.stop = [&] { return std::filesystem::exists(scratch.path("run.split-2")); }};
  const CrossValidation result = cross_validate(Table(forty_rows()), options, {.folds = 4}, monitor);
  EXPECT_TRUE(result.interrupted);
  EXPECT_EQ(result.splits.size(), 2);
  options.seed = 5;
  options.threads = 2;
  EXPECT_REFUSED(cross_validate(Table(forty_rows()), options, {.folds = 4}), "this checkpoint is of a run");
}

TEST(CrossValidation, EstimatesSkipUndefinedScores) {
  const std::vector<std::vector<Score>> runs = {{{"a", 1}, {"b", NAN}}, {{"a", 2}, {"b", 4}}, {{"a", 6}, {"b", NAN}}};
  const std::vector<Estimate> result = estimates(runs);
  EXPECT_DOUBLE_EQ(result[0].mean, 3);
  EXPECT_DOUBLE_EQ(result[0].standard_error, std::sqrt(7.0 / 3));
  EXPECT_EQ(result[1].mean, 4);
  EXPECT_TRUE(std::isnan(result[1].standard_error));
}

}  // namespace
}  // namespace evinet::testing
