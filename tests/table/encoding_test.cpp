#include "table/encoding.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "support/paths.hpp"
#include "support/stored_encoding.hpp"
#include "table/helpers.hpp"
#include "table/observations.hpp"

namespace evinet::testing {
namespace {

using Texts = std::vector<std::string>;

const char* const kMixed =
    "id,dose,site,day,same,note,y\n"
    "1,1,north,13/01/2024,7,one,2\n"
    "2,10,south,02/03/2024,7,two,4\n"
    "3,,east,04/05/2024,7,three,8\n"
    "4,100,north,06/07/2024,7,four,16\n"
    "5,5000,west,08/09/2024,7,five,NA\n";

Encoding learnt(const std::string& text, FitOptions options = {}, Texts* warnings = nullptr) {
  if (options.target.empty()) options.target = {"y"};
  return learn_encoding(parse_table(text), options, warnings);
}

auto learning(const std::string& text, const FitOptions& options = {}) {
  return [=] { return learnt(text, options); };
}

Texts feature_names(const Encoding& encoding) {
  Texts names;
  for (int index = 0; index < std::ssize(encoding.features); ++index) names.push_back(feature_name(encoding, index));
  return names;
}

EncodedInputs encoded(const Encoding& encoding, const std::string& text, const std::vector<bool>& used = {}) {
  const Table table = parse_table(text);
  return encode_inputs(encoding, table, all_rows(table), used);
}

TEST(Encoding, SaysWhatItDidWithEachColumn) {
  const Encoding encoding = learnt(kMixed);
  EXPECT_EQ(feature_names(encoding), Texts({"dose", "missing(dose)", "site=east", "site=north", "site=south", "day"}));
  const Texts expected = {"left out: it only numbers the rows",
                          "number; 1 missing value imputed, with an indicator",
                          "category of 3 levels (east, north, south)",
                          "date",
                          "left out: it is constant",
                          "left out: it is free text",
                          "target: number; 1 row without a value dropped"};
  for (int column = 0; column < 7; ++column) {
    EXPECT_EQ(describe_column(encoding, column).substr(0, expected[column].size()), expected[column]);
  }
  EXPECT_EQ(encoding.features[0].imputed, 37);
}

TEST(Encoding, StandardisesEveryFeatureOnTheRowsWithATarget) {
  const Table table = parse_table(kMixed);
  const Encoding plain = learn_encoding(table, {.target = {"y"}});
  const std::vector<int> rows = rows_with_target(plain, table);
  ASSERT_EQ(rows, std::vector({0, 1, 2, 3}));
  const Encoding logged = with_feature_logarithm(plain, 0, table, rows);
  for (const Encoding& encoding : {plain, logged}) {
    const EncodedInputs inputs = encode_inputs(encoding, table, rows);
    EXPECT_EQ(inputs.extrapolating, std::vector<std::uint8_t>(4));
    EXPECT_EQ(observe(encoding, table, rows).values(3, 0), 16);
    for (int column = 0; column < inputs.values.cols; ++column) {
      double sum = 0;
      double squares = 0;
      for (const double value : inputs.values.column(column)) {
        sum += value;
        squares += value * value;
      }
      EXPECT_NEAR(sum, 0, 1e-12);
      EXPECT_NEAR(squares, 4, 1e-12);
    }
  }
  EXPECT_NEAR(logged.features[0].centre, std::log(10), 1e-12);
  EXPECT_EQ(feature_name(logged, 0), "ln(dose)");
  for (const int feature : {0, 1, 2, 5}) EXPECT_FALSE(can_log_feature(logged, feature));

  const EncodedInputs outside = encoded(keep_features(logged, std::vector{0}), "dose\n1\n-3\n110\n200\n");
  EXPECT_EQ(outside.values(1, 0), outside.values(0, 0));
  EXPECT_EQ(outside.extrapolating, std::vector<std::uint8_t>({0, 1, 0, 1}));
}

TEST(Encoding, LosesNoDigitsToALargeOffset) {
  const Encoding encoding = learnt("t,y\n1700000000000001,1\n1700000000000002,2\n1700000000000003,4\n");
  EXPECT_NEAR(encoding.features[0].scale, std::sqrt(2.0 / 3), 1e-15);
}

TEST(Encoding, ReadsALaterTableAsInTraining) {
  const Encoding encoding = learnt(kMixed);
  const EncodedInputs training = encoded(encoding, kMixed);
  const EncodedInputs later = encoded(encoding, "extra;DAY;Site;dose\nq;02/03/2024; SOUTH;10,0\n");
  for (int feature = 0; feature < 6; ++feature) EXPECT_EQ(later.values(0, feature), training.values(1, feature));
  EXPECT_TRUE(later.warnings.empty());
  EXPECT_EQ(training.extrapolating[4], 1);
  EXPECT_TRUE(mentions(training.warnings, "line 6, column \"site\": \"west\" was not seen"));

  EXPECT_TRUE(refuses([&] { return encoded(encoding, "dosis,site,day\n1,east,\n"); }, {"\"dose\"", "\"dosis\""}));
  EXPECT_TRUE(refuses([&] { return encoded(encoding, "dose,site,day\nhigh,east,2024-01-01\n"); }, {"\"high\""}));
  EXPECT_TRUE(refuses([&] { return encoded(encoding, "dose,site,day\n1,east,45296\n"); }, {"not a date"}));
  EXPECT_EQ(encoded(encoding, "site\neast\n", {false, false, true, true, true, false}).values(0, 0), 0);
}

TEST(Encoding, NamesEveryAbsentColumnAtOnce) {
  const Encoding encoding = learnt(kMixed);
  EXPECT_TRUE(refuses([&] { return encoded(encoding, "site\neast\n"); }, {R"(columns "dose", "day")", "Add them"}));
  EXPECT_TRUE(refuses([&] { return rows_with_target(encoding, parse_table("site\neast\n")); }, {"scoring needs"}));
}

TEST(Encoding, MatchesColumnsWithoutNamesOnlyWhereNoneCanHaveShifted) {
  const std::string text = "1.5,2,5,7\n2.5,3,3,7\n4.5,5,4,7\n";  // The last is constant, so no model needs it.
  const Encoding first = learnt(text, {.target = {"1"}});
  EXPECT_EQ(encoded(first, "NaN,3,3,7\n").values(0, 0), encoded(first, text).values(1, 0));
  EXPECT_TRUE(refuses([&] { return encoded(first, "3,3,7\n"); }, {"3 columns", "had 4", "position"}));
  EXPECT_TRUE(refuses([&] { return encoded(first, "9,2.5,3,3,7\n"); }, {"5 columns", "had 4"}));
  const Encoding last = learnt(text, {.target = {"4"}});
  EXPECT_EQ(encoded(last, "2.5,3,3\n").values(0, 2), encoded(last, text).values(1, 2));
}

TEST(Encoding, RemembersTheNumbersThatMeantNoValue) {
  const Table table = parse_table("x,y\n1,1\n-999,2\n3,4\n5,-999\n", {.missing = {"-999"}});
  const Encoding encoding = encoding_from_json(encoding_to_json(learn_encoding(table, {.target = {"y"}})));
  const Table later = parse_table("x,y\n-999.0,1\n2,-999\n");
  const EncodedInputs inputs = encode_inputs(encoding, later, all_rows(later));
  EXPECT_EQ(inputs.values(0, 0), 0);
  EXPECT_TRUE(mentions(inputs.warnings, "1 missing value imputed"));
  EXPECT_EQ(rows_with_target(encoding, later), std::vector({0}));
  EXPECT_TRUE(observe(encoding, later, all_rows(later)).at(1, 0).missing());
}

TEST(Encoding, LeavesOutARemarkButUsesAMarkThatRecurs) {
  const Encoding encoding = learnt("x,remark,tick,y\n1,redo,x,1\n2,,,2\n4,,x,4\n5,,,3\n");
  EXPECT_EQ(feature_names(encoding), Texts({"x", "missing(tick)"}));
  EXPECT_EQ(encoded(encoding, "x,tick\n1,\n2,x\n").warnings, Texts());
}

TEST(Encoding, WarnsOfANumericTargetThatMayBeClasses) {
  const auto warnings_for = [](double step, Task task) {
    std::string text = "x,y\n";
    for (int row = 0; row < 15; ++row) text += fmt::format("{},{}\n", row, step * (row % 3));
    Texts warnings;
    EXPECT_FALSE(learnt(text, {.task = task}, &warnings).classifies());
    return warnings;
  };
  EXPECT_TRUE(mentions(warnings_for(1, Task::automatic), "--task classification"));
  EXPECT_EQ(warnings_for(1, Task::regression), Texts());
  EXPECT_EQ(warnings_for(0.5, Task::automatic), Texts());
}

TEST(Encoding, KeepsCategoriesThatLookLikeNumbers) {
  const Encoding encoding = learnt("k,y\n10,1\n2,2\n2.0,3\n07,4\n2,5\n", {.categorical = {"k"}});
  EXPECT_EQ(encoding.columns[0].levels, Texts({"2", "07", "10"}));
  const EncodedInputs later = encoded(encoding, "k\n10.0\n7\n3\n");
  EXPECT_EQ(later.extrapolating, std::vector<std::uint8_t>({0, 0, 1}));
  EXPECT_GT(later.values(0, 2), 0);
  EXPECT_GT(later.values(1, 1), 0);
}

TEST(Encoding, MergesSpellingsOfALevelUnlessTheyAreCodes) {
  Texts warnings;
  const Encoding encoding =
      learnt("sex,gene,y\nMALE,AA,1\nmale,Aa,2\nmale,aa,3\nfe\u0301e,AA,4\nfée,Aa,5\nfée,aa,6\n", {}, &warnings);
  EXPECT_EQ(encoding.columns[0].levels, Texts({"fée", "male"}));
  EXPECT_EQ(encoding.columns[1].levels, Texts({"AA", "Aa", "aa"}));
  EXPECT_TRUE(mentions(warnings, "\"MALE\" differs from \"male\""));
  EXPECT_EQ(encoded(encoding, "sex,gene\nMale,Aa\nMale,aA\n").extrapolating, std::vector<std::uint8_t>({0, 1}));
}

TEST(Encoding, KeepsVerbatimLevelsLetterForLetter) {
  const auto table_of = [](const Texts& levels) {
    std::vector<double> y(levels.size());
    std::iota(y.begin(), y.end(), 0);
    return Table({{.name = "k", .values = levels, .verbatim = true}, {.name = "y", .values = y}});
  };
  const Table table = table_of({"1.1", "1.10", " north", "North", "north", "NA", ""});
  const Encoding encoding = learn_encoding(table.select_rows(all_rows(table)), {.target = {"y"}});
  EXPECT_EQ(encoding.columns[0].levels, Texts({"1.1", "1.10", "NA", " north", "North", "north"}));
  EXPECT_EQ(encoding.columns[0].missing, 1);
  EXPECT_EQ(encoding_from_json(encoding_to_json(encoding)), encoding);

  const Table later = table_of({"1.10", "1.100", "NA", "na", ""});
  EXPECT_EQ(encode_inputs(encoding, later, all_rows(later)).extrapolating, std::vector<std::uint8_t>({0, 1, 0, 1, 0}));
  EXPECT_NE(content_hash(table_of({"u", "NA"})), content_hash(table_of({"u", ""})));
}

TEST(Encoding, WarnsOfARareLevelThatIsNearlyACommonOne) {
  std::string text = "site,y\n";
  for (int row = 0; row < 10; ++row) text += fmt::format("{},{}\n", row % 2 == 0 ? "north" : "south", row);
  Texts warnings;
  std::ignore = learnt(text + "east,1\n", {}, &warnings);
  EXPECT_EQ(warnings, Texts());
  std::ignore = learnt(text + "north.,1\n", {}, &warnings);
  EXPECT_TRUE(mentions(warnings, "line 12, column \"site\": \"north.\" is a level of its own"));
}

/// The warnings on a table whose column `x` has each cell so many times.
Texts warnings_on(const std::vector<std::pair<std::string, int>>& cells, const std::string& target = "y") {
  std::string text = "x,y\n";
  for (int row = 0; const auto& [cell, count] : cells) {
    for (int copy = 0; copy < count; ++copy) text += fmt::format("{},{}.5\n", cell, row++);
  }
  Texts warnings;
  std::ignore = learnt(text, {.target = {target}}, &warnings);
  return warnings;
}

TEST(Encoding, WarnsOfAnInitialBesideItsWord) {
  EXPECT_TRUE(mentions(warnings_on({{"Yes", 6}, {"No", 6}, {"N", 1}}, "x"),
                       "line 14, column \"x\": \"N\" is a level of its own, in 1 row. If it means \"No\""));
  EXPECT_TRUE(mentions(warnings_on({{"Female", 6}, {"female", 5}, {"Male", 6}, {"f", 9}}), "If it means \"Female\""));
  EXPECT_EQ(warnings_on({{"AB", 6}, {"B", 6}, {"A", 1}}), Texts());
  EXPECT_EQ(warnings_on({{"Na", 6}, {"N", 6}}), Texts());
}

TEST(Encoding, WarnsOfANumberThatMayMeanNoValue) {
  EXPECT_TRUE(mentions(warnings_on({{"18", 3}, {"80", 3}, {"999", 2}}),
                       "line 8, column \"x\": 999 lies far from the other values, in 2 rows"));
  EXPECT_TRUE(mentions(warnings_on({{"-99.9", 1}, {"1.5", 3}, {"20", 3}}, "x"), "-99.9 lies far"));
  EXPECT_EQ(warnings_on({{"18", 3}, {"80", 3}, {"99", 2}}), Texts());
  EXPECT_EQ(warnings_on({{"1", 3}, {"10", 3}, {"1000", 2}}), Texts());
}

TEST(Encoding, SaysWhetherAClassifierKnowsTheGapsOfAColumn) {
  std::string text = "often,never,y\n";
  for (int row = 0; row < 30; ++row)
    text += fmt::format("{},{},{}\n", row < 10 ? "" : std::to_string(row), row, row % 2 == 0 ? "pass" : "fail");
  const Encoding encoding = learnt(text);
  EXPECT_TRUE(mentions(encoded(encoding, "often,never\n,1\n").warnings, "Training had such gaps too"));
  EXPECT_TRUE(mentions(encoded(encoding, "often,never\n12,\n").warnings, "may be too bold"));
}

TEST(Encoding, DoesNotTakeOneColumnForTwoThatDifferInCase) {
  const Encoding encoding = learnt("t,T,y\n1,5,1\n2,3,2\n4,4,4\n");
  EXPECT_TRUE(refuses([&] { return encoded(encoding, "t\n1\n"); }, {"no column \"T\""}));
  EXPECT_TRUE(refuses(learning("a,a,y\n1,5,1\n2,3,2\n4,4,4\n"), {"column 1", "column 2", "Rename"}));
}

TEST(Encoding, LeavesOutCountersUnlessAskedOrAlone) {
  const std::string rows = ",x,y\n1,5,1\n2,3,2\n3,4,4\n";
  for (const char* name :
       {"", "ID", "PassengerId", "sample_id", "Unnamed: 0", "No.", "#", "Test No.", "run_nr", "S.No"}) {
    EXPECT_EQ(feature_names(learnt(name + rows)), Texts({"x"})) << name;
  }
  for (const char* name : {"year", "ACID", "t", "s", "Mach number"})
    EXPECT_EQ(learnt(name + rows).features.size(), 2) << name;
  EXPECT_EQ(learnt("id" + rows, {.inputs = {"id", "x"}}).features.size(), 2);
  EXPECT_EQ(feature_names(learnt("id" + rows, {.ignore = {"x"}})), Texts({"id"}));
  EXPECT_EQ(learnt("index,x,y\n10,5,1\n25,3,2\n31,4,4\n").features.size(), 2);
}

TEST(Encoding, StopsAtAStrayWordOnlyInAColumnThatItUses) {
  const std::string text = "water,x,y\n150,1,1\n162 kg,2,2\n170,4,4\n";
  EXPECT_TRUE(refuses(learning(text), {"line 3, column \"water\"", "\"162 kg\"", "--categorical"}));
  EXPECT_EQ(learnt(text, {.ignore = {"water"}}).features.size(), 1);
  EXPECT_EQ(learnt(text, {.categorical = {"water"}}).features.size(), 4);
  EXPECT_TRUE(refuses(learning("x,y\n1,1\n2,#DIV/0!\n3,4\n"), {"line 3, column \"y\""}));
  EXPECT_TRUE(refuses(learning("x,y\n1,1\n1e300,2\n3,4\n"), {"line 3", "limit"}));

  std::string censored = "x,y\n";
  std::string units = "x,y\n";
  for (int row = 0; row < 30; ++row) {
    censored += fmt::format("{},{}\n", row % 3 == 0 ? std::to_string(row) : "<LOD", row);
    units += fmt::format("{} kg,{}\n", row, row);
  }
  EXPECT_TRUE(refuses(learning(censored), {"line 3", "<LOD"}));
  EXPECT_TRUE(refuses(learning(units), {"line 2", "unit"}));
}

TEST(Encoding, ChoosesTheTask) {
  const std::string two = "x,y\n1,1.0\n2,-1\n3,1.0\n";
  EXPECT_EQ(learnt(two).targets[0].classes, Texts({"-1", "1.0"}));
  EXPECT_FALSE(learnt(two, {.task = Task::regression}).classifies());
  EXPECT_EQ(learnt(two, {.target = {"x", "y"}}).outputs(), 2);
  EXPECT_EQ(learnt(two, {.target = {"x"}, .task = Task::classification}).outputs(), 3);
  const Target constant = learnt("x,y\n1,5000\n2,5000\n").targets[0];
  EXPECT_TRUE(constant.centre == 5000 && constant.scale == 1);

  EXPECT_TRUE(refuses(learning("x,y\n1,a\n2,b\n", {.task = Task::regression}), {"--task regression"}));
  EXPECT_TRUE(refuses(learning("x,y\n1,a\n2,a\n"), {"one class"}));
  EXPECT_TRUE(refuses(learning("x,y\n1,a\n2,b\n", {.target = {"x", "y"}}), {"alone"}));
  EXPECT_TRUE(refuses(learning("x,y\n1,\n2,3\n"), {"1 row with a value"}));
  EXPECT_TRUE(refuses(learning(two, {.inputs = {"Y"}}), {"Name it once"}));
}

TEST(Encoding, EncodesClassesAndMarksTheUnknown) {
  const Encoding encoding = learnt("x,y\n1,b\n2,None\n3,a\n4,b\n5,NA\n");
  ASSERT_EQ(encoding.targets[0].classes, Texts({"a", "b", "None"}));
  const Table later = parse_table("x,y\n1,NONE\n2,\n3,d\n");
  Texts warnings;
  const Matrix targets = encode_classes(encoding, later, all_rows(later), &warnings);
  EXPECT_TRUE(targets(0, 0) == 0 && targets(0, 1) == 0 && targets(0, 2) == 1);
  EXPECT_TRUE(std::isnan(targets(1, 0)) && std::isnan(targets(2, 0)));
  EXPECT_TRUE(mentions(warnings, "\"d\" was not seen"));
  EXPECT_EQ(rows_with_target(encoding, later), std::vector({0, 2}));
}

TEST(Encoding, GivesMeasurementErrorsRelativeToTheirRootMeanSquare) {
  const Encoding encoding = learnt("x,s,y\n1,1,3\n2,7,4\n", {.sigma = "s"});
  EXPECT_EQ(encoding.sigma_rms, 5);
  EXPECT_EQ(encode_sigma(encoding, parse_table("x,s\n1,10\n2,\n"), std::vector{0, 1}), std::vector({2.0, 1.0}));
  EXPECT_EQ(encode_sigma(encoding, parse_table("x\n1\n"), std::vector{0}), std::vector({1.0}));
  EXPECT_TRUE(refuses(learning("x,s,y\n1,1,3\n2,0,4\n", {.sigma = "s"}), {"line 3", "positive"}));
}

TEST(Encoding, SurvivesJsonAndRefusesDamageToAnyField) {
  const Encoding encoding = learnt(kMixed);
  const nlohmann::json json = encoding_to_json(encoding);
  EXPECT_EQ(encoding_from_json(json), encoding);
  const auto damaged = [&](const std::string& path, const nlohmann::json& value, const char* fault) {
    nlohmann::json copy = json;
    copy[nlohmann::json::json_pointer(path)] = value;
    return refuses([&] { return encoding_from_json(copy); }, {fault});
  };
  const nlohmann::json fields = json.flatten();
  for (const auto& field : fields.items()) {
    EXPECT_TRUE(damaged(field.key(), nlohmann::json::object(), "encoding.")) << field.key();
    if (field.value().is_number()) {
      EXPECT_TRUE(damaged(field.key(), nullptr, "")) << field.key();
      EXPECT_TRUE(damaged(field.key(), 1e300, "")) << field.key();
    }
  }
  EXPECT_TRUE(damaged("/columns/0/kind", "", "encoding.columns.kind"));
  EXPECT_TRUE(damaged("/columns/0/date_order", "ydm", "encoding.columns.date_order"));
  EXPECT_TRUE(damaged("/columns/0/levels", {"a"}, "levels"));
  EXPECT_TRUE(damaged("/columns/0/missing", -1, "missing"));
  EXPECT_TRUE(damaged("/features/0/column", 7, "not an input"));
  EXPECT_TRUE(damaged("/features/0/column", 2, "feature"));
  EXPECT_TRUE(damaged("/features/2/level", 3, "does not fit"));
  EXPECT_TRUE(damaged("/features/0/scale", 0, "scale"));
  EXPECT_TRUE(damaged("/targets/0/name", "dose", "targets"));
  EXPECT_TRUE(damaged("/sigma", "dose", "sigma"));
  EXPECT_TRUE(damaged("/missing_codes", {nullptr}, "codes"));
}

TEST(Encoding, HashesContent) {
  const auto hash = [](const char* text) { return content_hash(parse_table(text)); };
  for (const char* other : {"a,c\nu,1\n", "a,b\nv,1\n", "a,b\nu,2\n", "a,b\nu,\n"}) {
    EXPECT_NE(hash(other), hash("a,b\nu,1\n")) << other;
  }
}

TEST(Encoding, TakesPublicMixedTablesAsTheyAre) {
  const auto penguins = shared_file("data/mixed/penguins.csv");
  const auto cars = shared_file("data/mixed/auto-mpg.csv");
  if (!penguins || !cars) GTEST_SKIP() << "The public tables are absent.";
  const Encoding species = learn_encoding(read_table(*penguins), {.target = {"species"}});
  EXPECT_EQ(species.targets[0].classes, Texts({"Adelie", "Chinstrap", "Gentoo"}));
  EXPECT_EQ(species.columns[6].missing, 11);
  const Encoding mpg = learn_encoding(read_table(*cars), {.target = {"mpg"}});
  EXPECT_EQ(mpg.columns[3].missing, 6);
  EXPECT_EQ(mpg.columns[8].role, ColumnRole::left_out);
}

}  // namespace
}  // namespace evinet::testing
