#pragma once
#include <algorithm>
#include <fstream>
#include <iostream>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "../support/timing.hpp"
#include "base/matrix.hpp"

// The C++ side of problem.py, which describes both structs.
namespace evinet::bench {

struct Problem {
  std::vector<std::vector<double>> inputs;  ///< Without the row of ones.
  std::vector<double> targets;
  std::vector<std::vector<double>> starts;
  int units = 0;
  int steps = 0;
  int warm_up = 0;
  int update_every = 0;
  double alpha = 0;
  double beta = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Problem, inputs, targets, starts, units, steps, warm_up, update_every, alpha, beta)

struct Outcome {
  double seconds = 0;
  std::vector<double> errors;
  std::vector<double> log_evidences;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, seconds, errors, log_evidences)

inline std::shared_ptr<const Matrix> matrix_of(const std::vector<std::vector<double>>& columns) {
  Matrix matrix(static_cast<int>(columns.front().size()), static_cast<int>(columns.size()));
  for (int col = 0; col < matrix.cols; ++col) std::ranges::copy(columns[col], matrix.column(col).begin());
  return std::make_shared<Matrix>(std::move(matrix));
}

inline Problem read_problem(const std::string& path) { return nlohmann::json::parse(std::ifstream(path)); }

inline void print(const Outcome& outcome) { std::cout << nlohmann::json(outcome) << '\n'; }

}  // namespace evinet::bench
