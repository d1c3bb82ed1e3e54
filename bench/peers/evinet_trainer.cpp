// Trains a problem of speed.py on one of Evinet's back ends.
#include <map>

#include "../support/simd.hpp"
#include "backend/select.hpp"
#include "network/topology.hpp"
#include "problem.hpp"

namespace evinet::bench {
namespace {

Network network_of(const Problem& problem, const std::vector<double>& start) {
  const int inputs = static_cast<int>(problem.inputs.size());
  const Layer hidden{problem.units, Activation::tanh};
  Network network{
      .topology = perceptron(inputs, {&hidden, 1}, 1), .precisions = {{problem.alpha}}, .beta = problem.beta};
  for_each_weight(network.topology, [&](const WeightPlace& place) {
    const int in_unit = place.is_bias() ? inputs : place.from_unit;
    network.weights.push_back(start[place.to_layer == 1 ? place.to_unit * (inputs + 1) + in_unit : place.index]);
  });
  return network;
}

Outcome train(const Problem& problem, Backend& backend, int threads) {
  const DataView data{matrix_of(problem.inputs), matrix_of({problem.targets}), nullptr,
                      static_cast<int>(problem.targets.size())};
  std::vector<TrainJob> jobs;
  jobs.reserve(problem.starts.size());
  for (const std::vector<double>& start : problem.starts) {
    jobs.push_back({.data = data,
                    .network = network_of(problem, start),
                    .schedule = {.warm_up = problem.warm_up, .update_every = problem.update_every, .tolerance = 0},
                    .budget = problem.steps});
  }
  // The peers' data are in place, and their threads and libraries started, before their clocks start too.
  // A GPU also allocates for the whole batch, as a search does once.
  std::vector<TrainJob> warm_up = backend.name() == "cuda" ? jobs : std::vector(threads, jobs.front());
  for (TrainJob& job : warm_up) job.budget = 0;
  std::ignore = backend.train(warm_up, {});

  std::vector<TrainResult> results;
  Outcome outcome{seconds_of([&] { results = backend.train(jobs, {}); })};
  for (const TrainResult& result : results) {
    if (result.progress.steps != problem.steps) throw std::runtime_error("a network did not take all its steps.");
    outcome.errors.push_back(result.evidence.data_error);
    outcome.log_evidences.push_back(result.evidence.log_evidence);
  }
  return outcome;
}

}  // namespace
}  // namespace evinet::bench

int main(int count, char** arguments) try {
  using evinet::BackendName;
  evinet::bench::limit_simd();
  if (count != 4) throw std::runtime_error("usage: bench_evinet_trainer PROBLEM.json THREADS cpu|cuda|reference");
  const std::map<std::string, BackendName> names = {
      {"cpu", BackendName::cpu}, {"cuda", BackendName::cuda}, {"reference", BackendName::reference}};
  const int threads = std::stoi(arguments[2]);
  const auto backend = evinet::select_backend(names.at(arguments[3]), {}, threads);
  evinet::bench::print(evinet::bench::train(evinet::bench::read_problem(arguments[1]), *backend, threads));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
