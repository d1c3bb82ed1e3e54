#include "run/relevance.hpp"

#include <algorithm>
#include <numeric>

#include "base/dot.hpp"
#include "base/parallel.hpp"
#include "rules/random.hpp"
#include "run/fitted.hpp"

namespace evinet {
namespace {

// Not tuned: a bound on time or memory.
constexpr int kMostRows = 1000;
constexpr int kMostRowsForKernels = 200;
constexpr std::size_t kMostMembers = 24;
constexpr int kMostRowsForDraws = 300;
/// The mean of a few draws overstates idle inputs, so all are used unless the inputs are many.
constexpr std::size_t kFewestDraws = 4;
constexpr std::size_t kMostDrawsTimesInputs = 1024;

std::vector<double> as_shares(std::vector<double> moves) {
  const double sum = std::accumulate(moves.begin(), moves.end(), 0.0);
  for (double& share : moves) share = sum > 0 ? share / sum : 0.0;
  return moves;
}

/// Only one input's part of the first layer is found again, so the time grows with the inputs and not their square. A
/// component's move is divided among its features by their loadings' squares.
std::vector<double> relevance_to_draws(const TrainingSet& set, const Encoding& encoding, const Member& member,
                                       int threads) {
  const Draws& draws = *member.draws;
  std::vector<int> rows(std::min({set.rows(), kMostRowsForDraws, rows_at_once(set.all_features)}));
  std::iota(rows.begin(), rows.end(), 0);
  const Matrix places = draws.places(set.every_feature(rows));
  std::ranges::rotate(rows, rows.begin() + 1);
  const Matrix swapped = select_rows(places, rows);
  const std::size_t most = std::max(kFewestDraws, kMostDrawsTimesInputs / draws.inputs.size());
  std::vector<std::pair<WideNetwork, Matrix>> networks;
  for (const std::vector<float>& weights : std::span(draws.networks).first(std::min(draws.networks.size(), most))) {
    WideNetwork network(draws, set.outputs(), weights);
    Matrix sums = network.sums(transposed(places));
    networks.emplace_back(std::move(network), std::move(sums));
  }
  // A negative input is none.
  const auto expected_without = [&](int input) {
    DrawAverage average(set.data.likelihood);
    for (const auto& [network, plain] : networks) {
      Matrix sums = plain;
      if (input >= 0) network.add_input(input, places.column(input), -1, sums.values.data());
      if (input >= 0) network.add_input(input, swapped.column(input), 1, sums.values.data());
      average.add(network.outputs_from(sums));
    }
    return set.family().expected(encoding, member, average.outputs()).values;
  };
  const std::vector<double> plain = expected_without(-1);
  std::vector<double> by_input(draws.inputs.size());
  parallel_for(static_cast<int>(by_input.size()), threads, [&](int input, int) {
    for (int i = 0; const double value : expected_without(input)) by_input[input] += square(value - plain[i++]);
  });
  std::vector<double> moves(encoding.features.size());
  for (int index = 0; const WideInput& input : draws.inputs) {
    const double move = by_input[index++];
    if (input.is_category()) moves[input.features.front()] += move;
    const double squares = dot(input.loadings, input.loadings);
    for (int i = 0; i < input.loadings.size(); ++i)
      moves[input.features[i]] += move * square(input.loadings[i]) / squares;
  }
  return as_shares(std::move(moves));
}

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
  return as_shares(std::move(relevance));
}

}  // namespace

std::vector<double> input_relevance(Run& run, const DataView& data, const Network& network) {
  return relevance_to(data, used_inputs(network), [&](const DataView& view) {
    return run.evaluate_one({view, &network, {.outputs = true}}).outputs.values;
  });
}

std::vector<double> input_relevance(Run& run, const TrainingSet& set, const Encoding& encoding,
                                    const Committee& committee) {
  const DataView& data = set.data;
  const Member* sampled = nullptr;
  double other_shares = 0;
  std::vector<const Member*> networks;
  const Member* kernel = nullptr;  // The first stands for all.
  double kernel_share = 0;
  std::vector<bool> used(data.inputs->cols, !committee.rows.empty());
  for (const Member& member : committee.members) {
    if (!member.draws) other_shares += member.share;
    if (member.draws) {
      sampled = &member;
    } else if (!member.kernels.empty()) {
      kernel = kernel != nullptr ? kernel : &member;
      kernel_share += member.share;
    } else if (networks.size() < kMostMembers) {
      const std::vector<bool> own = used_inputs(networks.emplace_back(&member)->network);
      std::transform(own.begin(), own.end(), used.begin(), used.begin(), std::logical_or());
    }
  }
  DataView sample = data;
  if (kernel != nullptr) sample.rows = std::min(data.rows, kMostRowsForKernels);
  std::vector<double> relevance = relevance_to(sample, used, [&](const DataView& view) {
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
    if (kernel != nullptr) add(*kernel, kernel_share, member_rows(run, {view}, *kernel, committee.rows).outputs);
    return sum;
  });
  if (sampled == nullptr) return relevance;
  std::vector<double> mixed = relevance_to_draws(set, encoding, *sampled, run.threads());
  for (int i = 0; i < mixed.size(); ++i)
    mixed[i] = sampled->share * mixed[i] + (i < relevance.size() ? other_shares * relevance[i] : 0);
  return as_shares(std::move(mixed));
}

}  // namespace evinet
