// The host's time for each generation of a large population, with a back end that takes no time.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "evinet/option_table.hpp"
#include "fit/recipe.hpp"
#include "network/topology.hpp"

namespace evinet::bench {
namespace {

constexpr int kPopulation = 16'384;
constexpr int kRuns = 7;
constexpr int kAimMilliseconds = 20;

/// Gives each job a made-up evidence, with an optimum at 60 weights so that the population stays varied.
class InstantBackend final : public Backend {
 public:
  [[nodiscard]] std::string_view name() const override { return "instant"; }

  std::vector<TrainResult> train(std::span<const TrainJob> jobs, const Control& /*control*/) override {
    std::vector<TrainResult> results;
    results.reserve(jobs.size());
    for (const TrainJob& job : jobs) {
      TrainResult& result = results.emplace_back(TrainResult{job.network, {}, {.gamma = 10}, TrainStatus::converged});
      const int weights = job.network.topology.weight_count();
      result.network.weights.resize(weights, 0.1);
      result.evidence.log_evidence =
          -std::abs(weights - 60) + 20 * Random(topology_hash(job.network.topology)).uniform();
    }
    return results;
  }
  std::vector<Evaluation> evaluate(std::span<const EvaluateJob> /*jobs*/, const Control& /*control*/) override {
    return {};
  }
  std::vector<SampleResult> sample(std::span<const SampleJob> /*jobs*/, const Control& /*control*/) override {
    return {};
  }
  std::vector<KernelResult> factorise(std::span<const KernelJob> /*jobs*/, const Control& /*control*/) override {
    return {};
  }
  std::vector<UnitResult> optimise_units(std::span<const UnitJob> /*jobs*/, const Control& /*control*/) override {
    return {};
  }
};

struct Timing {
  std::vector<double> milliseconds;  ///< For each generation, outside the back end.
  std::int64_t trainings = 0;
};

Timing time_generations(int threads) {
  const SearchPlan plan =
      make_recipe({.method = Method::evolve, .population = kPopulation, .generations = 9}, number_family(), 1).search;
  InstantBackend backend;
  // Evolution reports its progress once at the start of each generation, and this back end reports none.
  std::vector<double> marks;
  const auto mark = [&](const Run& run) { marks.push_back(1e3 * (run.seconds() - run.backend_seconds())); };
  Run run(backend, {.progress = [&](const std::string&, double) { mark(run); }, .threads = threads});
  const TrainingSet set{{std::make_shared<Matrix>(1000, 8), std::make_shared<Matrix>(1000, 1), nullptr, 1000}};
  Pool pool;
  History history;
  evolve({run, set, plan.training, plan.scoring, 0, 200}, *plan.evolution, pool, history);
  mark(run);
  std::adjacent_difference(marks.begin(), marks.end(), marks.begin());
  return {{marks.begin() + 1, marks.end()}, run.networks_trained()};
}

/// Every run does the same work, so a generation's shortest time is the one least disturbed by other programs.
void report(int threads) {
  Timing best = time_generations(threads);
  std::vector<double>& times = best.milliseconds;
  for (int repeat = 1; repeat < kRuns; ++repeat) {
    std::ranges::transform(times, time_generations(threads).milliseconds, times.begin(), std::ranges::min);
  }
  const std::vector<double> in_order = times;
  std::ranges::sort(times);
  const auto count = static_cast<double>(times.size());
  fmt::print("{} threads: median {:.1f} ms a generation, mean {:.1f}, for {:.0f} trainings; in turn {:.0f}\n", threads,
             std::midpoint(times[(times.size() - 1) / 2], times[times.size() / 2]),
             std::reduce(times.begin(), times.end()) / count, static_cast<double>(best.trainings) / count,
             fmt::join(in_order, " "));
}

}  // namespace
}  // namespace evinet::bench

int main() {
  using namespace evinet::bench;
  fmt::print(
      "Time outside the back end for {} individuals, each generation at its best of {} runs. Aim: under {} ms.\n",
      kPopulation, kRuns, kAimMilliseconds);
  for (const int threads : std::set{1, evinet::thread_count({})}) report(threads);
}
