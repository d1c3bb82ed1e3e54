// Processor time to load a model and to predict 100,000 rows, drawn from a table, on one thread.
#include <algorithm>
#include <ctime>
#include <iostream>
#include <vector>

#include "evinet/error.hpp"
#include "evinet/model.hpp"
#include "evinet/table.hpp"

namespace {

constexpr int kRows = 100'000;

template <class Work>
void time_best_of_three(const char* name, const Work& work) {
  std::vector<double> seconds;
  for (int run = 0; run < 3; ++run) {
    const std::clock_t start = std::clock();
    work();
    seconds.push_back(static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  std::cout << name << ": " << *std::min_element(seconds.begin(), seconds.end()) << " s\n";
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: bench_predicting MODEL TABLE\n";
    return 2;
  }
  try {
    const evinet::Model model = evinet::Model::load(argv[1]);
    const evinet::Table source = evinet::read_table(argv[2]);
    std::vector<int> rows(kRows);
    for (int row = 0; row < kRows; ++row) rows[row] = row % source.rows();
    const evinet::Table table = source.select_rows(rows);
    const auto predict = [&](const char* name, evinet::PredictOptions options) {
      options.threads = 1;
      time_best_of_three(name, [&] { return model.predict(table, options); });
    };

    std::cout << model.summary().members << " members, " << model.summary().total_weights << " weights\n";
    time_best_of_three("load", [&] { return evinet::Model::load(argv[1]); });
    predict("mean", {.sd = false, .intervals = false, .log_density = false});
    predict("mean and sd", {.intervals = false, .log_density = false});
    predict("all columns", {});
    predict("all columns, best network", {.members = 1});
  } catch (const evinet::InputError& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
