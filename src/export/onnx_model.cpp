#include <algorithm>
#include <array>
#include <cctype>
#include <functional>
#include <sstream>
#include <stdexcept>

#include "base/parse.hpp"
#include "export/formats.hpp"
#include "export/lowering.hpp"
#include "export/onnx_graph.hpp"
#include "export/source_text.hpp"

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

/// States a model's predictions as a graph. A value that varies is a matrix with a row for each input row or,
/// in the body of an `each_row` step, for each stored row.
/// Only operators that ONNX Runtime has in double precision are used.
class OnnxModelWriter {
 public:
  using Value = OnnxGraph::Value;

  OnnxModelWriter(const FlatModel& model, OnnxGraph::Type real)
      : model_(model), graph_(free_prefix(*model.encoding), real) {}

  std::string write() {
    read_inputs();
    const LoweredModel lowered = lower(model_);
    steps::Known<Value> known = {{lowered.row.features, features()},
                                 {lowered.row.sigma, sigma()},
                                 {lowered.row.exposure, model_.exposure ? inputs_[*model_.exposure] : ones_},
                                 {lowered.row.group, group()}};
    const auto column = [&](const std::string& name, const steps::Value& result, int k) {
      output(name, graph_.real(), spelled(pick(result, {k}), known, std::ref(*this)));
    };
    for (int index = 0; const Target& target : model_.encoding->targets) {
      for (const auto& [name, result] : lowered.results) {
        if (target.classes.empty()) {
          column(fmt::format("{}_{}", target.name, name), result, index);
          continue;
        }
        const Value best = graph_.op("ArgMax", {spelled(result, known, std::ref(*this))}, {{"axis", 1}});
        output(target.name + "_class", OnnxGraph::kString, graph_.op("Gather", {graph_.strings(target.classes), best}));
        for (int k = 0; k < target.classes.size(); ++k) column(target.name + "_p_" + target.classes[k], result, k);
      }
      ++index;
    }
    output("extrapolating", OnnxGraph::kBool, outside_);
    return graph_.finish(export_notice(model_));
  }

  Value operator()(const steps::Step& step, std::vector<Value> arguments) {
    for (int index = 0; step.function == nullptr && index < arguments.size(); ++index) {
      if (!step.arguments[index]->varies) arguments[index] = graph_.op("Mul", {ones_, arguments[index]});
    }
    switch (step.kind) {
      case steps::Kind::input:
        break;
      case steps::Kind::literal:
        return number(step.numbers[0]);
      case steps::Kind::numbers:
        return graph_.reals(step.numbers, {step.numbers.size()});
      case steps::Kind::function:
        return postfix(filled_from(step.function->onnx, arguments));
      case steps::Kind::join:
        return join(arguments);
      case steps::Kind::pick:
        return gather(arguments[0], {step.indices.begin(), step.indices.end()});
      case steps::Kind::lookup: {
        const std::size_t size = step.size;
        const Value rows = graph_.op("Cast", arguments, {{"to", OnnxGraph::kInt64}});
        return graph_.op("Gather", {graph_.reals(step.numbers, {step.numbers.size() / size, size}),
                                    graph_.op("Squeeze", {rows, graph_.integers({1})})});
      }
      case steps::Kind::linear:
      case steps::Kind::dense:
        return graph_.op("MatMul", {arguments[0], matrix(step)});
      case steps::Kind::squared_norm: {
        const Value product = graph_.op("MatMul", {arguments[0], matrix(step)});
        return row_sum(graph_.op("Mul", {product, product}));
      }
      case steps::Kind::softmax:
        return graph_.op("Softmax", arguments, {{"axis", 1}});
      case steps::Kind::loop: {
        std::vector<Value> entries;
        for (int k = 0; k < step.size; ++k) {
          std::vector<double> unit(step.size);
          unit[k] = 1;
          const Value rows = graph_.op("Mul", {ones_, graph_.reals(unit, {unit.size()})});
          entries.push_back(spelled_body(step, rows, arguments, std::ref(*this)));
        }
        return join(entries);
      }
      case steps::Kind::product:
        // Older ONNX Runtimes have no ReduceProd for doubles. No factor of a kernel is negative.
        return graph_.op("Exp", {row_sum(graph_.op("Log", arguments))});
      case steps::Kind::each_row:
        return graph_.map_rows(arguments[0], step.size, [&](const Value& point) {
          return spelled_for_row(step, point, stored(step.rows), std::ref(*this));
        });
      case steps::Kind::nearest:
        return nearest(step, arguments[0]);
    }
    throw std::logic_error("An exported program lacks an input.");
  }

 private:
  Value number(double value) { return graph_.scalar(value); }
  Value where(const Value& flag, const Value& a, const Value& b) { return graph_.op("Where", {flag, a, b}); }
  Value to_real(const Value& flag) { return graph_.op("Cast", {flag}, {{"to", graph_.real()}}); }
  Value join(const std::vector<Value>& parts) { return graph_.op("Concat", parts, {{"axis", 1}}); }
  Value row_sum(const Value& a) { return graph_.op("ReduceSum", {a, graph_.integers({1})}); }
  Value gather(const Value& a, const std::vector<std::int64_t>& columns) {
    return graph_.op("Gather", {a, graph_.integers(columns)}, {{"axis", 1}});
  }
  void mark_outside(const Value& flag) { outside_ = graph_.op("Or", {outside_, flag}); }
  void output(const std::string& name, OnnxGraph::Type type, const Value& value) {
    graph_.output(take_name(names_, name), type, value);
  }

  void read_inputs() {
    for (const FlatInput& input : model_.inputs) {
      const bool text = input.column->kind == ColumnKind::category;
      const std::string name = take_name(names_, input.column->name);
      graph_.input(name, text ? OnnxGraph::kString : graph_.real(), input_meaning(input));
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
      matches = to_real(graph_.op("Equal", {inputs_[feature.input], levels}));
      unknown = graph_.op("Less", {row_sum(matches), number(1)});
      mark_outside(graph_.op("Xor", {unknown, is_missing(feature.input)}));
    }
    return where(unknown, number(feature.imputed), gather(matches, {feature.level}));
  }

  Value features() {
    std::vector<Value> slots = {ones_};
    for (const FlatFeature& feature : model_.features) {
      const Value v = feature.kind == FeatureKind::number  ? number_feature(feature)
                      : feature.kind == FeatureKind::level ? level_feature(feature)
                                                           : to_real(is_missing(feature.input));
      slots.push_back(graph_.op("Div", {graph_.op("Sub", {v, number(feature.centre)}), number(feature.scale)}));
    }
    return join(slots);
  }

  Value sigma() {
    if (!model_.sigma) return ones_;
    const Value relative = graph_.op("Div", {inputs_[*model_.sigma], number(model_.encoding->sigma_rms)});
    return where(is_missing(*model_.sigma), ones_, relative);
  }

  Value group() {
    if (!model_.group) return {};
    return to_real(graph_.place_among(inputs_[*model_.group], model_.inputs[*model_.group].column->levels));
  }

  /// Its words are operators, numbers, and names of values, which start with an underscore.
  Value postfix(const std::string& text) {
    static const std::set<std::string> binary = {"Add", "Sub", "Mul", "Div", "Max", "Min"};
    std::vector<Value> stack;
    std::istringstream words(text);
    for (std::string word; words >> word; stack.push_back(word)) {
      if (std::isupper(word[0]) != 0) {
        const auto first = stack.end() - (binary.contains(word) ? 2 : 1);
        word = graph_.op(word, {first, stack.end()});
        stack.erase(first, stack.end());
      } else if (const auto value = parse_exactly<double>(word)) {
        word = number(*value);
      }
    }
    return stack.back();
  }

  /// What a linear or dense step, or a squared norm, multiplies its argument by. The turns of a loop share it.
  Value matrix(const steps::Step& step) {
    Value& known = matrices_[&step];
    if (!known.empty()) return known;
    const std::size_t rows = step.arguments[0]->size;
    const std::size_t cols = step.kind == steps::Kind::squared_norm ? rows : step.size;
    std::vector<double> entries(rows * cols);
    for (const Link& link : step.links) entries[link.from * cols + link.to] = link.weight;
    for (std::size_t col = 0, next = 0; next < step.numbers.size(); ++col) {
      const std::size_t end = step.kind == steps::Kind::dense ? rows : col + 1;
      for (std::size_t row = 0; row < end; ++row) entries[row * cols + col] = step.numbers[next++];
    }
    return known = graph_.reals(entries, {rows, cols});
  }

  Value stored(const steps::StoredRows& rows) {
    Value& known = stored_[rows];
    if (!known.empty()) return known;
    return known = graph_.reals(steps::row_by_row(*rows),
                                {static_cast<std::size_t>(rows->rows), static_cast<std::size_t>(rows->cols)});
  }

  Value nearest(const steps::Step& step, const Value& points) {
    const auto columns = [&](int first, int end) {
      return graph_.op("Slice",
                       {stored(step.rows), graph_.integers({first}), graph_.integers({end}), graph_.integers({1})});
    };
    const Value places = columns(0, step.arguments[0]->size);
    const Value others = columns(step.arguments[0]->size, step.rows->cols);
    return graph_.map_rows(points, step.size, [&](const Value& point) {
      const Value gaps = graph_.op("Sub", {places, point});
      const Value squares = row_sum(graph_.op("Mul", {gaps, gaps}));
      return graph_.op("Gather", {join({squares, others}), graph_.least(squares, step.neighbours())});
    });
  }

  const FlatModel& model_;
  OnnxGraph graph_;
  std::set<std::string> names_;
  std::vector<Value> inputs_;
  std::map<int, std::pair<Value, Value>> categories_;  ///< By input: a flag for each level, and one for none.
  Value ones_;
  Value outside_;
  std::map<const steps::Step*, Value> matrices_;
  std::map<steps::StoredRows, Value> stored_;
};

}  // namespace

std::string onnx_model(const FlatModel& model, bool floats) {
  return OnnxModelWriter(model, floats ? OnnxGraph::kFloat : OnnxGraph::kDouble).write();
}

}  // namespace evinet
