#include "front/first_pupils.hpp"

#include <algorithm>
#include <numeric>

#include "network/topology.hpp"
#include "run/starts.hpp"

namespace evinet {
namespace {

// Tuned on the front.
/// A deep pupil reads the features that hold this share of the worth, and has at least so many units to read them.
constexpr double kWorthCovered = 0.995;
constexpr int kFewestPupilUnits = 6;
/// Its weights over those of the top rung: as a rule, and at most.
constexpr double kUsualSurplus = 1.5;
constexpr double kMostSurplus = 2.5;
/// Likewise for the linear one, whose pruning is nearly exact. It has this much room in any case.
constexpr double kLinearSurplus = 4.5;
constexpr int kLeastLinearRoom = 200;

// Not tuned: a bound on time or memory.
/// Of weights, pruned ones included: they cost as much time as live ones.
constexpr int kAffordableRoom = 900;

int most_room(int top) {
  return std::clamp(static_cast<int>(kUsualSurplus * top), kAffordableRoom, kMaxNetworkWeights);
}

}  // namespace

std::vector<Pupil> trained_pupils(const Found& found, const Network& best, int top) {
  std::vector<Pupil> pupils;
  const auto add = [&](const Network& network, int most) {
    Pupil pupil = Pupil::of(network);
    const auto same = [&](const Pupil& other) { return other.network == pupil.network; };
    if (pupil.weights() <= most && pupil.network.weights.size() <= most_room(top) && std::ranges::none_of(pupils, same))
      pupils.push_back(std::move(pupil));
  };
  add(best, most_room(top));
  for (const auto& [rung, champion] : found.pool.champions()) add(champion->network(), top);
  for (const SharedCandidate& champion : found.earlier) add(champion->network(), top);
  return pupils;
}

std::vector<Pupil> fresh_pupils(const Search& search, std::span<const double> worth, int top, int deep,
                                std::span<const Activation> activations) {
  const int outputs = search.set.outputs();
  std::vector<int> order(worth.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int feature) { return worth[feature]; });
  const auto covering = [&](double share) {
    int count = 0;
    double left = share * std::reduce(worth.begin(), worth.end());
    while (left > 0 && count < order.size()) left -= worth[order[count++]];
    return count;
  };

  std::vector<Pupil> pupils;
  const auto add = [&](const Topology& topology) {
    const TrainJob job = fresh_job(search, topology, 0);
    Pupil pupil{
        .network = job.network, .features = {order.begin(), order.begin() + topology.inputs()}, .untrained = true};
    pupil.network.weights = random_weights(job.network, job.seed + pupils.size(), job.input_scale);
    std::ranges::sort(pupil.features);
    pupils.push_back(std::move(pupil));
  };
  const int room = std::clamp(static_cast<int>(kLinearSurplus * top), kLeastLinearRoom, most_room(top));
  add(perceptron(std::clamp(room / outputs - 1, 0, covering(1)), {}, outputs));

  for (int index = 0; index < deep; ++index) {
    const auto stacked = [&](int inputs, int units) {
      const std::array hidden = {Layer{units, activations[index % activations.size()]},
                                 Layer{std::max(units / 2, std::min(outputs, units)), activations.front()}};
      return perceptron(inputs, hidden, outputs);
    };
    int units = kFewestPupilUnits;
    int inputs = covering(kWorthCovered);
    const double most = std::min<double>(kMostSurplus * top, most_room(top));
    while (inputs > 0 && stacked(inputs, units).weight_count() > most) --inputs;
    while (stacked(inputs, units + 1).weight_count() <= std::min(kUsualSurplus * top, most)) ++units;
    if (inputs > 0) add(stacked(inputs, units));
  }
  return pupils;
}

}  // namespace evinet
