#include <algorithm>
#include <cmath>
#include <set>

#include "base/matrix.hpp"
#include "evinet/error.hpp"
#include "model/model_file.hpp"
#include "network/topology.hpp"
#include "table/limits.hpp"

namespace evinet {
namespace {

void require(bool holds, const char* fault) {
  if (!holds) throw InputError(std::string(fault) + ".");
}

bool is_positive(double value) { return std::isfinite(value) && value > 0; }

bool all_finite(const std::vector<double>& values) {
  return std::all_of(values.begin(), values.end(), [](double value) { return std::isfinite(value); });
}

bool is_in_range(double value) { return std::fabs(value) <= 2 * kMaxMagnitude; }
bool is_scale(double value) { return is_in_range(value) && value > 1e-10 / kMaxMagnitude; }
bool is_index(int index, std::size_t end) { return index >= 0 && index < end; }

bool are_labels(const std::vector<std::string>& labels, int most) {
  return labels.size() <= most && std::set(labels.begin(), labels.end()).size() == labels.size();
}

/// Of a feature or a target.
void check_scaling(const auto& scaled) {
  require(is_in_range(scaled.centre) && is_scale(scaled.scale), "a column's centre or scale is out of range");
  require(is_in_range(scaled.minimum) && is_in_range(scaled.maximum) && scaled.minimum <= scaled.maximum &&
              (!scaled.logarithm || scaled.minimum > 0),
          "a column's minimum or maximum is out of range");
}

void check_feature(const Feature& feature, const std::vector<SourceColumn>& columns) {
  require(is_index(feature.column, columns.size()) && columns[feature.column].role == ColumnRole::input,
          "a feature's column is not an input");
  const SourceColumn& column = columns[feature.column];
  require(is_index(feature.level, feature.kind == FeatureKind::level ? column.levels.size() : 1) &&
              (feature.kind == FeatureKind::number ? column.kind != ColumnKind::category : !feature.logarithm),
          "a feature does not fit its column");
  require(is_in_range(feature.imputed), "an imputed value is out of range");
  check_scaling(feature);
}

void check_roles(const Encoding& encoding) {
  std::multiset<std::pair<std::string, bool>> by_column;  // Each target's name, and whether it has classes.
  std::vector<std::string> sigmas;
  for (const SourceColumn& column : encoding.columns) {
    if (column.role == ColumnRole::target) by_column.emplace(column.name, column.kind == ColumnKind::category);
    if (column.role == ColumnRole::sigma) sigmas.push_back(column.name);
  }
  std::multiset<std::pair<std::string, bool>> by_target;
  std::set<std::string> names;
  for (const Target& target : encoding.targets) {
    by_target.emplace(target.name, !target.classes.empty());
    require(names.insert(target.name).second, "two targets have one name");
    require(target.classes.empty() ||
                (target.classes.size() > 1 && encoding.targets.size() == 1 && !target.logarithm && !encoding.sigma),
            "the targets are neither numbers nor one target of several classes");
    const bool exposed = encoding.column_with(ColumnRole::exposure) != nullptr;
    require(target.kind == TargetKind::real
                ? !exposed
                : target.kind != TargetKind::automatic && target.classes.empty() && !encoding.sigma &&
                      (!target.logarithm || target.kind == TargetKind::positive),
            "a target's kind does not fit the columns");
  }
  require(!by_target.empty() && by_target == by_column, "the targets are not the columns whose role is target");
  require(encoding.sigma ? sigmas == std::vector{*encoding.sigma} : sigmas.empty(),
          "sigma is not the column whose role is sigma");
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
  for (const Member& member : committee.members) {
    check_member(member, encoding);
    for (int k = 0; k < member.noise.size(); ++k) {
      require(is_skewed(member, k) == is_skewed(committee.members.front(), k), "only some members have skewed noise");
    }
  }
  require(committee.groups.empty() || (encoding.classifies() && committee.groups.size() == encoding.outputs()),
          "a committee's groups do not fit the targets");
  for (const GroupLogits& logits : committee.groups) {
    check_group_list(logits.gains, encoding, false);
    check_group_list(logits.effects, encoding, true);
  }
}

}  // namespace

void check_encoding(const Encoding& encoding) {
  require(encoding.columns.size() <= kMaxColumns && encoding.features.size() <= kMaxFeatures,
          "there are too many columns or features");
  for (const SourceColumn& column : encoding.columns) {
    const int most = column.role == ColumnRole::group ? kMaxGroups : kMaxLevels;
    require(are_labels(column.levels, column.kind == ColumnKind::category ? most : 0),
            "a column's levels are too many or repeat");
    require(is_index(column.missing, kMaxRows + 1), "a count of missing values is out of range");
  }
  for (const Feature& feature : encoding.features) check_feature(feature, encoding.columns);
  for (const Target& target : encoding.targets) {
    require(are_labels(target.classes, kMaxClasses), "a target's classes are too many or repeat");
    check_scaling(target);
  }
  require(is_scale(encoding.sigma_rms), "the typical measurement error is out of range");
  require(is_scale(encoding.typical_exposure), "the typical exposure is out of range");
  require(encoding.missing_codes.size() <= kMaxLevels && all_finite(encoding.missing_codes),
          "the codes for a missing value are too many or not numbers");
  check_roles(encoding);
}

void check_model(const ModelData& model) {
  const Encoding& encoding = model.encoding;
  check_encoding(encoding);
  require(model.likelihood == likelihood_for(encoding), "the likelihood does not fit the targets");
  require(model.best.members.size() == 1, "there is not exactly one best network");
  check_committee(model.best, encoding);
  check_committee(model.committee, encoding);
  require(model.relevance.size() == encoding.features.size() && all_finite(model.relevance),
          "the relevance does not fit the columns");
  require(model.record.rows >= 0 && model.record.rows_dropped >= 0, "a count of rows is negative");
}

}  // namespace evinet
