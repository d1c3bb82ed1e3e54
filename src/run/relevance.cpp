#include "run/relevance.hpp"

#include <algorithm>
#include <numeric>

#include "rules/random.hpp"

namespace evinet {

std::vector<double> input_relevance(Run& run, const DataView& data, const Network& network) {
  // Not tuned: a bound on time or memory.
  constexpr int kMostRows = 1000;
  std::vector<int> rows(std::min(data.rows, kMostRows));
  std::iota(rows.begin(), rows.end(), 0);
  const Matrix inputs = select_rows(*data.inputs, rows);
  const auto outputs_on = [&](Matrix values) {
    const DataView view{std::make_shared<Matrix>(std::move(values)), nullptr, nullptr, inputs.rows, data.likelihood};
    return run.evaluate_one({view, &network, {.outputs = true}}).outputs.values;
  };
  const std::vector<double> plain = outputs_on(inputs);
  Random(0).shuffle(rows);

  const std::vector<bool> used = used_inputs(network);
  std::vector<double> relevance(inputs.cols, 0.0);
  for (int input = 0; input < inputs.cols; ++input) {
    if (!used[input]) continue;
    Matrix swapped = inputs;
    for (int row = 0; row < inputs.rows; ++row)
      swapped(rows[row], input) = inputs(rows[(row + 1) % inputs.rows], input);
    const std::vector<double> moved = outputs_on(std::move(swapped));
    for (int i = 0; i < moved.size(); ++i) relevance[input] += square(moved[i] - plain[i]);
  }
  const double sum = std::accumulate(relevance.begin(), relevance.end(), 0.0);
  for (double& share : relevance) share = sum > 0 ? share / sum : 0.0;
  return relevance;
}

}  // namespace evinet
