#include "search/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/parallel.hpp"
#include "network/topology.hpp"
#include "rules/random.hpp"

namespace evinet {
namespace {

constexpr int kChains = 4;
constexpr int kLeapfrogSteps = 30;
constexpr double kWantedAcceptance = 0.75;
constexpr int kSampledUnits = 48;
constexpr int kMostSampledWeights = 2400;
/// Log scales have a large mass, since each moves many weights at once.
constexpr double kScaleMobility = 0.15;

/// The spread of the priors on log scales, and the typical size of a hidden layer's part in a logit.
constexpr double kInputLogSd = 0.5;
constexpr double kOutputLogSd = 1;
constexpr double kOutputScale = 4;

/// A scale's prior is log-normal.
struct ScalePrior {
  double median;
  double log_sd;
};

/// Each weight is a standard normal variable times the scale of its block and, if it leaves an input, of that input.
/// The chain moves in those variables and in the standardised log scales, so its prior is a standard normal throughout.
class Hierarchy {
 public:
  Topology topology;

  explicit Hierarchy(const TrainingSet& set) {
    const int inputs = set.inputs();
    const int room = std::min(kMostSampledWeights, kMaxNetworkWeights - (inputs + 1) * set.outputs());
    const int units = clamped(room / (inputs + 1 + set.outputs()), 2, kSampledUnits);
    const int ridges = std::max(1, units / 4);
    topology = {4,
                {{inputs},
                 {ridges, kSampledActivations[0], 1},
                 {units - ridges, kSampledActivations[1], 1},
                 {set.outputs(), Activation::identity, 7}}};

    const double per_input = 1 / std::sqrt(inputs);
    enum : int { kRidgeIn, kBumpIn, kLinear, kRidgeOut, kBumpOut, kBias, kNoInput, kFirstInput };
    priors_ = {{1.5 * per_input, kInputLogSd},
               {1.0 * per_input, kInputLogSd},
               {per_input, kOutputLogSd},
               {kOutputScale / std::sqrt(ridges), kOutputLogSd},
               {kOutputScale / std::sqrt(units - ridges), kOutputLogSd},
               {1.5, 0},
               {1, 0}};
    priors_.resize(kFirstInput + inputs, {1, kInputLogSd});
    for_each_weight(topology, [&](const WeightPlace& place) {
      const bool from_input = place.from_layer == 0;
      blocks_.push_back(place.is_bias() ? kBias
                        : from_input    ? kRidgeIn + place.to_layer - 1
                                        : kRidgeOut + place.from_layer - 1);
      inputs_.push_back(from_input ? kFirstInput + place.from_unit : kNoInput);
    });
  }

  [[nodiscard]] int weights() const { return static_cast<int>(blocks_.size()); }
  [[nodiscard]] int size() const { return weights() + static_cast<int>(priors_.size()); }

  /// Sets the weights at `position`, and each one's scale.
  void place(const std::vector<double>& position, std::vector<double>& weights, std::vector<double>& scales) const {
    std::vector<double> factors;
    factors.reserve(priors_.size());
    for (const ScalePrior& prior : priors_) {
      factors.push_back(prior.median * std::exp(prior.log_sd * position[blocks_.size() + factors.size()]));
    }
    for (int i = 0; i < blocks_.size(); ++i) {
      scales[i] = factors[blocks_[i]] * factors[inputs_[i]];
      weights[i] = scales[i] * position[i];
    }
  }

  /// The gradient of the potential at `position`, from that of the data error by the weights.
  void pull_back(const std::vector<double>& position, const std::vector<double>& scales,
                 const std::vector<double>& by_weight, std::vector<double>& gradient) const {
    std::fill(gradient.begin() + weights(), gradient.end(), 0.0);
    double* by_log_scale = &gradient[weights()];
    double run = 0;  // Blocks come in runs, whose sums stay in a register.
    for (int i = 0; i < blocks_.size(); ++i) {
      const double by_variable = by_weight[i] * scales[i];
      gradient[i] = position[i] + by_variable;
      by_log_scale[inputs_[i]] += by_variable * position[i];
      run += by_variable * position[i];
      if (i + 1 == blocks_.size() || blocks_[i + 1] != blocks_[i]) by_log_scale[blocks_[i]] += std::exchange(run, 0);
    }
    for (int k = 0; k < priors_.size(); ++k)
      by_log_scale[k] = by_log_scale[k] * priors_[k].log_sd + position[weights() + k];
  }

 private:
  std::vector<ScalePrior> priors_;
  std::vector<int> blocks_, inputs_;  // Each weight's two scales.
};

double half_square(const std::vector<double>& vector) {
  return std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0) / 2;
}

class Chain {
 public:
  Network network;  ///< At the point that is to be evaluated next, or that a trajectory ended on.

  Chain(const Hierarchy& hierarchy, std::uint64_t key) : hierarchy_(&hierarchy), random_(key) {
    network = {.topology = hierarchy.topology, .weights = std::vector<double>(hierarchy.weights())};
    scales_ = network.weights;
    moving_.position.resize(hierarchy.size());
    moving_.gradient = momentum_ = moving_.position;
    for (int i = 0; i < hierarchy.weights(); ++i) moving_.position[i] = 0.5 * random_.normal();
    place();
  }

  /// Takes in the evaluation of `network`.
  void observe(const Evaluation& seen) {
    moving_.data_error = seen.finite ? seen.data_error : std::numeric_limits<double>::infinity();
    if (seen.finite) hierarchy_->pull_back(moving_.position, scales_, seen.gradient, moving_.gradient);
  }

  void launch() {
    start_ = moving_;
    for (double& entry : momentum_) entry = random_.normal();
    energy_ = energy();
    step_ = typical_step_ * (0.7 + 0.6 * random_.uniform());
  }

  /// A leapfrog step: `kick` of a step on the momentum, and then a whole step on the position.
  void leap(double kick) {
    add(momentum_, -kick * step_, moving_.gradient);
    add(moving_.position, step_, momentum_);
    place();
  }

  /// Ends a trajectory with the Metropolis test. A positive `adaptation` tunes the step.
  void land(double adaptation) {
    add(momentum_, -step_ / 2, moving_.gradient);
    const double rise = energy() - energy_;
    const double acceptance = std::isfinite(rise) ? std::exp(-std::max(rise, 0.0)) : 0.0;
    if (!random_.chance(acceptance)) moving_ = start_;
    typical_step_ = std::min(typical_step_ * std::exp(adaptation * (acceptance - kWantedAcceptance)), 0.2);
    place();
  }

 private:
  struct Point {
    std::vector<double> position, gradient;
    double data_error = 0;
  };

  void place() { hierarchy_->place(moving_.position, network.weights, scales_); }
  [[nodiscard]] double energy() const {
    return moving_.data_error + half_square(moving_.position) + half_square(momentum_);
  }

  void add(std::vector<double>& sum, double scale, const std::vector<double>& term) const {
    const int weights = hierarchy_->weights();
#pragma omp simd
    for (int i = 0; i < weights; ++i) sum[i] += scale * term[i];
    for (int i = weights; i < sum.size(); ++i) sum[i] += kScaleMobility * scale * term[i];
  }

  const Hierarchy* hierarchy_;
  Random random_;
  Point moving_, start_;
  std::vector<double> momentum_, scales_;
  double energy_ = 0;
  double step_ = 0;
  double typical_step_ = 0.01;
};

}  // namespace

std::vector<Network> sample_classifiers(const Search& search, const Sampling& sampling) {
  const Hierarchy hierarchy(search.set);
  if (!is_valid(hierarchy.topology)) return {};
  std::vector<Chain> chains;
  chains.reserve(kChains);
  std::vector<EvaluateJob> jobs;
  for (int number = 0; number < kChains; ++number) {
    const Chain& chain = chains.emplace_back(hierarchy, derive_key(search.seed, Stream::sampling, number));
    jobs.push_back(
        {.data = search.set.data, .network = &chain.network, .wanted = {.gradient = true}, .allow_float = true});
  }
  // A chain's own arithmetic is a sixth of a step, so it too is shared among the threads.
  const auto each_chain = [&](const auto& work) {
    parallel_for(kChains, search.run.threads(), [&](int number, int) { work(chains[number], number); });
  };
  const auto observe = [&](bool leap_on) {
    const std::vector<Evaluation> seen = search.run.evaluate(jobs);
    each_chain([&](Chain& chain, int number) {
      chain.observe(seen[number]);
      if (leap_on) chain.leap(1);
    });
  };
  observe(false);

  const int warm_up = sampling.trajectories / 3;
  const int spacing = std::max(1, (sampling.trajectories - warm_up) * kChains / sampling.samples);
  std::vector<Network> samples;
  for (int trajectory = 0; trajectory < sampling.trajectories && !search.run.stopped(); ++trajectory) {
    search.run.advance(1.0 * trajectory / sampling.trajectories, 0);
    each_chain([](Chain& chain, int) {
      chain.launch();
      chain.leap(0.5);
    });
    for (int step = 1; step <= kLeapfrogSteps; ++step) observe(step < kLeapfrogSteps);
    const int left = sampling.trajectories - 1 - trajectory;
    const bool kept = trajectory >= warm_up && left % spacing == 0 && left / spacing < sampling.samples / kChains;
    for (Chain& chain : chains) {
      chain.land(trajectory < warm_up ? 2 / std::sqrt(trajectory + 4.0) : 0);
      if (kept) samples.push_back(chain.network);
    }
  }
  return samples;
}

}  // namespace evinet
