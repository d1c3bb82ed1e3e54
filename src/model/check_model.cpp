#include <algorithm>
#include <cmath>
#include <utility>

#include "base/matrix.hpp"
#include "model/checks.hpp"
#include "model/model_file.hpp"
#include "network/topology.hpp"

namespace evinet::checks {
namespace {

void check_network(const Network& network, const Encoding& encoding) {
  const Topology& topology = network.topology;
  require(is_valid(topology), "a network's layers do not form a valid graph");
  require(topology.inputs() <= std::ssize(encoding.features) && topology.outputs() == encoding.outputs(),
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
  require(noise.even_share >= 0 && noise.even_share <= 1, "a noise's even share is out of range");
  if (noise.coefficients.empty())
    return require(is_positive(std::exp(noise.intercept)), "a noise level is out of range");
  require(std::ssize(noise.coefficients) == topology.unit_count(), "a noise model does not fit its network");
  require(all_finite(noise.coefficients) && std::isfinite(noise.intercept) && noise.lowest <= noise.highest &&
              is_positive(std::exp(noise.lowest)) && is_positive(std::exp(noise.highest)),
          "a noise model is out of range");
}

void check_shape(const NoiseShape& shape, Law law, const Topology& topology) {
  require((shape.bumps.empty() || law == Law::student || law == Law::log_normal) &&
              (!shape.zero || law == Law::gamma || law == Law::beta) && (!shape.one || law == Law::beta),
          "a noise's shape does not fit its target");
  double shares = shape.bumps.empty() ? 1 : 0;
  for (const Bump& bump : shape.bumps) {
    require(is_positive(bump.share) && std::isfinite(bump.location) && is_positive(bump.variance),
            "a noise's shape is out of range");
    shares += bump.share;
  }
  require(std::fabs(shares - 1) < 1e-9, "the shares of a noise's shape do not sum to 1");
  if (shape.zero) check_noise(*shape.zero, topology);
  if (shape.one) check_noise(*shape.one, topology);
}

/// A list with an entry for each level of the group column.
void check_group_list(const std::vector<double>& list, const Encoding& encoding, bool may_be_negative) {
  const SourceColumn* column = encoding.column_with(ColumnRole::group);
  require(list.size() == (column == nullptr ? 0 : column->levels.size()) && all_finite(list) &&
              (may_be_negative || std::ranges::all_of(list, [](double value) { return value >= 0; })),
          "the groups' terms do not fit the groups");
}

void check_member(const Member& member, const Encoding& encoding) {
  check_network(member.network, encoding);
  if (member.draws) check_draws(member, encoding);
  require(is_positive(member.share), "a member's share is not positive");
  require(
      member.posterior.empty() || member.posterior.size() == packed_index(member.network.topology.weight_count(), 0),
      "a posterior does not fit its network");
  require(all_finite(member.posterior), "a posterior is not finite");
  const std::size_t outputs = encoding.classifies() ? 0 : encoding.outputs();
  require(member.scales.size() == outputs && member.noise.size() == outputs &&
              member.noise_sd.size() == (encoding.classifies() ? 0 : encoding.targets.size()),
          "a member's scales or noise do not fit the targets");
  for (const OutputScale& scale : member.scales) {
    require(std::isfinite(scale.offset) && is_positive(std::fabs(scale.scale)), "an output's scale is out of range");
  }
  for (int k = 0; k < outputs; ++k) {
    const double knee = member.scales[k].knee;
    const Law law = law_of(encoding, k);
    require(knee == encoding.targets[k].knee && (knee == 0 || (is_positive(knee) && member.groups.empty() &&
                                                               (law == Law::gamma || law == Law::negative_binomial))),
            "a knee does not fit its target");
  }
  for (const NoiseModel& noise : member.noise) check_noise(noise, member.network.topology);
  require((member.shapes.empty() || member.shapes.size() == outputs) &&
              (member.groups.empty() || member.groups.size() == outputs),
          "a member's shapes or groups do not fit the targets");
  for (int k = 0; k < member.shapes.size(); ++k)
    check_shape(member.shapes[k], law_of(encoding, k), member.network.topology);
  for (const GroupTerms& terms : member.groups) {
    require(terms.variance == 0 || is_positive(terms.variance), "the variance between groups is out of range");
    check_group_list(terms.effects, encoding, true);
    check_group_list(terms.overlaps, encoding, false);
    check_group_list(terms.doubts, encoding, false);
  }
}

void check_committee(const Committee& committee, const Encoding& encoding) {
  const int nu = committee.degrees_of_freedom;
  require(nu == 0 || (nu >= 3 && nu <= kMaxDegreesOfFreedom), "the degrees of freedom are out of range");
  require(is_positive(committee.noise_factor) && (committee.model_factor == 0 || is_positive(committee.model_factor)),
          "a committee's factors are out of range");
  require(committee.target_factors.empty() || (std::ssize(committee.target_factors) == encoding.loadings.rows &&
                                               std::ranges::all_of(committee.target_factors, is_positive)),
          "a committee's factors do not fit the targets");
  for (const Member& member : committee.members) {
    check_member(member, encoding);
    for (int k = 0; k < member.noise.size(); ++k) {
      require(is_skewed(member, k) == is_skewed(committee.members.front(), k), "only some members have skewed noise");
      require(!is_skewed(member, k) || encoding.loadings.empty(), "a component has skewed noise");
    }
  }
  require(committee.groups.empty() || (encoding.classifies() && committee.groups.size() == encoding.outputs()),
          "a committee's groups do not fit the targets");
  for (const GroupLogits& logits : committee.groups) {
    check_group_list(logits.gains, encoding, false);
    check_group_list(logits.effects, encoding, true);
  }
  check_stored_rows(committee, encoding);
}

void check_alone(const Committee& alone, const Encoding& encoding) {
  require(alone.members.size() == 1, "there is not exactly one best network");
  require(alone.stored_rows() == 0, "the best network holds training rows");
  require(!alone.members.front().draws, "the best network is a sample");
  check_committee(alone, encoding);
}

void check_relevance(const std::vector<double>& relevance, const Encoding& encoding) {
  require(relevance.size() == encoding.features.size() && all_finite(relevance),
          "the relevance does not fit the columns");
}

void check_front(std::span<const FrontNetwork> front, const Encoding& encoding) {
  for (int smaller = 0; const FrontNetwork& own : front) {
    require(own.packed.members.size() == 1, "there is not exactly one network of a size");
    const Network& network = own.member().network;
    check_network(network, encoding);
    require(network.topology.weight_count() <= kMaxNetworkWeights, "a network is too large");
    const std::optional<Committee> alone = unpacked(own.packed);
    require(alone.has_value(), "a posterior does not fit its network");
    check_alone(*alone, encoding);
    check_relevance(own.relevance, encoding);
    require(std::exchange(smaller, live_weight_count(network)) < live_weight_count(network),
            "the front is not in order of size");
  }
}

}  // namespace
}  // namespace evinet::checks

void evinet::check_model(const ModelData& model) {
  using namespace checks;
  const Encoding& encoding = model.encoding;
  check_encoding(encoding);
  require(model.likelihood == likelihood_for(encoding), "the likelihood does not fit the targets");
  check_alone(model.best, encoding);
  // Networks that were taught may read more features than those that were searched for.
  const auto& members = (model.committee.members.empty() || model.front.empty() ? model.best : model.committee).members;
  const int searched = members.front().network.topology.inputs();
  require(std::ranges::all_of(model.committee.members,
                              [&](const Member& own) { return own.network.topology.inputs() == searched; }) &&
              (searched == std::ssize(encoding.features) || model.committee.has_draws() || !model.front.empty()),
          "a network does not fit the columns");
  check_committee(model.committee, encoding);
  check_front(model.front, encoding);
  check_relevance(model.relevance, encoding);
  for (const int column : model.record.tied_inputs.value_or(std::vector<int>()))
    require(column >= 0 && column < encoding.columns.size(), "a tied input is no column");
  require(model.record.rows >= 0 && model.record.rows_dropped >= 0, "a count of rows is negative");
}
