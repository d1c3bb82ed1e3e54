#include <gtest/gtest.h>

#include <set>

#include "evinet/option_table.hpp"
#include "study/one_run.hpp"
#include "workbench.hpp"

namespace evinet::testing {
namespace {

std::string listing(const Experiment& experiment) {
  std::string text;
  experiment.list({}, [&](std::string_view line) { text += std::string(line.substr(0, line.rfind(','))) + "\n"; });
  return text;
}

TEST(ExperimentFile, EachMistakeGetsItsLineAndARemedy) {
  Workbench bench;
  bench.write("short.csv", "fold\n0\n1\n");
  bench.write("other.csv", "a,y\n1,2\n3,4\n");
  const std::string& data = kLineData;
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"", "line 1: there is no data set"},
      {"seed = [1]\n" + data, "line 1: \"seed\" is not a part of an experiment"},
      {data + "[grids]\n", "Did you mean \"grid\"?"},
      {"data = 'line.csv'\n", "line 1: data must be a heading with settings under it: write [[data]]"},
      {data + "name = yacht\n", "line 4: not valid TOML"},
      {data + "name = 'gr\xf6\xdf'\n", "must be UTF-8"},
      {"seeds = 3\n" + data, "line 1: `seeds` must list"},
      {"seeds = [1, 1]\n" + data, "line 1: `seeds` must list different"},
      {"seeds = [-1]\n" + data, "line 1: `seeds` must list"},
      {data + "seeds = [1]\n", "line 4: seeds belongs to the whole experiment"},
      {"seeds = [1]\n" + data + "[options]\nseed = 2\n", "line 6: `seeds` is given"},
      {"[[data]]\ntarget = 'y'\n", "line 1: this data set has no table"},
      {"[[data]]\ntable = 'line.csv'\n", "line 1: this data set has no target"},
      {"[[data]]\n\ntable = 'lime.csv'\n", "lime.csv: cannot be read"},
      {"[[data]]\ntable = 'line.csv'\ntarget = 'yy'\n", "line 3: "},
      {data + "fold = 3\n", "line 4: there is no setting \"fold\". Did you mean \"folds\"?"},
      {data + "folds = 31\n", "line 4: `folds` is 31"},
      {data + "folds = '3'\n", "line 4: `folds` must be one whole number"},
      {data + "fold_file = 'short.csv'\n", "line 4: "},
      {data + "first = 2\n", "line 4: `first` counts splits"},
      {data + "header = 2\n", "line 4: `header` must be true or false"},
      {data + "folds = 3\ntest_table = 'line.csv'\n", "line 5: `test_table` and splits"},
      {data + "test_table = 'other.csv'\n", "\"b\""},
      {data + data, "line 4: two data sets are called \"line\""},
      {data + "[options]\nepocs = 3\n", "line 5: there is no setting \"epocs\". Did you mean \"epochs\""},
      {data + "[options]\nfolds = 3\n", "line 5: `folds` belongs under [[data]]"},
      {data + "[options]\nmethod = ['grow']\n", "line 5: `method` takes one value"},
      {data + "[options]\ntime_limit = inf\n", "line 5: \"time_limit\" must be"},
      {data + "[options]\ncheckpoint = 'c'\n", "line 5: a batch resumes by itself"},
      {data + "[grid]\nmethod = ['grow', 'evolv']\n", "line 5: `method` is \"evolv\""},
      {data + "[grid]\nelite = 1\npopulation = [4, 1]\n", "line 6: `population` is \"1\""},
      {data + "[grid]\nignore = ['a', 'c']\n", "line 5: "},
      {data + "[grid]\nmethod = ['fixed', 'grow']\nlayers = '2'\n", "line 6: `layers` gives one shape"},
      {data + "[grid]\nmethod = []\n", "line 5: `method` lists no value"},
      {data + "[grid]\nseed = [1, 2]\n", "line 5: list the seeds above"},
      {data + "[grid]\nthreads = [1, 2]\n", "line 5: `threads` is for the whole batch"},
      {data + "[grid]\ndata = 'lime'\n", "line 5: there is no data set \"lime\". Did you mean \"line\"?"},
      {data + data + "name = 'b'\n[grid]\ndata = 'b'\n", "line 1: no grid runs this data set"},
      {data + "[grid]\nalpha = [1, 1.0]\n", "line 4: \"alpha=1\" repeats"},
  };
  for (const auto& [toml, words] : mistakes) {
    SCOPED_TRACE(toml);
    EXPECT_REFUSED(bench.experiment(toml), words);
  }
}

TEST(ExperimentFile, SpellsOptionsButNotTheUsersText) {
  Workbench bench;
  bench.write("my --folds.csv", "a,b,y\n1,2,3\n2,3,5\n");
  const std::string data = "[[data]]\ntable = 'my --folds.csv'\ntarget = 'y'\n";
  EXPECT_REFUSED(bench.experiment(data + "ignore = 'a --max-weights'\n"),
                 "my --folds.csv has no column \"a --max-weights\".");
  EXPECT_REFUSED(bench.experiment(data + "ignore = 'zzz'\n"), "see `header`, `skip` and `delimiter`.");
  // The table's name does not draw the blame to `folds`.
  EXPECT_REFUSED(bench.experiment(data + "folds = 2\nsigma = 'y'\n"), "line 5: ");
  EXPECT_REFUSED(bench.experiment(kLineData + "fold_file = 'my --folds.csv'\n"), "as in `fold_column` a.");
  EXPECT_REFUSED(bench.experiment(kLineData + "[grid]\nelite = [9]\npopulation = 4\n"),
                 "line 5: `elite` must be less than `population`, or no network is ever bred. (For elite=9 "
                 "population=4 on line.)");
  try {
    bench.experiment(kLineData + "max_weights = 0\n");
    FAIL() << "the value was accepted";
  } catch (const InputError& error) {
    EXPECT_EQ(error.fault().option, "max_weights");
    EXPECT_EQ(error.fault().place, bench.path("experiment.toml") + ", line 4");
    EXPECT_TRUE(error.fault().cause.text().starts_with("`max_weights` is \"0\"")) << error.what();
  }
}

TEST(ExperimentFile, IsRefusedPastItsLimits) {
  Workbench bench;
  const auto numbers = [](int count) {
    std::string list = "[";
    for (int number = 1; number <= count; ++number) list += std::to_string(number) + ",";
    return list + "]\n";
  };
  const auto grid = [&](int seeds, int side) {
    return "seeds = " + numbers(seeds) + kLineData + "[grid]\nalpha = " + numbers(side) + "beta = " + numbers(side);
  };
  EXPECT_EQ(bench.experiment(grid(10'000, 10)).size(), kMaxRuns);
  EXPECT_REFUSED(bench.experiment(grid(10'001, 10)), "1000000 runs");
  EXPECT_REFUSED(bench.experiment(grid(1, 20'000)), "10000 combinations");
  EXPECT_REFUSED(bench.experiment(std::string(kMaxExperimentBytes + 1, ' ')), "limit of 1 MiB");
  std::string deep;
  for (int level = 0; level < 400'000; ++level) deep += "a.";
  EXPECT_REFUSED(bench.experiment(deep + "a = 1"), "line 1: a line may hold");
  EXPECT_REFUSED(bench.experiment("seeds = " + std::string(100'000, '[')), "not valid TOML");
}

TEST(ExperimentFile, ListsEveryCombinationSeedAndSplit) {
  Workbench bench;
  bench.write("rows.txt", "0 1 2\n3 4 5\n6 7 8\n");
  const std::string toml = "seeds = [7, 2]\n" + kLineData + kLineData +
                           "name = 'split'\nsplits = 'rows.txt'\nfirst = 2\n"
                           "[[grid]]\ndata = 'line'\nmethod = 'evolve'\nactivations = ['sin', ['tanh', 'cos']]\n"
                           "[[grid]]\ndata = ['split']\n";
  const std::string expected =
      "data,combination,method,activations,seed,split,status\n"
      "line,method=evolve activations=sin,evolve,sin,7,,missing\n"
      "line,method=evolve activations=sin,evolve,sin,2,,missing\n"
      "line,\"method=evolve activations=tanh,cos\",evolve,\"tanh,cos\",7,,missing\n"
      "line,\"method=evolve activations=tanh,cos\",evolve,\"tanh,cos\",2,,missing\n"
      "split,default,auto,,7,0,missing\nsplit,default,auto,,7,1,missing\n"
      "split,default,auto,,2,0,missing\nsplit,default,auto,,2,1,missing\n";
  EXPECT_EQ(listing(bench.experiment(toml)), expected);

  std::string from_notepad = "\uFEFF";
  for (const char letter : toml) from_notepad += letter == '\n' ? std::string("\r\n") : std::string(1, letter);
  EXPECT_EQ(listing(bench.experiment(from_notepad)), expected);
}

TEST(ExperimentFile, TheGridOverridesTheDataSetWhichOverridesTheOptions) {
  Workbench bench;
  const Plan plan = make_plan(
      bench.write("experiment.toml", kLineData + "epochs = 2\nelite = 2\n[options]\nrestarts = 1\nepochs = 1\n"
                                                 "elite = 1\nseed = 9\nthreads = 3\n[grid]\nelite = 3\n"));
  EXPECT_EQ(option_text(plan.spec(0).options, "restarts"), "1");
  EXPECT_EQ(option_text(plan.spec(0).options, "epochs"), "2");
  EXPECT_EQ(option_text(plan.spec(0).options, "elite"), "3");
  EXPECT_EQ(plan.spec(0).options.seed, 9);
  EXPECT_EQ(plan.spec(0).options.threads, std::nullopt);
  EXPECT_EQ(plan.resources.threads, 3);
}

TEST(ExperimentFile, NoScoreSharesAColumnWithAnOptionOrAnotherScore) {
  std::set<std::string> names;
  for (const OptionInfo& option : option_table()) names.insert(option.name);
  for (const std::string& name : run_score_names()) EXPECT_TRUE(names.insert(name).second) << name;
}

}  // namespace
}  // namespace evinet::testing
