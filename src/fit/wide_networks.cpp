#include "fit/wide_networks.hpp"

#include <algorithm>
#include <cmath>

#include "network/topology.hpp"
#include "rules/random.hpp"
#include "search/knob.hpp"
#include "search/race.hpp"
#include "search/starts.hpp"

namespace evinet {
namespace {

/// Rows times weights squared that an effort's count of networks is meant for. Past it, fewer are trained.
constexpr double kWideCost = 2e8;
constexpr int kFewestWide = 6;

struct WideShape {
  Activation first;
  std::optional<Activation> second;
};

/// The largest network of that shape within `weights`. A second layer is a little narrower than the first.
Topology sized(const TrainingSet& set, WideShape shape, int weights) {
  const auto of_width = [&](int width) {
    std::vector<Layer> hidden = {{width, shape.first}};
    if (shape.second) hidden.push_back({std::max(2, (int)(width * knob("NARROW", 0.6))), *shape.second});
    return perceptron(set.inputs(), hidden, set.outputs());
  };
  int width = 2;
  while (of_width(width + 1).weight_count() <= weights) ++width;
  return of_width(width);
}

}  // namespace

std::vector<SharedCandidate> train_wide_networks(const Search& search, const Effort& effort,
                                                 std::span<const Activation> activations, int needed, int max_weights) {
  using enum Activation;
  std::vector<WideShape> shapes = {{tanh, tanh},     {softplus, {}}, {softplus, softplus}, {tanh, {}},
                                   {softplus, tanh}, {gaussian, {}}, {tanh, softplus},     {gaussian, tanh}};
  if (const int mask = knob("SHAPES", 0)) {
    std::vector<WideShape> some;
    for (int i = 0; i < 8; ++i)
      if (mask >> i & 1) some.push_back(shapes[i]);
    shapes = some;
  }
  const auto allowed = [&](Activation activation) {
    return std::ranges::count(activations, activation) > 0 ? activation : activations.front();
  };

  const TrainingSet& set = search.set;
  const double largest = std::min({effort.wide_size * std::sqrt(set.values()), set.values() / 2,
                                   knob("NEEDED", 8.0) * needed, static_cast<double>(max_weights)});
  const double affordable = effort.wide_networks * kWideCost / (set.values() * square(largest));
  const int count = std::min(effort.wide_networks, std::max(kFewestWide, static_cast<int>(std::min(affordable, 1e6))));

  Search wide = search;
  wide.seed = derive_key(search.seed, Stream::committee);
  wide.training.epochs = effort.wide_steps;
  wide.training.alpha = knob("WALPHA", wide.training.alpha);
  wide.training.beta = knob("WBETA", wide.training.beta);
  Random random(wide.seed);
  std::vector<TrainJob> jobs;
  for (int index = 0; index < count; ++index) {
    WideShape shape = shapes[index % shapes.size()];
    shape.first = allowed(shape.first);
    if (shape.second) shape.second = allowed(*shape.second);
    const Topology topology =
        sized(set, shape, static_cast<int>(largest * (1 - knob("SPREAD", 0.4) * random.uniform())));
    if (topology.weight_count() > max_weights) continue;
    jobs.push_back(fresh_job(wide, topology, 0));
    jobs.back().seed = random.bits();
    jobs.back().input_scale = knob("WSCALE", 1);
    if (knob("ARD", 0) == 1 || (knob("ARD", 0) == 2 && index / shapes.size() % 2 == 1))
      split_prior_by_input(jobs.back().network);
  }
  std::vector<SharedCandidate> trained = train_each(wide, std::move(jobs));
  std::erase(trained, nullptr);
  return trained;
}

}  // namespace evinet
