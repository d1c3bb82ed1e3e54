#include <gtest/gtest.h>

#include <atomic>
#include <filesystem>

#include "evinet/cross_validation.hpp"
#include "model/model_file.hpp"
#include "study/comparison.hpp"
#include "workbench.hpp"

namespace evinet::testing {
namespace {

namespace fs = std::filesystem;
using Texts = std::vector<std::string>;

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

TEST(Batch, GivesTheFiguresOfCrossValidationAtAnyThreadCount) {
  const std::string toml = "seeds = [5]\n" + kLineData + "folds = 3\n" + kQuickFit + "[grid]\nlayers = ['none', '2']\n";
  Workbench bench;
  ASSERT_EQ(bench.run(toml, 2), 6);
  const CrossValidation cv =
      cross_validate(read_table(bench.path("line.csv")),
                     {.target = {"y"}, .method = Method::fixed, .layers = "2", .restarts = 1, .seed = 5}, {.folds = 3});
  for (const Estimate& estimate : cv.estimates) {
    if (estimate.name == "seconds" || estimate.name == "members") continue;
    EXPECT_EQ(std::stod(bench.column(estimate.name + "_mean", "summary.csv")[1]), estimate.mean) << estimate.name;
    EXPECT_EQ(std::stod(bench.column(estimate.name + "_se", "summary.csv")[1]), estimate.standard_error);
  }
  for (const int threads : {1, 13}) {
    Workbench other;
    other.run(toml, threads);
    EXPECT_EQ(other.column("log_evidence"), bench.column("log_evidence"));
    EXPECT_EQ(other.column("file"), bench.column("file"));
  }
}

TEST(Batch, SummarisesMoreRunsThanItReadsAtOnce) {
  Workbench bench;
  bench.run("seeds = [0, 1, 2, 3, 4]\n" + kLineData + "folds = 30\n" + kQuickFit + "[grid]\ninputs = ['a', 'a,b']\n",
            2);
  const Table runs = bench.csv("runs.csv");
  ASSERT_EQ(runs.rows(), 300);
  for (int row = 0; row < 300; ++row) {
    EXPECT_EQ(runs.text(row, runs.column("split")), std::to_string(row % 30));
    EXPECT_EQ(runs.text(row, runs.column("weights")), row < 150 ? "2" : "3");
  }
  EXPECT_EQ(bench.column("weights_mean", "summary.csv"), (Texts{"2", "3"}));
}

TEST(Batch, AResultIsAModelFileAndIsScoredOnTheTestTable) {
  Workbench bench;
  bench.write("test.csv", Workbench::line_table(2));
  bench.run(kLineData + kLineData + "name = 'held'\ntest_table = 'test.csv'\n" + kQuickFit);
  EXPECT_EQ(bench.column("scored_on"), (Texts{"training", "test"}));
  const Model model = Model::load(bench.path("out/" + bench.column("file")[1]));
  EXPECT_EQ(std::stod(bench.column("rmse")[0]), model.evaluate(read_table(bench.path("line.csv"))).targets[0].rmse);
  EXPECT_EQ(std::stod(bench.column("rmse")[1]), model.evaluate(read_table(bench.path("test.csv"))).targets[0].rmse);
}

TEST(Batch, RepeatsOnlyWhatChanged) {
  Workbench bench;
  const std::string toml = "seeds = [0, 1]\n" + kLineData + "splits = 'rows.txt'\n" + kQuickFit;
  bench.write("rows.txt", "0 1 2\n3 4 5\n");
  EXPECT_EQ(bench.run(toml), 4);
  EXPECT_EQ(bench.run(toml + "threads = 2\npreset = 'default'\n"), 0);
  fs::copy(bench.path("line.csv"), bench.path("moved.csv"));
  EXPECT_EQ(bench.run(replaced(toml, "line.csv", "moved.csv")), 0);
  EXPECT_EQ(bench.run(replaced(toml, "[0, 1]", "[2, 1, 0]")), 2);
  EXPECT_EQ(bench.run(toml + "[grid]\nrestarts = [1, 2]\n"), 4);
  bench.write("rows.txt", "0 1 2\n3 4 6\n");
  EXPECT_EQ(bench.run(toml), 2);
  bench.write("line.csv", Workbench::line_table(1) + "0.5,0.5,1\n");
  EXPECT_EQ(bench.run(toml), 4);
  EXPECT_EQ(bench.csv("runs.csv").rows(), 4);
}

TEST(Batch, ADamagedResultCountsAsMissing) {
  Workbench bench;
  const std::string toml = "seeds = [0, 1]\n" + kLineData + kQuickFit;
  bench.run(toml);
  const std::string file = "out/" + bench.column("file")[0];
  const std::string whole = bench.read(file);
  const Texts expected = bench.column("rmse");
  for (const std::string& damaged :
       {std::string(), whole.substr(0, whole.size() / 2), std::string(whole.size(), '\0'), std::string(100'000, '['),
        replaced(whole, "\"mae\":0.", "\"mae\":1."), replaced(whole, "\"format_version\":1", "\"format_version\":7"),
        with_checksum(replaced(whole, "\"scores\"", "\"sores\"")), with_checksum("{}"),
        bench.read("out/" + bench.column("file")[1])}) {
    bench.write(file, damaged);
    EXPECT_EQ(Batch(bench.experiment(toml), bench.path("out")).summarise().missing, 1);
    EXPECT_EQ(bench.run(toml), 1);
    EXPECT_EQ(bench.column("rmse"), expected);
  }
  // That of the run, and that of its model.
  for (const std::string version : {"\"format_version\":1", "\"format_version\": 2"}) {
    const std::string newer = with_checksum(replaced(whole, version, version + "0"));
    bench.write(file, newer);
    EXPECT_REFUSED(bench.run(toml), "newer Evinet");
    EXPECT_EQ(bench.read(file), newer);
  }
}

TEST(Batch, ResultsOfFormat1StayUsable) {
  Workbench bench;
  fs::copy("tests/study/fixtures/format-1", bench.path("out"), fs::copy_options::recursive);
  const BatchSummary summary = Batch(Experiment(bench.path("out/experiment.toml")), bench.path("out")).summarise();
  EXPECT_EQ(summary.missing, 0);
  const Table expected = bench.csv("expected-runs.csv");
  for (int column = 0; column < expected.columns(); ++column) {
    EXPECT_EQ(bench.column(expected.name(column)), bench.column(expected.name(column), "expected-runs.csv"));
  }
}

TEST(Batch, AFailedRunIsRecordedAndTriedAgainWhileTheRestGoOn) {
  Workbench bench;
  const std::string toml = kLineData + kQuickFit + "max_weights = 6\n[grid]\nlayers = ['9', '1']\n";
  EXPECT_EQ(bench.run(toml), 2);
  EXPECT_EQ(bench.column("status"), (Texts{"failed", "ok"}));
  EXPECT_EQ(bench.column("failed", "summary.csv"), (Texts{"1", "0"}));
  EXPECT_NE(bench.column("error")[0].find("limit of 6 weights"), std::string::npos);
  EXPECT_NE(bench.read("out/report.html").find("1 run of line with layers=9 failed"), std::string::npos);
  EXPECT_EQ(bench.run(toml), 1);
}

TEST(Batch, AStoppedRunLeavesNoResultAndCombinationsTakeTurns) {
  Workbench bench;
  const std::string toml = "seeds = [0, 1, 2]\n" + kLineData + kQuickFit + "[grid]\nlayers = ['none', '2']\n";
  {
    Batch batch(bench.experiment(toml), bench.path("out"));
    std::atomic<double> fraction = 0;
    // Within the third of the six runs.
    const Monitor monitor{[&] { return fraction > 2.01 / 6; }, [&](const Progress& now) { fraction = now.fraction; }};
    EXPECT_EQ(batch.run({1}, monitor), 2);
    batch.summarise();
  }
  EXPECT_EQ(bench.column("status"), (Texts{"ok", "missing", "missing", "ok", "missing", "missing"}));
  const std::string left_by_a_kill = bench.write("out/runs/.evinet-0123abcd.tmp", "{");
  EXPECT_EQ(bench.run(toml), 4);
  EXPECT_FALSE(fs::exists(left_by_a_kill));
}

TEST(Batch, RefusesAFolderThatItCannotHaveOrWouldSpoil) {
  Workbench bench;
  const Experiment experiment = bench.experiment(kLineData);
  const Batch first(experiment, bench.path("out"));
  EXPECT_REFUSED(Batch(experiment, bench.path("out")), "Another batch is using");
  EXPECT_REFUSED(Batch(experiment, bench.path("line.csv")), "cannot hold the results");
  bench.write("runs.csv", Workbench::line_table(1));
  EXPECT_REFUSED(Batch(bench.experiment(replaced(kLineData, "line", "runs")), bench.path()), "would replace");
}

TEST(Batch, ATaskNeedsNoFileAndGivesTheLocalResult) {
  Workbench bench;
  std::string german = "Messung\n\n" + replaced(Workbench::line_table(3), "a,b,y", "a,b,\xe4");
  std::ranges::replace(german, ',', ';');
  std::ranges::replace(german, '.', ',');
  bench.write("de.csv", german + "-999;0,5;1,0\n");
  bench.write("rows.txt", "0 1 2\n3 4 5\n");
  const std::string toml = kLineData + "folds = 2\n" + kLineData + "name = 'held'\ntest_table = 'line.csv'\n" +
                           "[[data]]\ntable = 'de.csv'\ntarget = 'ä'\nencoding = 'latin1'\nskip = 2\n" +
                           "missing = [-999]\nsplits = 'rows.txt'\n" + kQuickFit;
  bench.run(toml);
  const Experiment experiment = bench.experiment(toml);
  const Texts parcels = {experiment.parcel(0), experiment.parcel(1), experiment.parcel(2)};
  bench.write("line.csv", Workbench::line_table(2));
  EXPECT_REFUSED(run_task(experiment.parcel(0), experiment.task(0)), "changed while");
  for (const char* name : {"line.csv", "de.csv", "rows.txt"}) fs::remove(bench.path(name));

  Batch remote(experiment, bench.path("out/remote"));
  for (const int run : remote.pending()) {
    remote.save(run, run_task(parcels[experiment.data_set(run)], experiment.task(run), {1}));
  }
  EXPECT_THROW(remote.save(1, run_task(parcels[0], experiment.task(0), {1})), std::runtime_error);
  EXPECT_EQ(remote.summarise().ok, 5);
  EXPECT_EQ(bench.column("rmse", "remote/runs.csv"), bench.column("rmse"));
}

TEST(Batch, UsersTextStaysText) {
  Workbench bench;
  bench.write("odd.csv", replaced(Workbench::line_table(1), "a,b,y", "\"<i>, a\",b,y"));
  bench.run("[[data]]\nname = '=<script>'\ntable = 'odd.csv'\ntarget = 'y'\n" + kQuickFit +
            "[grid]\ninputs = ['<i>, a', 'b']\n");
  EXPECT_EQ(bench.summary.ok, 2);
  const std::string page = bench.read("out/report.html");
  EXPECT_NE(page.find("&lt;script&gt;"), std::string::npos);
  EXPECT_EQ(page.find("<script>"), std::string::npos);
  EXPECT_EQ(page.find("<i>"), std::string::npos);
  for (const char* file : {"runs.csv", "summary.csv"}) EXPECT_EQ(bench.column("data", file)[0], "'=<script>");
}

TEST(Comparison, PairsDifferencesBySplit) {
  Workbench bench;
  bench.run(kLineData + "folds = 3\n" + kQuickFit + "[grid]\ninputs = ['a', 'a,b']\n");
  const Texts rmse = bench.column("rmse");
  std::vector<double> gaps(3);
  for (int fold = 0; fold < 3; ++fold) gaps[fold] = std::stod(rmse[fold]) - std::stod(rmse[3 + fold]);
  const std::string cell = "<td>" + estimate_text(estimate_of("", gaps), "\u00A0±\u00A0") + "</td><td>";
  EXPECT_NE(bench.read("out/report.html").find("</td>" + cell), std::string::npos) << cell;
  EXPECT_EQ(estimate_text({"", -0.21449, 0.0134}), "−0.214 ± 0.013");
  EXPECT_EQ(estimate_text({"", 433.62, 25.1}), "434 ± 25");
  EXPECT_EQ(estimate_text({"", 0.082641, 6e-6}), "0.08264 ± 0.00001");
  EXPECT_EQ(estimate_text({"", 2, 0}), "2");
}

}  // namespace
}  // namespace evinet::testing
