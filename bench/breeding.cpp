// The host's time for each generation of a large population, with a back end that takes no time.
#include <fmt/format.h>

#include "evinet/option_table.hpp"
#include "fit/presets.hpp"
#include "network/topology.hpp"

namespace evinet::bench {
namespace {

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
  std::vector<UnitResult> optimise_units(std::span<const UnitJob> /*jobs*/, const Control& /*control*/) override {
    return {};
  }
};

void time_generations(int threads) {
  const FitOptions options = with_preset({.method = Method::evolve, .population = 16'384, .generations = 9});
  InstantBackend backend;
  Run run(backend, {.threads = threads});
  const TrainingSet set{{std::make_shared<Matrix>(1000, 8), std::make_shared<Matrix>(1000, 1), nullptr, 1000}};
  Pool pool;
  History history;
  evolve({run, set, training_of(options), scoring_of(options), 0, 200}, evolution_of(options), pool, history);
  const auto generations = static_cast<double>(history.generations.size());
  fmt::print("{} threads: {:.1f} ms a generation, for {:.0f} trainings\n", threads,
             1e3 * (run.seconds() - run.backend_seconds()) / generations,
             static_cast<double>(run.networks_trained()) / generations);
}

}  // namespace
}  // namespace evinet::bench

int main() {
  for (const int threads : {1, evinet::thread_count({})}) evinet::bench::time_generations(threads);
}
