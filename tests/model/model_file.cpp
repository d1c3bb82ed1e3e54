#include "model/model_file.hpp"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <set>

#include "model/examples.hpp"
#include "support/scratch.hpp"

namespace evinet::testing {
namespace {

ModelData awkward_model() {
  ModelData model = line_model();
  model.committee = {{line(0.1 + 0.2), line(5e-324, 1e-300)}, 7, 1.25, 1.0 / 3};
  model.record.options.seed = UINT64_MAX;
  model.record.leave_one_out = {{0.5}, -0.75};
  model.record.notes = {"a \"note\" [[[ {"};
  model.record.history = {{{{3, 2, 1}, {4, 5, 6}}}, {4, 5}, {{"2 > 1:identity", 3, 0, -1, -2}}, {}};
  return model;
}

TEST(ModelFile, NumbersSurviveExactly) {
  const ModelData model = awkward_model();
  const std::string text = model_text(model);
  const ModelData back = parse_model(text, "m");
  EXPECT_EQ(back.encoding, model.encoding);
  for (const int index : {0, 1}) {
    EXPECT_EQ(back.committee.members.at(index).network, model.committee.members[index].network);
    EXPECT_EQ(back.committee.members[index].posterior, model.committee.members[index].posterior);
    EXPECT_EQ(back.committee.members[index].share, model.committee.members[index].share);
  }
  EXPECT_EQ(back.committee.model_factor, 1.0 / 3);
  EXPECT_EQ(back.record.options.seed, UINT64_MAX);
  EXPECT_EQ(model_text(back), text);
}

TEST(ModelFile, SurvivesAnotherLayoutAndAByteOrderMark) {
  const std::string text = model_text(awkward_model());
  EXPECT_EQ(model_text(parse_model("\xEF\xBB\xBF" + nlohmann::json::parse(text).dump(4) + "\r\n", "m")), text);
}

TEST(ModelFile, AFileNameThatIsNotUtf8DoesNotCostTheModel) {
  ModelData model = line_model();
  model.record.warnings = {"caf\xE9.csv"};
  EXPECT_EQ(parse_model(model_text(model), "m").record.warnings.at(0), "caf\uFFFD.csv");
}

TEST(ModelFile, EveryChangedByteOrCutIsRefusedOrChangesNothing) {
  const std::string text = model_text(line_model());
  std::size_t refused = 0;
  for (std::size_t at = 0; at + 1 < text.size(); ++at) {
    EXPECT_THROW(std::ignore = parse_model(text.substr(0, at), "m"), InputError);
    std::string changed = text;
    changed[at] ^= 1;
    try {
      EXPECT_EQ(model_text(parse_model(changed, "m")), text) << "byte " << at;
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, text.size() * 9 / 10);
}

TEST(ModelFile, SaysWhatIsWrong) {
  const std::string start = R"({"format": "evinet-model", )";
  EXPECT_REFUSED(Model::from_json("a,b\n1,2\n", "data.csv"), "data.csv: not an Evinet model");
  EXPECT_REFUSED(Model::from_json(start + R"("format_version": 3})"), "Install a newer Evinet");
  EXPECT_REFUSED(Model::from_json(start + "\"x\":" + std::string(100000, '[')), "nested");
  EXPECT_REFUSED(Model::from_json(start + std::string(kMaxJsonValues, ',')), "values");
  EXPECT_REFUSED(Model::load("tests/no-such-model.json"), "No such file");
  EXPECT_REFUSED(Model::load("tests"), "directory");
}

TEST(ModelFile, WhatJsonCannotHoldStillMatchesTheChecksum) {
  ModelData model = line_model();
  model.record.warnings = {"caf\xE9.csv"};
  model.encoding.columns[1].reason = "\xFF";
  model.best.members[0].log_evidence = -INFINITY;
  const ModelData back = parse_model(model_text(model), "m");
  EXPECT_EQ(back.record.warnings.at(0), "caf\uFFFD.csv");
  EXPECT_TRUE(std::isnan(back.best.members[0].log_evidence));
}

TEST(ModelFile, AClassifierWithOutputScalesIsRefused) {
  ModelData model = logit_model();
  ASSERT_NO_THROW(std::ignore = parse_model(model_text(model), "m"));
  model.best.members[0].scales = {{}};
  EXPECT_REFUSED(parse_model(model_text(model), "m"), "do not fit the targets");
}

TEST(ModelFile, PartsThatDoNotFitAreRefusedEvenWithARightChecksum) {
  const auto whole = nlohmann::json::parse(model_text(awkward_model()));
  const std::vector<std::pair<const char*, const char*>> edits = {{"/best/members", "[]"},
                                                                  {"/best/members/0/weights", "[1, 2]"},
                                                                  {"/best/members/0/weights/0", "null"},
                                                                  {"/best/members/0/weights/0", "1e300"},
                                                                  {"/best/members/0/groups/0", "1"},
                                                                  {"/best/members/0/groups/0", "65536"},
                                                                  {"/best/members/0/layers", "[]"},
                                                                  {"/best/members/0/layers/0/units", "3"},
                                                                  {"/best/members/0/layers/1/sources", "2"},
                                                                  {"/best/members/0/layers/1/activation", R"("relu")"},
                                                                  {"/best/members/0/posterior", R"("AAAAAAAAAAA=")"},
                                                                  {"/best/members/0/posterior", R"("!")"},
                                                                  {"/best/members/0/scales", "[]"},
                                                                  {"/best/members/0/noise/0/coefficients", "[1]"},
                                                                  {"/best/members/0/noise/0/intercept", "1000"},
                                                                  {"/committee/members/1/share", "0"},
                                                                  {"/committee/degrees_of_freedom", "2"},
                                                                  {"/committee/noise_factor", "-1"},
                                                                  {"/likelihood", R"("softmax")"},
                                                                  {"/relevance", "[1, 0, 0]"},
                                                                  {"/fit/options/method", "[[]]"},
                                                                  {"/fit/notes", "[3]"},
                                                                  {"/fit/history", "7"},
                                                                  {"/encoding", "{}"},
                                                                  {"/format_version", "0"}};
  ASSERT_NO_THROW(std::ignore = parse_model(with_checksum(whole.dump()), "m"));
  for (const auto& [pointer, value] : edits) {
    SCOPED_TRACE(pointer);
    nlohmann::json json = whole;
    json.at(nlohmann::json::json_pointer(pointer)) = nlohmann::json::parse(value);
    EXPECT_REFUSED(parse_model(with_checksum(json.dump()), "m"), "m: the model is damaged");
  }
}

TEST(ModelFile, AFrontThatDoesNotFitIsRefused) {
  ModelData model = awkward_model();
  model.front = front_of(model);
  EXPECT_EQ(unpacked(parse_model(model_text(model), "m").front.at(0).packed)
                .value_or(Committee{})
                .members.at(0)
                .posterior.size(),
            model.best.members.front().posterior.size());
  const auto refuses = [&](const auto& edit, const char* cause) {
    ModelData damaged = model;
    edit(damaged.front);
    EXPECT_REFUSED(parse_model(model_text(damaged), "m"), cause);
  };
  refuses([](auto& front) { front.push_back(front[0]); }, "not in order of size");
  refuses([](auto& front) { front[0].packed.members.clear(); }, "exactly one network");
  refuses([](auto& front) { front[0].packed.members[0].posterior.push_back(1); }, "a posterior does not fit");
  refuses([](auto& front) { front[0].relevance.clear(); }, "the relevance does not fit");
}

TEST(ModelFile, ANewerFieldMayBeAbsentAndIsWrittenOnlyIfItIsNotTheDefault) {
  ModelData model = line_model();
  model.encoding.missing_codes = {-999};
  model.encoding.columns[0].verbatim = true;
  auto json = nlohmann::json::parse(model_text(model));
  EXPECT_EQ(parse_model(json.dump(), "m").encoding, model.encoding);
  ASSERT_EQ(json["encoding"].erase("missing_codes") + json["encoding"]["columns"][0].erase("verbatim"), 2);
  const std::string older = with_checksum(json.dump());
  EXPECT_EQ(parse_model(older, "m").encoding, line_model().encoding);
  EXPECT_EQ(older, model_text(line_model()));
}

TEST(ModelFile, EveryFieldOfStoredModelIsRequired) {
  const auto whole = nlohmann::json::parse(model_text(awkward_model()));
  const nlohmann::json leaves = whole.flatten();
  std::set<std::string> fields;
  for (const auto& leaf : leaves.items()) {
    if (leaf.key().starts_with("/fit/options/") || leaf.key() == "/checksum" || leaf.key() == "/format") continue;
    for (nlohmann::json::json_pointer at(leaf.key()); !at.empty(); at.pop_back()) {
      if (!whole.at(at.parent_pointer()).is_object() || !fields.insert(at.to_string()).second) continue;
      nlohmann::json json = whole;
      json.at(at.parent_pointer()).erase(at.back());
      EXPECT_REFUSED(parse_model(with_checksum(json.dump()), "m"), at.back() + "\" is missing");
    }
  }
  EXPECT_GT(fields.size(), 100);
}

TEST(ModelFile, SavingFollowsALinkAndKeepsPermissions) {
  namespace fs = std::filesystem;
  Scratch scratch;
  fs::permissions(scratch.write("real.json", "older"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("real.json", scratch.path("link.json"));
  model_of(line_model()).save(scratch.path("link.json"));
  EXPECT_TRUE(fs::is_symlink(scratch.path("link.json")));
  EXPECT_EQ(scratch.read("real.json"), model_text(line_model()));
  EXPECT_EQ(fs::status(scratch.path("real.json")).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

std::string fixture(const std::string& name) { return "tests/model/fixtures/" + name; }

/// Against the fixture `name`.csv, on the table of that name's first word.
void expect_stored_predictions(const Model& model, const std::string& name) {
  const Table table = read_table(fixture(name.substr(0, name.find('-')) + "-table.csv"));
  std::string csv;
  write_csv(model.predict(table), table, {}, [&](auto piece) { csv += piece; });
  const Table actual = parse_table(csv);
  const Table expected = read_table(fixture(name + ".csv"));
  // Kernels on exact data are ill conditioned, and each instruction set rounds their sums in its own way.
  const double tolerance = name == "format2rows-curves" ? 1e-6 : 1e-9;
  ASSERT_EQ(actual.rows(), expected.rows());
  for (int column = 0; column < expected.columns(); ++column) {
    ASSERT_EQ(actual.name(column), expected.name(column));
    for (int row = 0; row < expected.rows(); ++row) {
      if (actual.text(row, column) == expected.text(row, column)) continue;
      const double value = expected.numbers(column)[row];
      EXPECT_NEAR(actual.numbers(column)[row], value, tolerance * (1 + std::fabs(value))) << expected.name(column);
    }
  }
}

TEST(StoredFront, ATaughtNetworkStillPredictsAsItDid) {
  expect_stored_predictions(Model::load(fixture("format2draws-front.json")).of_size(8), "format2draws-size8");
}

class StoredModel : public ::testing::TestWithParam<std::string> {};

TEST_P(StoredModel, StillPredictsAsItDid) {
  expect_stored_predictions(Model::load(fixture(GetParam() + ".json")), GetParam());
}

INSTANTIATE_TEST_SUITE_P(Fixtures, StoredModel,
                         ::testing::Values("format1-regression", "format1-classes", "format2-kinds", "format2-groups",
                                           "format2-classes", "format2rows-curves", "format2rows-local",
                                           "format2draws-numbers", "format2draws-front"));

}  // namespace
}  // namespace evinet::testing
