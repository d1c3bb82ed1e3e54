#include "run/relevance.hpp"

#include <algorithm>
#include <numeric>

#include "rules/random.hpp"
#include "run/fitted.hpp"

namespace evinet {
namespace {

// Not tuned: a bound on time or memory.
constexpr int kMostRows = 1000;
constexpr int kMostRowsForKernels = 200;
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
  std::vector<const Member*> networks;
  const Member* kernel = nullptr;  // The first stands for all.
  double kernel_share = 0;
  std::vector<bool> used(data.inputs->cols, !committee.rows.empty());
  for (const Member& member : committee.members) {
    if (!member.kernels.empty()) {
      kernel = kernel != nullptr ? kernel : &member;
      kernel_share += member.share;
    } else if (networks.size() < kMostMembers) {
      const std::vector<bool> own = used_inputs(networks.emplace_back(&member)->network);
      std::transform(own.begin(), own.end(), used.begin(), used.begin(), std::logical_or());
    }
  }
  DataView sample = data;
  if (kernel != nullptr) sample.rows = std::min(data.rows, kMostRowsForKernels);
  return relevance_to(sample, used, [&](const DataView& view) {
    std::vector<double> sum;
    const auto add = [&](const Member& member, double share, Matrix outputs) {
      const Matrix own = family_of(data.likelihood).expected(encoding, member, std::move(outputs));
      sum.resize(own.values.size());
      for (int i = 0; i < sum.size(); ++i) sum[i] += share * own.values[i];
    };
    std::vector<EvaluateJob> jobs;
    jobs.reserve(networks.size());
    for (const Member* member : networks) jobs.push_back({view, &member->network, {.outputs = true}});
    for (auto member = networks.begin(); Evaluation & seen : run.evaluate(jobs)) {
      add(**member, (*member)->share, std::move(seen.outputs));
      ++member;
    }
    if (kernel != nullptr) add(*kernel, kernel_share, member_rows(run, view, *kernel, committee.rows).outputs);
    return sum;
  });
}

}  // namespace evinet
