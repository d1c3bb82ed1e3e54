#include <algorithm>
#include <array>

#include "export/formats.hpp"
#include "export/onnx_graph.hpp"
#include "export/source_text.hpp"
#include "model/predictive.hpp"

namespace evinet {
namespace {

/// A prefix that starts no name of a column.
std::string free_prefix(const Encoding& encoding) {
  std::size_t longest = 0;
  for (const SourceColumn& column : encoding.columns) {
    longest = std::max(longest, std::min(column.name.find_first_not_of('_'), column.name.size()));
  }
  // An output's name adds one underscore to a column's.
  return std::string(longest + 2, '_') + 'v';
}

/// States a model's predictions as a graph. Every value is a matrix of doubles or flags with a row for each input
/// row. Only operators that ONNX Runtime has in double precision are used.
class OnnxModelWriter {
 public:
  explicit OnnxModelWriter(const FlatModel& model) : model_(model), graph_(free_prefix(*model.encoding)) {}

  std::string write() {
    read_inputs();
    encode();
    if (model_.encoding->classifies()) {
      classify();
    } else {
      regress();
    }
    output("extrapolating", OnnxGraph::kBool, outside_);
    return graph_.finish();
  }

 private:
  using Value = OnnxGraph::Value;

  /// What a forward pass leaves.
  struct Pass {
    Value values;               ///< Of all slots.
    std::vector<Value> layers;  ///< Each layer's values.
    std::vector<Value> slopes;  ///< Of each layer, if the network has a posterior.
  };

  Value number(double value) { return graph_.scalar(value); }
  Value add(const Value& a, const Value& b) { return graph_.op("Add", {a, b}); }
  Value subtract(const Value& a, const Value& b) { return graph_.op("Sub", {a, b}); }
  Value multiply(const Value& a, const Value& b) { return graph_.op("Mul", {a, b}); }
  Value times(double factor, const Value& a) { return multiply(number(factor), a); }
  Value exp(const Value& a) { return graph_.op("Exp", {a}); }
  Value where(const Value& flag, const Value& a, const Value& b) { return graph_.op("Where", {flag, a, b}); }
  Value to_double(const Value& flag) { return graph_.op("Cast", {flag}, {{"to", OnnxGraph::kDouble}}); }
  Value join(const std::vector<Value>& parts) { return graph_.op("Concat", parts, {{"axis", 1}}); }
  Value row_sum(const Value& a) { return graph_.op("ReduceSum", {a, graph_.integers({1})}); }
  Value clip(const Value& a, double low, double high) { return graph_.op("Clip", {a, number(low), number(high)}); }
  Value pick(const Value& a, const std::vector<std::int64_t>& columns) {
    return graph_.op("Gather", {a, graph_.integers(columns)}, {{"axis", 1}});
  }
  /// `a` times the transpose of `factor`, which is stored by columns.
  Value product(const Value& a, const Matrix& factor) {
    const auto shape = {static_cast<std::size_t>(factor.cols), static_cast<std::size_t>(factor.rows)};
    return graph_.op("MatMul", {a, graph_.doubles(factor.values, shape)});
  }
  void mark_outside(const Value& flag) { outside_ = graph_.op("Or", {outside_, flag}); }
  void output(const std::string& name, OnnxGraph::Type type, const Value& value) {
    graph_.output(names_.take(name), type, value);
  }

  void read_inputs() {
    for (const FlatInput& input : model_.inputs) {
      const bool text = input.column->kind == ColumnKind::category;
      const std::string name = names_.take(input.column->name);
      graph_.input(name, text ? OnnxGraph::kString : OnnxGraph::kDouble, input_meaning(input));
      inputs_.push_back(graph_.op("Unsqueeze", {name, graph_.integers({1})}));
    }
    const Value shape = inputs_.empty() ? graph_.integers({1, 1}) : graph_.op("Shape", {inputs_.front()});
    ones_ = graph_.op("Expand", {number(1), shape});
    outside_ = graph_.op("Less", {ones_, number(0)});
  }

  Value is_missing(int input) {
    if (model_.inputs[input].column->kind != ColumnKind::category) return graph_.op("IsNaN", {inputs_[input]});
    return graph_.op("Equal", {inputs_[input], graph_.strings(std::array{std::string()})});
  }

  Value number_feature(const FlatFeature& feature) {
    const Value& x = inputs_[feature.input];
    Value v = x;
    if (feature.logarithm) {
      const Value refused = graph_.op("LessOrEqual", {x, number(0)});
      mark_outside(refused);
      v = graph_.op("Log", {where(refused, number(feature.minimum), x)});
    }
    v = where(is_missing(feature.input), number(feature.imputed), v);
    mark_outside(graph_.op("Less", {v, number(feature.low)}));
    mark_outside(graph_.op("Greater", {v, number(feature.high)}));
    return v;
  }

  Value level_feature(const FlatFeature& feature) {
    auto& [matches, unknown] = categories_[feature.input];
    if (matches.empty()) {
      const Value levels = graph_.strings(model_.inputs[feature.input].column->levels);
      matches = to_double(graph_.op("Equal", {inputs_[feature.input], levels}));
      unknown = graph_.op("Less", {row_sum(matches), number(1)});
      mark_outside(graph_.op("Xor", {unknown, is_missing(feature.input)}));
    }
    return where(unknown, number(feature.imputed), pick(matches, {feature.level}));
  }

  void encode() {
    std::vector<Value> slots = {ones_};
    for (const FlatFeature& feature : model_.features) {
      const Value v = feature.kind == FeatureKind::number  ? number_feature(feature)
                      : feature.kind == FeatureKind::level ? level_feature(feature)
                                                           : to_double(is_missing(feature.input));
      slots.push_back(graph_.op("Div", {subtract(v, number(feature.centre)), number(feature.scale)}));
    }
    features_ = join(slots);
  }

  Value cosine(const Value& z) { return graph_.op("Sin", {add(z, number(kPi / 2))}); }

  Value activated(Activation activation, const Value& z) {
    switch (activation) {
      case Activation::identity:
        break;
      case Activation::logistic:
        return graph_.op("Sigmoid", {z});
      case Activation::tanh:
        return graph_.op("Tanh", {z});
      case Activation::gaussian:
        return exp(times(-1, multiply(z, z)));
      case Activation::sin:
        return graph_.op("Sin", {z});
      case Activation::cos:
        return cosine(z);
      case Activation::softplus:
        return add(graph_.op("Max", {z, number(0)}),
                   graph_.op("Log", {add(number(1), exp(times(-1, graph_.op("Abs", {z}))))}));
    }
    return z;
  }

  Value slope(Activation activation, const Value& z, const Value& g) {
    switch (activation) {
      case Activation::identity:
        break;
      case Activation::logistic:
        return multiply(g, subtract(number(1), g));
      case Activation::tanh:
        return subtract(number(1), multiply(g, g));
      case Activation::gaussian:
        return times(-2, multiply(z, g));
      case Activation::sin:
        return cosine(z);
      case Activation::cos:
        return times(-1, graph_.op("Sin", {z}));
      case Activation::softplus:
        return graph_.op("Sigmoid", {z});
    }
    return ones_;
  }

  Pass forward(const FlatNetwork& network) {
    Pass pass{.values = features_};
    for (const FlatLayer& layer : network.layers) {
      Matrix weights(layer.end_slot - layer.first_slot, layer.first_slot);
      for (const Link& link : network.links_of(layer)) weights(link.to - layer.first_slot, link.from) = link.weight;
      const Value z = product(pass.values, weights);
      const Value g = activated(layer.activation, z);
      pass.values = join({pass.values, g});
      pass.layers.push_back(g);
      if (!network.posterior.empty()) pass.slopes.push_back(slope(layer.activation, z, g));
    }
    return pass;
  }

  /// For each output, the derivatives of its contrast by the weighted sums of all units.
  std::vector<Value> deltas(const FlatNetwork& network, const Pass& pass) {
    const int count = model_.encoding->outputs();
    std::vector<Value> result;
    for (int c = 0; c < count; ++c) {
      std::vector<double> seed(count);
      for (int k = 0; k < count; ++k) seed[k] = contrast(model_.likelihood, count, c, k);
      result.push_back(multiply(graph_.doubles(seed, {seed.size()}), pass.slopes.back()));
    }
    for (int index = static_cast<int>(network.layers.size()) - 2; index >= 0; --index) {
      const FlatLayer& layer = network.layers[index];
      Matrix onward(layer.end_slot - layer.first_slot, network.slots() - layer.end_slot);
      for (const Link& link : network.links) {
        if (link.from < layer.first_slot || link.from >= layer.end_slot) continue;
        onward(link.from - layer.first_slot, link.to - layer.end_slot) = link.weight;
      }
      for (Value& later : result) later = join({multiply(product(later, onward), pass.slopes[index]), later});
    }
    return result;
  }

  /// Each output's posterior variance |M g|^2.
  std::vector<Value> variances(const FlatNetwork& network, const Pass& pass) {
    const std::size_t size = network.links.size();
    std::vector<std::int64_t> sources;
    std::vector<std::int64_t> units;
    std::vector<double> transposed(size * size);
    for (int row = 0; row < size; ++row) {
      sources.push_back(network.links[row].from);
      units.push_back(network.links[row].to - network.layers.front().first_slot);
      for (int col = 0; col <= row; ++col) transposed[col * size + row] = network.posterior[packed_index(row, col)];
    }
    const Value factor = graph_.doubles(transposed, {size, size});
    const Value carried = pick(pass.values, sources);
    std::vector<Value> result = deltas(network, pass);
    for (Value& value : result) {
      const Value tangent = graph_.op("MatMul", {multiply(pick(value, units), carried), factor});
      value = row_sum(multiply(tangent, tangent));
    }
    return result;
  }

  /// Each network's part of the mixture for one target.
  struct Parts {
    std::vector<Value> location, noise, model;
  };

  void add_parts(const FlatNetwork& network, std::vector<Parts>& targets) {
    const Pass pass = forward(network);
    const std::vector<Value> variance =
        network.posterior.empty() ? std::vector(targets.size(), times(0, ones_)) : variances(network, pass);
    for (int k = 0; k < targets.size(); ++k) {
      const FlatOutput& flat = network.outputs[k];
      Matrix coefficients(1, network.slots());
      std::ranges::copy(flat.noise, coefficients.values.begin());
      const Value noise = exp(clip(product(pass.values, coefficients), flat.lowest, flat.highest));
      targets[k].location.push_back(add(number(flat.offset), times(flat.scale, pick(pass.layers.back(), {k}))));
      targets[k].noise.push_back(times(model_.variance_ratio * flat.noise_factor, noise));
      targets[k].model.push_back(times(model_.variance_ratio * flat.model_factor, variance[k]));
    }
  }

  /// exp(x) - 1, which keeps its precision for small x.
  Value expm1(const Value& x) { return multiply(graph_.op("Tanh", {times(0.5, x)}), add(exp(x), number(1))); }

  void regress() {
    std::vector<Parts> targets(model_.encoding->targets.size());
    Matrix shares(1, static_cast<int>(model_.networks.size()));
    for (int index = 0; index < shares.cols; ++index) {
      add_parts(model_.networks[index], targets);
      shares(0, index) = model_.networks[index].share;
    }
    Value sigma = ones_;
    if (model_.sigma) {
      sigma = where(is_missing(*model_.sigma), ones_, times(1 / model_.encoding->sigma_rms, inputs_[*model_.sigma]));
    }
    for (int k = 0; k < targets.size(); ++k) {
      const Parts& parts = targets[k];
      const Value locations = join(parts.location);
      Value mean = add(parts.location.front(), product(subtract(locations, parts.location.front()), shares));
      const Value apart = subtract(locations, mean);
      Value noise = multiply(product(join(parts.noise), shares), multiply(sigma, sigma));
      Value model = product(add(join(parts.model), multiply(apart, apart)), shares);
      const Target& target = model_.encoding->targets[k];
      if (target.logarithm) {
        mean = exp(add(mean, times(0.5, add(noise, model))));
        noise = multiply(multiply(mean, mean), multiply(exp(model), expm1(noise)));
        model = multiply(multiply(mean, mean), expm1(model));
      }
      output(target.name + "_mean", OnnxGraph::kDouble, mean);
      output(target.name + "_sd", OnnxGraph::kDouble, graph_.op("Sqrt", {add(noise, model)}));
      output(target.name + "_noise_sd", OnnxGraph::kDouble, graph_.op("Sqrt", {noise}));
      output(target.name + "_model_sd", OnnxGraph::kDouble, graph_.op("Sqrt", {model}));
    }
  }

  void classify() {
    const int count = model_.encoding->outputs();
    std::vector<Value> weighted;
    for (const FlatNetwork& network : model_.networks) {
      const Pass pass = forward(network);
      Value logits = pass.layers.back();
      if (!network.posterior.empty()) {
        if (count > 1) logits = subtract(logits, times(1.0 / count, row_sum(logits)));
        const Value squared = add(number(1), times(model_.moderation, join(variances(network, pass))));
        logits = graph_.op("Div", {logits, graph_.op("Sqrt", {squared})});
      }
      if (count == 1) logits = join({times(0, ones_), logits});
      weighted.push_back(times(network.share, graph_.op("Softmax", {logits}, {{"axis", 1}})));
    }
    const Value probabilities = clip(graph_.op("Sum", weighted), kLeastProbability, 1 - kLeastProbability);
    const Target& target = model_.encoding->targets.front();
    const Value best = graph_.op("ArgMax", {probabilities}, {{"axis", 1}});
    output(target.name + "_class", OnnxGraph::kString, graph_.op("Gather", {graph_.strings(target.classes), best}));
    for (int k = 0; k < target.classes.size(); ++k) {
      output(target.name + "_p_" + target.classes[k], OnnxGraph::kDouble, pick(probabilities, {k}));
    }
  }

  const FlatModel& model_;
  OnnxGraph graph_;
  UniqueNames names_;
  std::vector<Value> inputs_;
  std::map<int, std::pair<Value, Value>> categories_;  ///< By input: a flag for each level, and one for none.
  Value ones_;
  Value outside_;
  Value features_;  ///< The slots up to the last feature.
};

}  // namespace

std::string onnx_model(const FlatModel& model) { return OnnxModelWriter(model).write(); }

}  // namespace evinet
