#include <gtest/gtest.h>

#include "study/workbench.hpp"

namespace evinet::testing {
namespace {

TEST(BatchSheets, GiveTheRunsOfTheirCsvHereAndOnAWorker) {
  Workbench bench;
  for (const std::string name : {"openpyxl-1900.xlsx", "runs.csv", "later.csv"}) {
    bench.write(name, file_bytes("tests/table/fixtures/" + name));
  }
  const std::string data = "[[data]]\ntarget = 'y'\ninputs = ['dose']\n";
  const std::string book = data + "table = 'openpyxl-1900.xlsx'\nsheet = 'Später'\ntest_sheet = 'Runs'\n";
  const std::string toml = book + "test_table = 'openpyxl-1900.xlsx'\n" + data +
                           "table = 'later.csv'\ntest_table = 'runs.csv'\n" + kQuickFit;
  bench.run(toml);
  EXPECT_EQ(bench.column("data"), std::vector<std::string>({"openpyxl-1900 Später", "later"}));
  EXPECT_EQ(bench.column("rmse").at(0), bench.column("rmse").at(1));

  const Experiment experiment = bench.experiment(toml);
  Batch remote(experiment, bench.path("out/remote"));
  remote.save(0, run_task(experiment.parcel(0), experiment.task(0), {1}));
  std::ignore = remote.summarise();
  EXPECT_EQ(bench.column("rmse", "remote/runs.csv").at(0), bench.column("rmse").at(0));
  EXPECT_REFUSED(bench.experiment(book + kQuickFit), "line 6: `test_sheet` is a sheet of `test_table`");
}

TEST(BatchSheets, RunsOnSplitsTellWhichSheetWasRead) {
  Workbench bench;
  bench.write("book.xlsx", file_bytes("tests/table/fixtures/openpyxl-1900.xlsx"));
  bench.run("[[data]]\ntable = 'book.xlsx'\ntarget = 'y'\ninputs = ['dose']\nfolds = 2\n" + kQuickFit);
  EXPECT_NE(bench.column("warnings").at(1).find(R"(sheet "Runs" was read)"), std::string::npos);
}

}  // namespace
}  // namespace evinet::testing
