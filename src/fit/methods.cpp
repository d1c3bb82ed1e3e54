#include "fit/methods.hpp"

#include <fmt/format.h>

#include "evinet/error.hpp"
#include "fit/presets.hpp"
#include "network/topology.hpp"
#include "options/parsers.hpp"
#include "search/race.hpp"
#include "search/starts.hpp"

namespace evinet {
namespace {

/// A search can settle on an overfitted network that is worse than these, so they are always scored.
void add_baselines(const Search& search, Pool& pool) {
  const Topology linear = perceptron(search.set.inputs(), {}, search.set.outputs());
  std::vector<TrainJob> jobs = {constant_job(search)};
  const int widths = search.set.regression() ? 1 : static_cast<int>(kInputScales.size());
  for (int restart = 0; restart < widths && linear.inputs() > 0; ++restart)
    jobs.push_back(fresh_job(search, linear, restart));
  for (const SharedCandidate& candidate : train_each(search, std::move(jobs))) pool.add(candidate);
}

void train_fixed(const Search& search, const FitOptions& options, Pool& pool) {
  const Topology topology = fixed_topology(options, search.set.inputs(), search.set.outputs());
  std::vector<TrainJob> jobs;
  jobs.reserve(*options.restarts);
  for (int restart = 0; restart < *options.restarts; ++restart) jobs.push_back(fresh_job(search, topology, restart));
  for (const SharedCandidate& candidate : train_each(search, std::move(jobs))) pool.add(candidate);
}

}  // namespace

Topology fixed_topology(const FitOptions& options, int inputs, int outputs) {
  const Topology topology = perceptron(inputs, parse_layers(*options.layers), outputs);
  const int limit = options.max_weights.value_or(kMaxNetworkWeights);
  if (!is_valid(topology) || topology.weight_count() > limit) {
    throw InputError(
        fmt::format("--layers {} on {} inputs has more than the limit of {} weights. Choose smaller layers.",
                    *options.layers, inputs, limit));
  }
  return topology;
}

Pool run_method(const Search& search, const FitOptions& options, double end, History& history) {
  Run& run = search.run;
  Pool pool;
  if (options.method == Method::fixed) {
    run.begin("training", end);
    train_fixed(search, options, pool);
    return pool;
  }
  const bool published = options.preset == Preset::paper;
  const bool evolves = options.method != Method::grow;
  const bool grows = options.method != Method::evolve;
  run.begin(grows ? "growing" : "starting", !evolves ? end : grows ? 0.6 * end : 0.1 * end);
  if (!published || search.set.inputs() == 0) add_baselines(search, pool);
  if (search.set.inputs() == 0) return pool;

  if (published && grows) {
    grow_sparse(search, sparse_growth_of(options, search.set.rows()), pool, history);
  } else if (!published) {
    Growth growth = growth_of(options, search.set.rows());
    // Evolution alone still gets its periodic starts from growth.
    if (!grows) growth = {.lanes = 1, .waves = growth.waves && search.set.regression()};
    History unrecorded;
    grow(search, growth, pool, grows ? history : unrecorded);
  }
  if (evolves) {
    run.begin("evolving", end);
    evolve(search, evolution_of(options), pool, history);
  }
  return pool;
}

}  // namespace evinet
