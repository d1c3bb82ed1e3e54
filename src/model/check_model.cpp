#include <algorithm>
#include <cmath>

#include "base/matrix.hpp"
#include "evinet/error.hpp"
#include "model/model_file.hpp"
#include "network/topology.hpp"

namespace evinet {
namespace {

void require(bool holds, const char* fault) {
  if (!holds) throw InputError(fault);
}

bool is_positive(double value) { return std::isfinite(value) && value > 0; }

bool all_finite(const std::vector<double>& values) {
  return std::all_of(values.begin(), values.end(), [](double value) { return std::isfinite(value); });
}

void check_network(const Network& network, const Encoding& encoding) {
  const Topology& topology = network.topology;
  require(is_valid(topology), "a network's layers do not form a valid graph");
  require(topology.inputs() == std::ssize(encoding.features) && topology.outputs() == encoding.outputs(),
          "a network does not fit the columns");
  require(std::ssize(network.weights) == topology.weight_count(), "a network's weights do not fit its layers");
  require(std::all_of(network.weights.begin(), network.weights.end(), sane_weight), "a weight is out of range");
  require(network.groups.empty() || network.groups.size() == network.weights.size(), "groups do not fit the weights");
  for (int weight = 0; weight < topology.weight_count(); ++weight) {
    const Group group = network.group(weight);
    require(group >= kHeld && group < std::ssize(network.precisions), "a weight's group has no precision");
  }
  for (const Precision& precision : network.precisions) {
    require(std::isfinite(precision.alpha) && precision.alpha >= 0, "a precision is out of range");
  }
  require(is_positive(network.beta), "beta is not positive");
}

void check_noise(const NoiseModel& noise, const Topology& topology) {
  if (noise.coefficients.empty())
    return require(is_positive(std::exp(noise.intercept)), "a noise level is out of range");
  require(std::ssize(noise.coefficients) == topology.unit_count(), "a noise model does not fit its network");
  require(all_finite(noise.coefficients) && std::isfinite(noise.intercept) && noise.lowest <= noise.highest &&
              is_positive(std::exp(noise.lowest)) && is_positive(std::exp(noise.highest)),
          "a noise model is out of range");
}

void check_member(const Member& member, const Encoding& encoding) {
  check_network(member.network, encoding);
  require(is_positive(member.share), "a member's share is not positive");
  require(
      member.posterior.empty() || member.posterior.size() == packed_index(member.network.topology.weight_count(), 0),
      "a posterior does not fit its network");
  require(all_finite(member.posterior), "a posterior is not finite");
  const std::size_t outputs = encoding.classifies() ? 0 : encoding.outputs();
  require(member.scales.size() == outputs && member.noise.size() == outputs && member.noise_sd.size() == outputs,
          "a member's scales or noise do not fit the targets");
  for (const OutputScale& scale : member.scales) {
    require(std::isfinite(scale.offset) && is_positive(std::fabs(scale.scale)), "an output's scale is out of range");
  }
  for (const NoiseModel& noise : member.noise) check_noise(noise, member.network.topology);
}

void check_committee(const Committee& committee, const Encoding& encoding) {
  const int nu = committee.degrees_of_freedom;
  require(nu == 0 || (nu >= 3 && nu <= kMaxDegreesOfFreedom), "the degrees of freedom are out of range");
  require(is_positive(committee.noise_factor) && (committee.model_factor == 0 || is_positive(committee.model_factor)),
          "a committee's factors are out of range");
  for (const Member& member : committee.members) check_member(member, encoding);
}

}  // namespace

void check_model(const ModelData& model) {
  const Encoding& encoding = model.encoding;
  require(model.likelihood == likelihood_for(encoding), "the likelihood does not fit the targets");
  require(model.best.members.size() == 1, "there is not exactly one best network");
  check_committee(model.best, encoding);
  check_committee(model.committee, encoding);
  require(model.relevance.size() == encoding.features.size() && all_finite(model.relevance),
          "the relevance does not fit the columns");
  require(model.record.rows >= 0 && model.record.rows_dropped >= 0, "a count of rows is negative");
}

}  // namespace evinet
