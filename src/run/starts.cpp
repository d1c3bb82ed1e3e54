#include "run/starts.hpp"

#include "network/edit.hpp"
#include "network/topology.hpp"
#include "rules/random.hpp"

namespace evinet {

Network with_prior(const Search& search, const Topology& topology, double input_scale) {
  const Training& training = search.training;
  const Family& family = search.set.family();
  Network network{.topology = topology, .beta = family.has_noise ? training.beta : 1.0};
  if (family.learns_prior || training.single_prior) {
    network.precisions = {{training.alpha, false}};
    return network;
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

TrainJob fresh_job(const Search& search, const Topology& topology, int restart) {
  const double scale = kInputScales[restart % kInputScales.size()];
  return {.data = search.set.view_for(topology),
          .network = with_prior(search, topology, scale),
          .seed = derive_key(search.seed, Stream::restart, topology_hash(topology), restart),
          .input_scale = scale,
          .schedule = search.training.schedule,
          .budget = search.training.epochs};
}

TrainJob warm_job(const Search& search, Network network) {
  TrainJob job{.data = search.set.view_for(network.topology),
               .network = std::move(network),
               .schedule = search.training.schedule,
               .budget = search.training.epochs};
  job.schedule.warm_up /= 2;
  return job;
}

TrainJob constant_job(const Search& search) {
  TrainJob job = fresh_job(search, perceptron(search.set.inputs(), {}, search.set.outputs()), 0);
  job.network.weights.assign(job.network.topology.weight_count(), 0.0);
  for (int weight = 0; weight < job.network.topology.bias_start(1); ++weight) prune(job.network, weight);
  return job;
}

}  // namespace evinet
