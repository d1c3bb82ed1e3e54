#include "run/starts.hpp"

#include "network/edit.hpp"
#include "network/topology.hpp"
#include "rules/random.hpp"

namespace evinet {
namespace {

void set_prior(Network& network, const Search& search, const Topology& topology, double input_scale) {
  const Training& training = search.training;
  const Family& family = search.set.family();
  network.topology = topology;
  network.weights.clear();
  network.groups.clear();
  network.beta = family.has_noise ? training.beta : 1.0;
  if (family.learns_prior || training.single_prior) {
    network.precisions = {{training.alpha, false}};
    return;
  }
  enum : Group { kFromInputs, kHidden, kOutput, kOutputBias };
  network.precisions = {{input_alpha(topology.inputs(), input_scale), true},
                        {kClassHiddenAlpha, true},
                        {kClassOutputAlpha, true},
                        {kClassOutputBiasAlpha, true}};
  for (int layer = 1; layer < topology.count; ++layer) {
    const auto append = [&](int per_unit, Group group) {
      network.groups.insert(network.groups.end(), std::size_t{1} * per_unit * topology.layers[layer].units, group);
    };
    const bool output = layer == topology.count - 1;
    const int inputs = topology.fan_in_before(layer, 1);
    append(inputs, kFromInputs);
    append(topology.fan_in(layer) - inputs, output ? kOutput : kHidden);
    append(1, output ? kOutputBias : kHidden);
  }
}

/// Sets all of a job but its network.
void set_schedule(TrainJob& job, const Search& search, std::uint64_t seed, double input_scale) {
  search.set.set_view(job.data, job.network.topology);
  job.seed = seed;
  job.input_scale = input_scale;
  job.schedule = search.training.schedule;
  job.progress = {};
  job.budget = search.training.epochs;
}

void set_warm_schedule(TrainJob& job, const Search& search) {
  set_schedule(job, search, 0, 1);
  job.schedule.warm_up /= 2;
}

}  // namespace

Network with_prior(const Search& search, const Topology& topology, double input_scale) {
  Network network;
  set_prior(network, search, topology, input_scale);
  return network;
}

void split_prior_by_input(Network& network) {
  const auto first = static_cast<Group>(network.precisions.size());
  network.groups.resize(network.topology.weight_count(), 0);
  network.precisions.resize(first + network.topology.inputs(), {network.precisions.front().alpha, false});
  for_each_weight(network.topology, [&](const WeightPlace& place) {
    if (place.from_layer != 0 || network.held(place.index)) return;
    network.groups[place.index] = static_cast<Group>(first + place.from_unit);
  });
}

void set_fresh(TrainJob& job, const Search& search, const HashedTopology& shape, int restart) {
  const double scale = kInputScales[restart % kInputScales.size()];
  set_prior(job.network, search, shape.topology, scale);
  set_schedule(job, search, derive_key(search.seed, Stream::restart, shape.hash, restart), scale);
}

TrainJob fresh_job(const Search& search, const Topology& topology, int restart) {
  TrainJob job;
  set_fresh(job, search, hashed(topology), restart);
  return job;
}

void set_warm(TrainJob& job, const Search& search, const Topology& topology) {
  set_prior(job.network, search, topology, 1);
  set_warm_schedule(job, search);
}

TrainJob warm_job(const Search& search, Network network) {
  TrainJob job{.network = std::move(network)};
  set_warm_schedule(job, search);
  return job;
}

TrainJob constant_job(const Search& search) {
  TrainJob job = fresh_job(search, perceptron(search.set.inputs(), {}, search.set.outputs()), 0);
  job.network.weights.assign(job.network.topology.weight_count(), 0.0);
  for (int weight = 0; weight < job.network.topology.bias_start(1); ++weight) prune(job.network, weight);
  return job;
}

}  // namespace evinet
