#include "committee/sources/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"
#include "rules/random.hpp"

namespace evinet {
namespace {

// Tuned on classes.
/// With more rows the posterior is near enough to Gaussian, and too narrow for short chains.
constexpr int kMostRowsToSample = 2000;
constexpr int kChains = 4;
constexpr int kLeapfrogSteps = 30;
constexpr double kWantedAcceptance = 0.75;
/// Log scales have a large mass, since each moves many weights at once.
constexpr double kScaleMobility = 0.15;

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

std::vector<Network> sample_posterior(const Search& search, const Hierarchy& hierarchy, const Sampling& sampling) {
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

Source posterior_samples(const Sampling& sampling) {
  return [sampling](const Found& found, const Candidate& /*best*/) {
    std::vector<SharedCandidate> samples;
    if (found.all.rows() > kMostRowsToSample) return samples;
    found.search.run.begin(sampling.stage);
    for (Network& sample :
         sample_posterior(found.search, wide_hierarchy(found.all.inputs(), found.all.outputs()), sampling)) {
      samples.push_back(std::make_shared<const Candidate>(Candidate{{std::move(sample)}}));
    }
    return samples;
  };
}

}  // namespace evinet
