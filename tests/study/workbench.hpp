#pragma once
#include <fmt/core.h>

#include <string>
#include <vector>

#include "evinet/batch.hpp"
#include "rules/random.hpp"
#include "support/scratch.hpp"

namespace evinet::testing {

/// Lines 1 to 3 of an experiment.
inline const std::string kLineData = "[[data]]\ntable = 'line.csv'\ntarget = 'y'\n";
inline const std::string kQuickFit = "[options]\nmethod = 'fixed'\nlayers = 'none'\nrestarts = 1\nbackend = 'cpu'\n";

/// A folder with line.csv, in which y is about 3a - b, and an experiment file.
class Workbench : public Scratch {
 public:
  Workbench() { write("line.csv", line_table(1)); }

  static std::string line_table(std::uint64_t seed) {
    Random random(seed);
    std::string text = "a,b,y\n";
    for (int row = 0; row < 30; ++row) {
      const double a = random.uniform();
      const double b = random.uniform();
      text += fmt::format("{:.4f},{:.4f},{:.4f}\n", a, b, 3 * a - b + 0.1 * random.uniform());
    }
    return text;
  }

  Experiment experiment(const std::string& toml) { return Experiment(write("experiment.toml", toml)); }

  /// Runs and summarises into out/, and returns the number of runs done.
  int run(const std::string& toml, int threads = 1) {
    Batch batch(experiment(toml), path("out"));
    const int done = batch.run({threads});
    summary = batch.summarise(threads);
    return done;
  }

  [[nodiscard]] Table csv(const std::string& name) const { return read_table(path("out/" + name), {.header = true}); }

  [[nodiscard]] std::vector<std::string> column(const std::string& name, const std::string& file = "runs.csv") const {
    const Table table = csv(file);
    std::vector<std::string> cells;
    cells.reserve(table.rows());
    for (int row = 0; row < table.rows(); ++row) cells.push_back(table.text(row, table.column(name)));
    return cells;
  }

  BatchSummary summary;
};

}  // namespace evinet::testing
