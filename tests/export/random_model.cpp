// Saves an untrained model for a table's columns, with everything in it that a model may hold:
//
//   random_model TABLE MODEL SEED MEMBERS POSTERIORS(0|1) OPTIONS_JSON [COLUMN_TO_TAKE_THE_LOGARITHM_OF...]
//
// No network reads a column called "idle".
#include <algorithm>
#include <cmath>
#include <iostream>

#include "evinet/model.hpp"
#include "evinet/option_table.hpp"
#include "model/model_data.hpp"
#include "network/topology.hpp"
#include "rules/random.hpp"

namespace evinet {
namespace {

class ModelMaker {
 public:
  ModelMaker(const Encoding& encoding, int seed, bool posteriors)
      : encoding_(encoding), random_(seed), next_activation_(seed), posteriors_(posteriors) {}

  Committee committee(int members) {
    Committee committee{.degrees_of_freedom = encoding_.classifies() || random_.chance(0.3) ? 0 : random_.between(3, 9),
                        .noise_factor = 0.5 + random_.uniform(),
                        .model_factor = 0.5 + random_.uniform()};
    while (std::ssize(committee.members) < members) committee.members.push_back(member());
    return committee;
  }

 private:
  [[nodiscard]] bool idle(int feature) const {
    return encoding_.columns[encoding_.features[feature].column].name == "idle";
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
      member.scales.push_back({target.centre + 0.1 * target.scale * random_.normal(), target.scale});
      member.noise.push_back(noise(network.topology));
      member.noise_sd.push_back(0.3 * target.scale);
    }
    return member;
  }

  const Encoding& encoding_;
  Random random_;
  int next_activation_;
  bool posteriors_;
};

Encoding with_logarithm(Encoding encoding, const Table& table, const std::string& name) {
  const std::vector<int> rows = rows_with_target(encoding, table);
  for (int target = 0; target < encoding.targets.size(); ++target) {
    if (encoding.targets[target].name == name) return with_target_logarithm(encoding, target, table, rows);
  }
  const auto feature = std::ranges::find(encoding.features, table.column(name), &Feature::column);
  return with_feature_logarithm(encoding, static_cast<int>(feature - encoding.features.begin()), table, rows);
}

void save_random_model(const std::vector<std::string>& arguments) {
  const Table table = read_table(arguments.at(0));
  auto model = std::make_shared<ModelData>();
  model->record = {.options = options_from_json(arguments.at(5)), .backend = "cpu", .rows = table.rows()};
  Encoding& encoding = model->encoding = learn_encoding(table, model->record.options);
  for (const std::string& name : std::span(arguments).subspan(6)) encoding = with_logarithm(encoding, table, name);
  model->likelihood = likelihood_for(encoding);

  ModelMaker maker(encoding, std::stoi(arguments[2]), arguments[4] == "1");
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
