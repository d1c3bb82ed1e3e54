// Saves an untrained model for a table's columns, with everything in it that a model may hold:
//
//   random_model TABLE MODEL SEED MEMBERS POSTERIORS(0|1) OPTIONS_JSON [TRAIT:COLUMN...]
//
// The traits: `log` takes the logarithm of an input or a target; `positive`, `count` and `proportion` set a target's
// kind; `skewed`, `zero` and `one` shape its noise; `shared` gives its rows a shared error without a group column.
// `knee` bends its link. No network reads a column called "idle".
//
// `local` gives the committee a local term for a target's output. Some traits stand alone: with `kernels` every other
// member, from the first on, has kernels; `cancelling` makes their weights huge; `components` gives the targets three.
// With `draws` the last member has those, and the networks lack the last two features. With `growing` the noise
// grows with the target.
//
// MODEL.known is the same model without posterior variances, which is what a plain export predicts as.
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

constexpr double kCancellingWeight = 1e7;
constexpr int kComponents = 3;

class ModelMaker {
 public:
  ModelMaker(const Encoding& encoding, const Traits& traits, int seed, bool posteriors)
      : encoding_(encoding), traits_(traits), random_(seed), next_activation_(seed), posteriors_(posteriors) {}

  /// `rows` are the features of the training rows that it may hold.
  Committee committee(int members, const std::optional<Matrix>& rows = {}) {
    Committee committee{.degrees_of_freedom = encoding_.classifies() || random_.chance(0.3) ? 0 : random_.between(3, 9),
                        .noise_factor = 0.5 + random_.uniform(),
                        .model_factor = 0.5 + random_.uniform()};
    while (std::ssize(committee.members) < members) committee.members.push_back(member());
    for (int k = 0; encoding_.classifies() && groups() > 0 && k < encoding_.outputs(); ++k)
      committee.groups.push_back({by_group(0.5, 1.5), by_group(-1, 1)});
    for (int k = 0; k < encoding_.loadings.rows; ++k) committee.target_factors.push_back(0.3 + 0.4 * k);
    if (rows) store_rows(first_columns(*rows, searched()), committee);
    if (rows && traits_.contains("draws")) add_draws(committee.members.back());
    return committee;
  }

 private:
  [[nodiscard]] int searched() const {
    return static_cast<int>(encoding_.features.size()) - (traits_.contains("draws") ? 2 : 0);
  }

  /// Each feature is an input or a category's level, and one more input reads the first two.
  void add_draws(Member& member) {
    member.posterior.clear();
    Draws& draws = member.draws.emplace(Draws{{{{0, 1}, {0.7, -0.4}, {-9, 9}}}});
    for (int index = 0; const Feature& feature : encoding_.features) {
      if (feature.kind != FeatureKind::level || encoding_.columns[feature.column].levels.size() == 2) {
        draws.inputs.push_back({{index++}, {1}, {-3, -0.5, 0.1, 0.2, 1.5}});
        continue;
      }
      if (feature.level == 0) draws.inputs.emplace_back();
      draws.inputs.back().features.push_back(index++);
      draws.inputs.back().knots.push_back((0.9 - feature.centre) / feature.scale);
    }
    draws.networks.assign(3, std::vector<float>(draws.shape(encoding_.outputs()).weights()));
    for (std::vector<float>& weights : draws.networks) {
      for (float& weight : weights) weight = static_cast<float>(0.2 * random_.normal());
    }
  }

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

  std::vector<double> uniform(std::size_t count, double low, double high) {
    std::vector<double> values(count);
    for (double& value : values) value = low + (high - low) * random_.uniform();
    return values;
  }

  std::vector<double> by_group(double low, double high) { return uniform(groups(), low, high); }

  /// The target of each output. A component takes its traits from the target in its place.
  [[nodiscard]] std::span<const Target> outputs() const {
    return std::span(encoding_.targets).first(encoding_.outputs());
  }

  /// Successive calls give a factor for each input, one factor, and none; and both profiles.
  Kernel kernel() {
    const int turn = next_kernel_++;
    Kernel kernel{.profile = turn % 2 == 0 ? Profile::matern : Profile::gaussian};
    const auto features = std::span(encoding_.features).first(searched());
    if (features.empty() || turn % 5 == 4) return kernel;
    for (int end = 1; end <= features.size(); ++end) {
      if (end == features.size() || features[end].column != features[end - 1].column) kernel.ends.push_back(end);
    }
    kernel.rates = uniform(features.size(), 0, 3.0 / std::ssize(features));
    kernel.shares = uniform(turn % 3 == 1 ? 1 : kernel.ends.size(), 0.3, 1);
    return kernel;
  }

  KernelOutput kernel_output(const Matrix& rows) {
    const double size = 1 / std::sqrt(rows.rows);
    KernelOutput output{.kernel = kernel(),
                        .bend = random_.chance(0.5) ? 0.2 + random_.uniform() : 0,
                        .centre = 0.2 * random_.normal(),
                        .scale = random_.uniform() * (random_.chance(0.3) ? 3 : 0.3),
                        .weights = uniform(rows.rows, -2 * size, 2 * size),
                        .factor = uniform(packed_index(rows.rows, 0), -3 * size * size, 3 * size * size)};
    if (random_.chance(0.6)) output.input_bends = uniform(rows.cols, -0.3, 0.9);
    for (double& bend : output.input_bends) bend = std::max(bend, 0.0);
    if (traits_.contains("cancelling")) {
      output.weights.front() += kCancellingWeight;
      output.weights.back() -= kCancellingWeight;
    }
    return output;
  }

  /// The last row is made a copy of the first, so that neighbours tie and weights can cancel.
  void store_rows(Matrix rows, Committee& committee) {
    for (int col = 0; col < rows.cols; ++col) rows.column(col).back() = rows(0, col);
    for (int index = 0; traits_.contains("kernels") && index < committee.members.size(); index += 2) {
      Member& member = committee.members[index];
      member.posterior.clear();
      while (member.kernels.size() < member.scales.size()) member.kernels.push_back(kernel_output(rows));
      committee.rows = rows;
    }
    for (int k = 0; k < encoding_.targets.size(); ++k) {
      if (!has("local", encoding_.targets[k])) continue;
      committee.local.push_back({.rows = rows,
                                 .residuals = uniform(rows.rows, -4, 3),
                                 .counts = uniform(rows.rows, 1, 3),
                                 .lengths = uniform(rows.cols, 0.5, 4),
                                 .near = {3 * random_.uniform(), 0.1 + 0.9 * random_.uniform()},
                                 .same = {3 * random_.uniform(), 0.1 + 0.9 * random_.uniform()},
                                 .output = k});
    }
  }

  /// They come in turn, so that a few networks hold them all.
  Activation activation() { return static_cast<Activation>(next_activation_++ % kActivationCount); }

  Topology topology() {
    std::vector<Layer> hidden(random_.between(1, 3));
    for (Layer& layer : hidden) layer = {random_.between(1, 3), activation()};
    const Activation last = encoding_.classifies() || random_.chance(0.6) ? Activation::identity : activation();
    Topology topology = perceptron(searched(), hidden, encoding_.outputs(), last);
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
    for (const Target& target : outputs()) {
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
    for (Target target : outputs()) {
      if (!encoding_.loadings.empty()) target = {};
      member.scales.push_back({target.centre + 0.1 * target.scale * random_.normal(), target.scale, target.knee});
      member.noise.push_back(noise(network.topology));
      if (encoding_.sigma || encoding_.noise_knee > 0) member.noise.back().even_share = member.share / 2;
    }
    for (const Target& target : encoding_.targets) member.noise_sd.push_back(0.3 * target.scale);
    add_shapes_and_groups(member);
    return member;
  }

  const Encoding& encoding_;
  const Traits& traits_;
  Random random_;
  int next_activation_;
  int next_kernel_ = 0;
  bool posteriors_;
};

void add_components(Encoding& encoding) {
  Random random(0);
  encoding.loadings = Matrix(static_cast<int>(encoding.targets.size()), kComponents);
  for (int k = 0; Target & target : encoding.targets) {
    for (int c = 0; c < kComponents; ++c) encoding.loadings(k, c) = 0.5 * target.scale * random.normal();
    target.leftover = k++ % 2 == 0 ? square(0.2 * target.scale) : 0;
  }
}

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
  if (traits.contains("growing")) std::tie(encoding.noise_knee, encoding.sigma_rms) = std::pair(0.4, 1.5);
  if (traits.contains("components")) add_components(encoding);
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
  model->committee = maker.committee(std::stoi(arguments[3]), encode_inputs(encoding, table, all_rows(table)).values);
  model->relevance.assign(encoding.features.size(), 1 / std::max(1.0, 1.0 * std::ssize(encoding.features)));
  Model(model).save(arguments[1]);

  for (Committee* committee : {&model->best, &model->committee}) {
    for (Member& member : committee->members) {
      member.posterior.clear();
      for (KernelOutput& output : member.kernels) output.scale = 1e-300;
    }
  }
  Model(model).save(arguments[1] + ".known");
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
