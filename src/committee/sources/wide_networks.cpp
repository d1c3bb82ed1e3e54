#include "committee/sources/sources.hpp"

#include <algorithm>
#include <cmath>

#include "network/topology.hpp"
#include "rules/random.hpp"
#include "run/race.hpp"
#include "run/starts.hpp"

namespace evinet {
namespace {

// Tuned on regression.
/// Rows times weights squared that a plan's count of networks is meant for. Past it, fewer are trained.
constexpr double kWideCost = 2e8;
constexpr int kFewestWide = 6;
/// The most weights, over those of the best small network. A simple table needs no large committee.
constexpr double kMostWidening = 8;
/// Sizes are drawn from this share of the largest, upwards.
constexpr double kSmallestShare = 0.6;

enum class Arrangement : std::uint8_t { one_layer, side_by_side, stacked };

struct WideShape {
  Arrangement arrangement;
  Activation first;
  Activation second;
};

/// An odd number of them, so that each is trained both with and without a precision for each input.
constexpr std::array<WideShape, 7> kWideShapes = {{{Arrangement::stacked, Activation::tanh, Activation::tanh},
                                                   {Arrangement::side_by_side, Activation::tanh, Activation::gaussian},
                                                   {Arrangement::stacked, Activation::softplus, Activation::softplus},
                                                   {Arrangement::stacked, Activation::gaussian, Activation::tanh},
                                                   {Arrangement::one_layer, Activation::softplus, {}},
                                                   {Arrangement::stacked, Activation::tanh, Activation::softplus},
                                                   {Arrangement::one_layer, Activation::tanh, {}}}};

Topology of_width(const TrainingSet& set, WideShape shape, int width) {
  std::vector<Layer> hidden = {{width, shape.first}};
  if (shape.arrangement != Arrangement::one_layer) hidden.push_back({std::max(2, 3 * width / 5), shape.second});
  Topology topology = perceptron(set.inputs(), hidden, set.outputs());
  if (shape.arrangement == Arrangement::side_by_side) {
    topology.layers[2].sources = 0b1;
    topology.layers[3].sources = 0b110;
  }
  return topology;
}

/// `needed` is the number of weights in the best small network.
std::vector<SharedCandidate> train_wide_networks(const Search& search, const WideNetworks& plan, int needed) {
  const TrainingSet& set = search.set;
  // The small network was found on a sample, and more rows support more weights.
  const double unseen = std::sqrt(std::max(1.0, 1.0 * set.rows() / plan.search_rows));
  const double largest = std::min({plan.size * std::sqrt(set.values()), set.values() / 2,
                                   kMostWidening * needed * unseen, static_cast<double>(plan.max_weights)});
  const double affordable = plan.count * kWideCost / (set.values() * square(largest));
  const auto count = static_cast<int>(std::min<double>(plan.count, std::max<double>(kFewestWide, affordable)));

  Search wide = search;
  wide.training.epochs = plan.steps;
  Random random(derive_key(search.seed, Stream::committee));
  std::vector<TrainJob> jobs;
  for (int index = 0; index < count; ++index) {
    WideShape shape = kWideShapes[index % kWideShapes.size()];
    for (Activation* activation : {&shape.first, &shape.second}) {
      if (std::ranges::count(plan.activations, *activation) == 0) *activation = plan.activations.front();
    }
    const double weights = largest * (1 - (1 - kSmallestShare) * random.uniform());
    int width = 2;
    while (of_width(set, shape, width + 1).weight_count() <= weights) ++width;
    if (of_width(set, shape, width).weight_count() > plan.max_weights) continue;

    TrainJob& job = jobs.emplace_back(fresh_job(wide, of_width(set, shape, width), 0));
    job.seed = random.bits();
    if (index % 2 == 1) split_prior_by_input(job.network);
  }
  std::vector<SharedCandidate> trained = train_each(wide, std::move(jobs));
  std::erase(trained, nullptr);
  return trained;
}

}  // namespace

Source wide_networks(const WideNetworks& plan) {
  return [plan](const Found& found, const Candidate& best) {
    found.search.run.begin(plan.stage);
    return train_wide_networks(found.search, plan, live_weight_count(best.network()));
  };
}

}  // namespace evinet
