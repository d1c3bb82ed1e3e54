// Saves an untrained model for a table's columns, with everything in it that a model may hold:
//
//   random_model TABLE MODEL SEED MEMBERS POSTERIORS(0|1) OPTIONS_JSON [TRAIT:COLUMN...]
//
// The traits: `log` takes the logarithm of an input or a target; `positive`, `count` and `proportion` set a target's
// kind; `skewed`, `zero` and `one` shape its noise; `shared` gives its rows a shared error without a group column.
// `knee` bends its link. No network reads a column called "idle".
#include <algorithm>
#include <cmath>
#include <iostream>
#include <set>

#include "evinet/model.hpp"
#include "evinet/option_table.hpp"
#include "family/law.hpp"
#include "model/model_data.hpp"
#include "network/topology.hpp"
#include "rules/random.hpp"

namespace evinet {
namespace {

using Traits = std::set<std::string>;

class ModelMaker {
 public:
  ModelMaker(const Encoding& encoding, const Traits& traits, int seed, bool posteriors)
      : encoding_(encoding), traits_(traits), random_(seed), next_activation_(seed), posteriors_(posteriors) {}

  Committee committee(int members) {
    Committee committee{.degrees_of_freedom = encoding_.classifies() || random_.chance(0.3) ? 0 : random_.between(3, 9),
                        .noise_factor = 0.5 + random_.uniform(),
                        .model_factor = 0.5 + random_.uniform()};
    while (std::ssize(committee.members) < members) committee.members.push_back(member());
    for (int k = 0; encoding_.classifies() && groups() > 0 && k < encoding_.outputs(); ++k)
      committee.groups.push_back({by_group(0.5, 1.5), by_group(-1, 1)});
    return committee;
  }

 private:
  [[nodiscard]] bool idle(int feature) const {
    return encoding_.columns[encoding_.features[feature].column].name == "idle";
  }

  [[nodiscard]] bool has(const std::string& trait, const Target& target) const {
    return traits_.contains(trait + ':' + target.name);
  }

  [[nodiscard]] std::size_t groups() const {
    const SourceColumn* column = encoding_.column_with(ColumnRole::group);
    return column == nullptr ? 0 : column->levels.size();
  }

  std::vector<double> by_group(double low, double high) {
    std::vector<double> values(groups());
    for (double& value : values) value = low + (high - low) * random_.uniform();
    return values;
  }

  /// They come in turn, so that a few networks hold them all.
  Activation activation() { return static_cast<Activation>(next_activation_++ % kActivationCount); }

  Topology topology() {
    std::vector<Layer> hidden(random_.between(1, 3));
    for (Layer& layer : hidden) layer = {random_.between(1, 3), activation()};
    const Activation last = encoding_.classifies() || random_.chance(0.6) ? Activation::identity : activation();
    Topology topology = perceptron(static_cast<int>(encoding_.features.size()), hidden, encoding_.outputs(), last);
    for (int to = 2; to < topology.count; ++to) topology.layers[to].sources |= random_.below(1 << (to - 1));
    return topology;
  }

  NoiseModel noise(const Topology& topology) {
    NoiseModel noise{.intercept = -3 + random_.uniform(), .lowest = -3.2, .highest = -1.8};
    if (random_.chance(0.3)) return noise;
    for (int unit = 0; unit < topology.unit_count(); ++unit) {
      noise.coefficients.push_back(unit < topology.inputs() && idle(unit) ? 0 : 0.3 * random_.normal());
    }
    return noise;
  }

  NoiseShape shape(const Target& target, const Topology& topology) {
    NoiseShape shape;
    if (has("zero", target)) shape.zero = noise(topology);
    if (has("one", target)) shape.one = noise(topology);
    if (!has("skewed", target)) return shape;
    shape.bumps.resize(random_.between(2, 4));
    double total = 0;
    for (Bump& bump : shape.bumps) {
      bump = {0.2 + random_.uniform(), 0.7 * random_.normal(), 0.2 + random_.uniform()};
      total += bump.share;
    }
    for (Bump& bump : shape.bumps) bump.share /= total;
    return shape;
  }

  /// Only what is asked for is drawn, so that each seed keeps its networks.
  void add_shapes_and_groups(Member& member) {
    const auto any_has = [&](const std::string& trait) {
      return std::ranges::any_of(encoding_.targets, [&](const Target& target) { return has(trait, target); });
    };
    for (const Target& target : encoding_.targets) {
      if (any_has("skewed") || any_has("zero") || any_has("one"))
        member.shapes.push_back(shape(target, member.network.topology));
      if (groups() == 0 && !any_has("shared")) continue;
      member.groups.push_back(
          {0.05 + 0.2 * random_.uniform(), by_group(-0.5, 0.5), by_group(0, 0.02), by_group(0, 0.05)});
    }
  }

  Member member() {
    Member member{.network = {.topology = topology()}, .share = 0.1 + random_.uniform(), .effective_weights = 1};
    Network& network = member.network;
    network.groups.resize(network.topology.weight_count());
    for_each_weight(network.topology, [&](const WeightPlace& place) {
      if ((place.from_layer == 0 && idle(place.from_unit)) || random_.chance(0.2)) network.groups[place.index] = kHeld;
    });
    network.weights = random_weights(network, random_.bits(), 1);
    const int output_weights = network.topology.first_weight(network.topology.count - 1);
    for (int row = 0; row < network.topology.weight_count(); ++row) {
      if (row >= output_weights && !network.held(row)) network.weights[row] = 0.6 * random_.normal();
      for (int col = 0; posteriors_ && col <= row; ++col) {
        const double size = (encoding_.classifies() ? 1 : 0.3) / network.topology.weight_count();
        member.posterior.push_back(network.held(row) || network.held(col) ? 0 : size * random_.normal());
      }
    }
    if (encoding_.classifies()) return member;
    for (const Target& target : encoding_.targets) {
      member.scales.push_back({target.centre + 0.1 * target.scale * random_.normal(), target.scale, target.knee});
      member.noise.push_back(noise(network.topology));
      member.noise_sd.push_back(0.3 * target.scale);
    }
    add_shapes_and_groups(member);
    return member;
  }

  const Encoding& encoding_;
  const Traits& traits_;
  Random random_;
  int next_activation_;
  bool posteriors_;
};

void apply_traits(const Traits& traits, const Table& table, Encoding& encoding) {
  const std::vector<int> rows = rows_with_target(encoding, table);
  for (int index = 0; index < encoding.features.size(); ++index) {
    if (traits.contains("log:" + feature_name(encoding, index)))
      encoding = with_feature_logarithm(encoding, index, table, rows);
  }
  for (int k = 0; Target & target : encoding.targets) {
    target.logarithm = traits.contains("log:" + target.name);
    for (const TargetKind kind : {TargetKind::positive, TargetKind::count, TargetKind::proportion}) {
      if (traits.contains(kTargetKindNames.at(static_cast<int>(kind)) + (':' + target.name))) target.kind = kind;
    }
    if (link_of(law_of(encoding, k++)) == LinkKind::identity) continue;
    target.knee = traits.contains("knee:" + target.name) ? 1.7 : 0;
    target.centre = 0.5;
    target.scale = 0.8;
  }
}

void save_random_model(const std::vector<std::string>& arguments) {
  const Table table = read_table(arguments.at(0));
  auto model = std::make_shared<ModelData>();
  model->record = {.options = options_from_json(arguments.at(5)), .backend = "cpu", .rows = table.rows()};
  Encoding& encoding = model->encoding = learn_encoding(table, model->record.options);
  const Traits traits(arguments.begin() + 6, arguments.end());
  apply_traits(traits, table, encoding);
  model->likelihood = likelihood_for(encoding);

  ModelMaker maker(encoding, traits, std::stoi(arguments[2]), arguments[4] == "1");
  model->best = maker.committee(1);
  model->committee = maker.committee(std::stoi(arguments[3]));
  model->relevance.assign(encoding.features.size(), 1 / std::max(1.0, 1.0 * std::ssize(encoding.features)));
  Model(model).save(arguments[1]);
}

}  // namespace
}  // namespace evinet

int main(int count, char** arguments) {
  try {
    evinet::save_random_model({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
