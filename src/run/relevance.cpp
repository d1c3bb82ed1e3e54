#include "run/relevance.hpp"

#include <algorithm>
#include <numeric>

#include "rules/random.hpp"

namespace evinet {
namespace {

// Not tuned: a bound on time or memory.
constexpr int kMostRows = 1000;
constexpr std::size_t kMostMembers = 24;

/// `predict(view)` returns the numbers whose moves count.
template <class Predict>
std::vector<double> relevance_to(const DataView& data, const std::vector<bool>& used, const Predict& predict) {
  std::vector<int> rows(std::min(data.rows, kMostRows));
  std::iota(rows.begin(), rows.end(), 0);
  const Matrix inputs = select_rows(*data.inputs, rows);
  const auto outputs_on = [&](Matrix values) {
    const DataView view{std::make_shared<Matrix>(std::move(values)), nullptr, nullptr, inputs.rows, data.likelihood};
    return predict(view);
  };
  const std::vector<double> plain = outputs_on(inputs);
  Random(0).shuffle(rows);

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

}  // namespace

std::vector<double> input_relevance(Run& run, const DataView& data, const Network& network) {
  return relevance_to(data, used_inputs(network), [&](const DataView& view) {
    return run.evaluate_one({view, &network, {.outputs = true}}).outputs.values;
  });
}

std::vector<double> input_relevance(Run& run, const DataView& data, const Encoding& encoding,
                                    const Committee& committee) {
  const auto members = std::span(committee.members).first(std::min(committee.members.size(), kMostMembers));
  std::vector<bool> used(data.inputs->cols, false);
  for (const Member& member : members) {
    const std::vector<bool> own = used_inputs(member.network);
    std::transform(own.begin(), own.end(), used.begin(), used.begin(), std::logical_or());
  }
  return relevance_to(data, used, [&](const DataView& view) {
    std::vector<EvaluateJob> jobs;
    for (const Member& member : members) jobs.push_back({view, &member.network, {.outputs = true}});
    std::vector<double> sum;
    for (const Member* member = members.data(); Evaluation & seen : run.evaluate(jobs)) {
      const Matrix own = family_of(data.likelihood).expected(encoding, *member, std::move(seen.outputs));
      sum.resize(own.values.size());
      for (int i = 0; i < sum.size(); ++i) sum[i] += member->share * own.values[i];
      ++member;
    }
    return sum;
  });
}

}  // namespace evinet
