// The program as a user runs it, in a folder of its own.
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <csignal>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "evinet/option_table.hpp"
#include "rules/random.hpp"
#include "support/scratch.hpp"

#define EXPECT_HAS(text, words) EXPECT_PRED_FORMAT2(::testing::IsSubstring, std::string(words), std::string(text))

namespace evinet::testing {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

const std::string kLinear = " --target y --method fixed --layers none --threads 1";

struct Outcome {
  int status = 0;  ///< As a shell gives it: 128 plus the number of a fatal signal.
  std::string out;
  std::string err;
};

class Cli : public ::testing::Test {
 protected:
  void SetUp() override {
    Random random(1);
    std::string csv = "a,b,y\n";
    for (int row = 0; row < 60; ++row) {
      const double a = random.uniform();
      const double b = random.uniform();
      csv += fmt::format("{:.4f},{:.4f},{:.4f}\n", a, b, std::sin(4 * a) - b + 0.05 * random.normal());
    }
    work.write("t.csv", csv);
  }

  /// Starts the program through a shell that first runs `before`, so `arguments` may hold redirections.
  pid_t start(const std::string& arguments, const std::string& before = "") {
    const std::string script = fmt::format("cd '{}'; exec >'{}' 2>'{}' </dev/null; {} exec '{}' {}", work.path(),
                                           logs.path("out"), logs.path("err"), before, EVINET_PROGRAM, arguments);
    const pid_t child = ::fork();
    if (child < 0) throw std::runtime_error("fork failed");
    if (child == 0) ::_exit(::execl("/bin/sh", "sh", "-c", script.c_str(), nullptr));
    return child;
  }

  Outcome finish(pid_t child) {
    int status = 0;
    ::waitpid(child, &status, 0);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), logs.read("out"), logs.read("err")};
  }

  Outcome run(const std::string& arguments, const std::string& before = "") { return finish(start(arguments, before)); }

  /// Standard output of a run that must succeed.
  std::string output(const std::string& arguments) {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, 0) << arguments << "\n" << outcome.err;
    return outcome.out;
  }

  /// Sends `signal` once the checkpoint "run" has `bytes`.
  Outcome signalled(const std::string& arguments, int signal, std::uintmax_t bytes) {
    const pid_t child = start(arguments);
    for (int waits = 0; waits < 100000 && !(fs::exists(work.path("run")) && fs::file_size(work.path("run")) >= bytes);
         ++waits) {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    ::kill(child, signal);
    return finish(child);
  }

  [[nodiscard]] std::set<std::string> files() const {
    std::set<std::string> names;
    for (const auto& entry : fs::directory_iterator(work.path())) names.insert(entry.path().filename());
    return names;
  }

  Scratch work;
  Scratch logs;
};

TEST_F(Cli, SizeChoosesANetworkOfTheFront) {
  const Json front = Json::parse(output("fit t.csv --target y --preset fast --json --out m.json"))["front"];
  ASSERT_GE(front.size(), 3);
  EXPECT_EQ(front[1]["weights"], 2);
  EXPECT_HAS(output("show m.json"), "The best network at each size");
  const Json shown = Json::parse(output("show m.json --size 2 --json"));
  for (const char* field : {"weights", "shape", "log_evidence", "leave_one_out"})
    EXPECT_EQ(shown[field], front[1].at(field)) << field;
  EXPECT_LT(Json::parse(output("evaluate m.json t.csv --size 1 --json"))["r2"], 0.01);
  EXPECT_EQ(output("predict m.json t.csv --size 2"), output("predict m.json t.csv --size 2 --members 1"));
  EXPECT_LT(output("export m.json --to formula --size 2").size(), output("export m.json --to formula").size());
  EXPECT_HAS(run("predict m.json t.csv --size 0").err,
             "--size is 0, but the smallest network in this model has 1 weight.");
  EXPECT_HAS(run("predict m.json t.csv --size 5 --members 3").err, "Drop --size or --members");
}

TEST_F(Cli, FitsShowsPredictsAndEvaluates) {
  const Json fitted = Json::parse(output("fit t.csv --target y --method fixed --layers 3:tanh --json --out m.json"));
  for (const char* field : {"task", "method", "backend", "rows", "rows_dropped", "weights", "hidden_units",
                            "effective_weights", "log_evidence", "noise_sd", "layers", "connections", "members",
                            "total_weights", "relevance", "networks_trained", "seconds"}) {
    EXPECT_TRUE(fitted.contains(field)) << field;
  }
  EXPECT_EQ(fitted["rows"], 60);
  EXPECT_EQ(fitted["hidden_units"], 3);
  EXPECT_EQ(Json::parse(output("show m.json --json")), fitted);
  EXPECT_HAS(output("show - <m.json"), "2 > 3:tanh > 1:identity");

  const std::string csv = output("predict m.json t.csv --keep b --keep a");
  EXPECT_TRUE(csv.starts_with("b,a,y_mean,y_sd,")) << csv;
  EXPECT_EQ(std::count(csv.begin(), csv.end(), '\n'), 61);
  EXPECT_EQ(output("predict m.json - --keep b,a --out p.csv <t.csv"), "");
  EXPECT_EQ(work.read("p.csv"), csv);

  const Json scored = Json::parse(output("evaluate m.json t.csv --level 0.5 --json"));
  EXPECT_NEAR(scored["rmse"].get<double>(), 0.05, 0.02);
  EXPECT_NEAR(scored["coverage"].get<double>(), 0.5, 0.2);
  EXPECT_HAS(output("evaluate m.json t.csv"), "Coverage of 95%");
  EXPECT_EQ(files(), (std::set<std::string>{"m.json", "p.csv", "t.csv"}));
}

TEST_F(Cli, AColumnsNameMayHoldACommaAndAModelMayGoThroughAPipe) {
  const std::string table = work.read("t.csv");
  work.write("units.csv", R"("a, m",b,"y, kg")" + table.substr(table.find('\n')));
  work.write("m.json", output("fit units.csv --target 'y, kg' --inputs 'a, m,b' --method fixed --layers none --out -"));
  EXPECT_HAS(output("predict m.json units.csv --keep 'a, m'"), R"("a, m","y, kg_mean")");
}

TEST_F(Cli, ARepeatedListKeepsANameThatEndsInABackslash) {
  const std::string table = work.read("t.csv");
  work.write("dirs.csv", R"(dir\,b,y)" + table.substr(table.find('\n')));
  output(R"(fit dirs.csv --inputs 'dir\' --inputs b --out m.json)" + kLinear);
  EXPECT_HAS(output(R"(predict m.json dirs.csv --keep 'dir\' --keep y)"), R"(dir\,y,y_mean,)");
}

TEST_F(Cli, OutputToAnOpenFileIsAppendedAsTheShellAsked) {
  output("fit t.csv --out m.json" + kLinear);
  const std::string csv = output("predict m.json t.csv");
  fs::create_symlink("/dev/stdout", work.path("link"));
  for (const std::string out : {"link >>log", "/dev/fd/1 >>log", "/dev/stderr 2>>log", "/proc/self/fd/5 5>>log"}) {
    work.write("log", "older\n");
    output("predict m.json t.csv --out " + out);
    EXPECT_EQ(work.read("log"), "older\n" + csv) << out;
  }
  EXPECT_EQ(Json::parse(output("fit t.csv --out link" + kLinear))["format"], "evinet-model");
}

TEST_F(Cli, EveryCommandReadsAWorkbooksSheetAndGzip) {
  fs::copy("tests/table/fixtures/libreoffice-1904.xlsx", work.path("b.xlsx"));
  fs::copy("tests/table/fixtures/later.csv", work.path("later.csv"));
  const std::string sheet = " b.xlsx --sheet Später";
  output("fit" + sheet + " --out m.json" + kLinear);
  output("fit later.csv --out plain.json" + kLinear);
  const std::string csv = output("predict plain.json later.csv");
  EXPECT_EQ(output("predict m.json" + sheet), csv);
  EXPECT_EQ(output("predict m.json - --sheet Später <b.xlsx"), csv);
  EXPECT_EQ(run("predict m.json later.csv.gz", "gzip -k later.csv;").out, csv);
  EXPECT_EQ(output("evaluate m.json" + sheet), output("evaluate m.json later.csv"));
  EXPECT_EQ(Json::parse(output("cv --folds 4 --json" + sheet + kLinear))["splits"][0]["train_rows"], 3);
  EXPECT_EQ(Json::parse(output("cv --fold-file b.xlsx --fold-column y --json" + sheet + kLinear))["splits"].size(), 4);
  EXPECT_HAS(output("report m.json --out -" + sheet), "4 rows");
}

TEST_F(Cli, CrossValidates) {
  const Json result = Json::parse(output("cv t.csv --folds 3 --json" + kLinear));
  ASSERT_EQ(result["splits"].size(), 3);
  EXPECT_EQ(result["splits"][0]["train_rows"], 40);
  EXPECT_GT(result["standard_error"]["best_rmse"].get<double>(), 0);
  EXPECT_HAS(output("cv t.csv --first 2" + kLinear), "2 splits");
}

TEST_F(Cli, HelpVersionAndDevices) {
  for (const std::string command : {"", "fit", "cv", "predict", "evaluate", "show", "report", "export", "devices"}) {
    EXPECT_HAS(output(command + " --quiet --help"), "Example:\n  evinet " + command);
    EXPECT_TRUE(output(command + " --version").starts_with("evinet ")) << command;
  }
  const std::string help = output("fit --help");
  const std::string manual = file_bytes("docs/reference.md");
  for (const OptionInfo& option : option_table()) {
    EXPECT_HAS(help, option.flag + " ");
    EXPECT_NE(manual.find("`" + option.flag), std::string::npos) << option.flag << " is not in docs/reference.md";
  }
  const Json devices = Json::parse(output("devices --json"));
  EXPECT_EQ(devices["backends"].size(), 3);
  EXPECT_HAS(output("devices"), devices["simd_target"].get<std::string>());
}

TEST_F(Cli, BadInputGivesStatusTwoAndChangesNoFile) {
  output("fit t.csv --out m.json" + kLinear);
  work.write("bad.csv", work.read("t.csv") + "0.5,16 kg,1\n");
  work.write("cut.json", work.read("m.json").substr(0, 300));
  work.write("deep.json", std::string(17, '[') + std::string(17, ']'));
  work.write("old", "older");
  fs::create_symlink("t.csv", work.path("link.csv"));
  const std::string table = work.read("t.csv");
  const std::string model = work.read("m.json");
  const auto before = files();
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"fit bad.csv --out old" + kLinear, "bad.csv, line 62, column \"b\""},
      {"fit t.csv --out old --target yy", "\"yy\""},
      {"fit none.csv --out old --target y", "none.csv"},
      {"fit t.csv --out old --traget y", "Did you mean \"--target\""},
      {"fit t.csv --out old", "--target is required"},
      {"fit t.csv --out old --target y --population 1", "--population"},
      {"fit t.csv --out old --target y --seed 1 --seed 2", "--seed may be given only once"},
      {"fit t.csv --out old --target", "--target needs a value"},
      {"fit t.csv --out old --target y --header maybe", "--header"},
      {"fit t.csv --out old --checkpoint m.json" + kLinear, "not an Evinet checkpoint"},
      {"fit t.csv --out nowhere/m.json --checkpoint run --target y", "cannot be written"},
      {"fit t.csv --out . --checkpoint run --target y", "cannot be written"},
      {"fit t.csv --out link.csv" + kLinear, "would replace t.csv"},
      {"fit - --out t.csv <t.csv" + kLinear, "would replace standard input"},
      {"fit t.csv --out run --checkpoint ./run" + kLinear, "would replace"},
      {"predict m.json t.csv --out m.json", "would replace"},
      {"predict m.json t.csv --out old --keep nothing", "\"nothing\""},
      {"predict m.json t.csv --out old --level 95", "--level"},
      {"predict cut.json t.csv --out old", "damaged"},
      {"predict t.csv m.json --out old", "not an Evinet model"},
      {"show deep.json", "more than the limit of 16 levels"},
      {"predict - -", "only once"},
      {"export m.json --to fortran --out old", "fortran"},
      {"cv t.csv --folds 1" + kLinear, "--folds"},
      {"perdict", "Did you mean \"predict\""},
      {"", "A command is needed"}};
  for (const auto& [arguments, words] : cases) {
    SCOPED_TRACE(arguments);
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_HAS(outcome.err, words);
    EXPECT_EQ(outcome.out, "");
  }
  EXPECT_EQ(files(), before);
  EXPECT_EQ(work.read("old"), "older");
  EXPECT_EQ(work.read("t.csv"), table);
  EXPECT_EQ(work.read("m.json"), model);
}

TEST_F(Cli, AFullDiskOrAClosedPipeIsAnErrorThatLeavesOlderFilesWhole) {
  output("fit t.csv --out m.json" + kLinear);
  work.write("old", "older");
  const auto before = files();
  for (const std::string& arguments :
       {"fit t.csv --out old" + kLinear, std::string("predict m.json t.csv --out old")}) {
    const Outcome outcome = run(arguments, "ulimit -f 1;");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_HAS(outcome.err, "old: writing failed");
  }
  EXPECT_EQ(work.read("old"), "older");
  EXPECT_EQ(files(), before);

  const Outcome full = run("show m.json >/dev/full");
  EXPECT_EQ(full.status, 1);
  EXPECT_HAS(full.err, "No space left");

  // A pipe whose only reader has gone.
  const Outcome closed = run("predict m.json t.csv >&4", "mkfifo pipe; exec 3<>pipe 4>pipe 3<&-;");
  EXPECT_EQ(closed.status, 1);
  EXPECT_HAS(closed.err, "Broken pipe");
}

TEST_F(Cli, ATablesControlCharactersDoNotReachTheReader) {
  const std::string table = work.read("t.csv");
  const std::string reversal = {'\xe2', '\x80', '\xae'};  // U+202E
  work.write("odd.csv", "\"a\x1b[2J\xc2\x9b" + reversal + "\",b,y" + table.substr(table.find('\n')));
  for (const std::string& arguments :
       std::vector<std::string>{"fit odd.csv --out m.json" + kLinear, "show m.json", "show m.json --json",
                                "predict m.json t.csv", "report m.json odd.csv --out -", "export m.json --to latex",
                                "export m.json --to formula", "export m.json --to c", "export m.json --to python"}) {
    const Outcome outcome = run(arguments);
    const std::string shown = outcome.out + outcome.err;
    EXPECT_HAS(shown, "[2J");
    for (const std::string& control : {std::string("\x1b"), std::string("\xc2\x9b"), reversal}) {
      EXPECT_EQ(shown.find(control), std::string::npos) << arguments;
    }
  }
  EXPECT_HAS(Json::parse(output("show m.json --json"))["columns"][0]["name"].get<std::string>(), reversal);
}

class EachMethod : public Cli, public ::testing::WithParamInterface<const char*> {
 protected:
  [[nodiscard]] static std::string fit(const std::string& more) {
    return fmt::format("fit t.csv --target y --backend cpu --members 4 --method {} {}", GetParam(), more);
  }
};

TEST_P(EachMethod, ThreadsKillsAndInterruptsDoNotChangeTheModel) {
  output(fit("--threads 1 --out whole.json"));
  const std::string expected = output("predict whole.json t.csv");
  output(fit("--threads 4 --out four.json --checkpoint full"));
  EXPECT_EQ(output("predict four.json t.csv --threads 4"), expected);
  const std::uintmax_t size = fs::file_size(work.path("full"));

  const std::string resumable = fit("--threads 1 --out m.json --checkpoint run");
  const Outcome killed = signalled(resumable, SIGKILL, size / 4);
  // On a busy machine the run may end before the signal is sent; the next test makes sure of an interrupt.
  EXPECT_TRUE(killed.status == 128 + SIGKILL || killed.status == 0) << killed.err;
  const Outcome stopped = signalled(resumable, SIGINT, size / 2);
  EXPECT_TRUE(stopped.status == 130 || stopped.status == 0) << stopped.err;
  output(resumable);
  EXPECT_EQ(output("predict m.json t.csv"), expected);
  EXPECT_LT(fs::file_size(work.path("run")), size + size / 4) << "stored jobs were done again";
}

INSTANTIATE_TEST_SUITE_P(Methods, EachMethod,
                         ::testing::Values("auto --preset fast", "evolve --population 8 --generations 4",
                                           "grow --preset fast", "fixed --layers 5:tanh"));

TEST_F(Cli, AnInterruptSavesTheBestModelSoFar) {
  for (const int signal : {SIGINT, SIGTERM}) {
    fs::remove(work.path("run"));
    fs::remove(work.path("m.json"));
    const Outcome outcome = signalled(
        "fit t.csv --target y --method evolve --preset paper --generations 100000 --threads 1 --checkpoint run --out "
        "m.json",
        signal, 5000);
    EXPECT_EQ(outcome.status, 130);
    EXPECT_HAS(outcome.err, "The best model so far was saved");
    EXPECT_EQ(Json::parse(output("show m.json --json"))["stop_reason"], "interrupted");
    EXPECT_GT(Json::parse(output("evaluate m.json t.csv --json"))["r2"].get<double>(), 0.3);
  }
}

TEST_F(Cli, AnEarlyInterruptNeverPutsAConstantInPlaceOfTheOlderModel) {
  work.write("m.json", "older");
  const Outcome outcome = signalled(
      "fit t.csv --target y --method fixed --layers 30,30,30 --threads 1 --checkpoint run --out m.json", SIGINT, 1);
  EXPECT_EQ(outcome.status, 130);
  if (work.read("m.json") == "older") {
    EXPECT_HAS(outcome.err, "m.json stays as it was");
  } else {
    EXPECT_GT(Json::parse(output("show m.json --json"))["hidden_units"], 0);
  }
}

}  // namespace
}  // namespace evinet::testing
