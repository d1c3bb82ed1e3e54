#pragma once
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "evinet/fit.hpp"
#include "rules/random.hpp"

namespace evinet::testing {

using Inputs = std::vector<double>;
using Truth = std::function<double(const Inputs&, Random&)>;

/// Columns x0, x1, ... uniform on (0, 1), and last a target y.
inline std::vector<NamedColumn> sample_columns(int rows, int inputs, std::uint64_t seed, const Truth& truth) {
  Random random(seed);
  std::vector<std::vector<double>> values(inputs + 1);
  for (int row = 0; row < rows; ++row) {
    Inputs x(inputs);
    for (int input = 0; input < inputs; ++input) values[input].push_back(x[input] = random.uniform());
    values.back().push_back(truth(x, random));
  }
  std::vector<NamedColumn> columns;
  for (int col = 0; col <= inputs; ++col)
    columns.push_back({col < inputs ? "x" + std::to_string(col) : "y", values[col]});
  return columns;
}

inline Table sample(int rows, int inputs, std::uint64_t seed, const Truth& truth) {
  return Table(sample_columns(rows, inputs, seed, truth));
}

inline std::vector<double>& numbers(NamedColumn& column) { return std::get<std::vector<double>>(column.values); }

inline double plane(const Inputs& x, Random& random) { return 3 * x[0] - x[1] + 0.05 * random.normal(); }

inline FitOptions options_for(Method method, Preset preset = Preset::standard) {
  return {.target = {"y"}, .method = method, .preset = preset, .threads = 1};
}

inline TargetMetrics metrics_on(const Model& model, const Table& table, std::optional<int> members = {}) {
  return model.evaluate(table, {.members = members, .threads = 1}).targets.at(0);
}

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

inline bool mentions(const std::vector<std::string>& sentences, const std::string& words) {
  return std::ranges::any_of(sentences, [&](const std::string& text) { return text.find(words) != std::string::npos; });
}

}  // namespace evinet::testing
