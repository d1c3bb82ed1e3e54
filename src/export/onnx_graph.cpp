#include "export/onnx_graph.hpp"

#include <algorithm>
#include <protozero/pbf_writer.hpp>

#include "base/bytes.hpp"
#include "evinet/error.hpp"
#include "export/step_values.hpp"

namespace evinet {
namespace {

using protozero::pbf_writer;

// Operator set 19 is the first that compares strings.
constexpr int kOperatorSet = 19;
constexpr const char* kMlDomain = "ai.onnx.ml";
constexpr int kMlOperatorSet = 3;
constexpr int kIrVersion = 9;
constexpr std::size_t kMaxGraphBytes = (std::size_t{1} << 31U) - 1024;

// The field numbers of onnx.proto.
enum ModelField { kModelIrVersion = 1, kModelProducer = 2, kModelDoc = 6, kModelGraph = 7, kModelOpset = 8 };
enum OpsetField { kOpsetDomain = 1, kOpsetVersion = 2 };
enum GraphField { kGraphNode = 1, kGraphName = 2, kGraphInitializer = 5, kGraphInput = 11, kGraphOutput = 12 };
enum NodeField { kNodeInput = 1, kNodeOutput = 2, kNodeType = 4, kNodeAttribute = 5, kNodeDomain = 7 };
enum AttributeField {
  kAttributeName = 1,
  kAttributeInt = 3,
  kAttributeGraph = 6,
  kAttributeInts = 8,
  kAttributeStrings = 9,
  kAttributeType = 20
};
enum AttributeType {
  kAttributeTypeInt = 2,
  kAttributeTypeGraph = 5,
  kAttributeTypeInts = 7,
  kAttributeTypeStrings = 8
};
enum TensorField { kTensorDims = 1, kTensorType = 2, kTensorStrings = 6, kTensorName = 8, kTensorRaw = 9 };
enum ValueField { kValueName = 1, kValueType = 2, kValueDoc = 3 };
enum TypeField { kTypeTensor = 1, kTypeElement = 1, kTypeShape = 2, kShapeDim = 1, kDimParam = 2 };

void check_size(std::size_t bytes) {
  if (bytes <= kMaxGraphBytes) return;
  throw InputError("The model needs more than the 2 GiB that an ONNX file can hold. Export fewer members.");
}

/// The caller adds its value.
pbf_writer attribute_of(pbf_writer& node, std::string_view name, AttributeType type) {
  pbf_writer attribute(node, kNodeAttribute);
  attribute.add_string(kAttributeName, name.data(), name.size());
  attribute.add_enum(kAttributeType, type);
  return attribute;
}

/// The caller may add attributes.
pbf_writer node_of(pbf_writer& graph, std::string_view type, const std::vector<std::string>& inputs,
                   const std::vector<std::string>& outputs, OnnxGraph::Attributes attributes) {
  pbf_writer node(graph, kGraphNode);
  for (const std::string& value : inputs) node.add_string(kNodeInput, value);
  for (const std::string& value : outputs) node.add_string(kNodeOutput, value);
  node.add_string(kNodeType, type.data(), type.size());
  for (const auto& [name, value] : attributes)
    attribute_of(node, name, kAttributeTypeInt).add_int64(kAttributeInt, value);
  return node;
}

}  // namespace

void OnnxGraph::input(const std::string& name, Type type, std::string_view meaning) {
  declare(kGraphInput, name, type, meaning);
}

void OnnxGraph::output(const std::string& name, Type type, const Value& value) {
  op("Reshape", {value, integers({-1})}, {}, name);
  declare(kGraphOutput, name, type, "");
}

OnnxGraph::Value OnnxGraph::scalar(double value) {
  Value& known = scalars_[value];
  if (known.empty()) known = reals({&value, 1}, {});
  return known;
}

OnnxGraph::Value OnnxGraph::reals(std::span<const double> values, Shape shape) {
  if (real_ == kDouble) return tensor(kDouble, shape, bytes_of(values.data(), values.size()));
  std::vector<float> floats(values.size());
  std::ranges::transform(values, floats.begin(), narrowed);
  return tensor(kFloat, shape, bytes_of(floats.data(), floats.size()));
}

OnnxGraph::Value OnnxGraph::integers(const std::vector<std::int64_t>& values) {
  return tensor(kInt64, {values.size()}, bytes_of(values.data(), values.size()));
}

OnnxGraph::Value OnnxGraph::strings(std::span<const std::string> values) {
  return tensor(kString, {values.size()}, {}, values);
}

std::string OnnxGraph::finish(const std::string& doc) const {
  check_size(graph_.size());
  std::string name;
  pbf_writer(name).add_string(kGraphName, "evinet");
  std::string bytes;
  pbf_writer model(bytes);
  model.add_int64(kModelIrVersion, kIrVersion);
  model.add_string(kModelProducer, "evinet");
  if (!doc.empty()) model.add_string(kModelDoc, doc);
  model.add_bytes_vectored(kModelGraph, name, graph_);
  pbf_writer(model, kModelOpset).add_int64(kOpsetVersion, kOperatorSet);
  if (uses_ml_) {
    pbf_writer operators(model, kModelOpset);
    operators.add_string(kOpsetDomain, kMlDomain);
    operators.add_int64(kOpsetVersion, kMlOperatorSet);
  }
  return bytes;
}

OnnxGraph::Value OnnxGraph::tensor(Type type, Shape shape, std::string_view raw, std::span<const std::string> texts) {
  check_size(graph_.size() + raw.size());
  Value name = fresh();
  pbf_writer graph(graph_);
  pbf_writer message(graph, kGraphInitializer);
  for (const std::size_t extent : shape) message.add_uint64(kTensorDims, extent);
  message.add_int32(kTensorType, type);
  for (const std::string& text : texts) message.add_bytes(kTensorStrings, text);
  message.add_string(kTensorName, name);
  if (!raw.empty()) message.add_bytes(kTensorRaw, raw.data(), raw.size());
  return name;
}

std::string& OnnxGraph::graph_for(const std::vector<Value>& inputs, const std::vector<Value>& outputs) {
  if (std::ranges::none_of(inputs, [&](const Value& input) { return in_body_.contains(input); })) return graph_;
  in_body_.insert(outputs.begin(), outputs.end());
  return body_;
}

OnnxGraph::Value OnnxGraph::op(std::string_view type, const std::vector<Value>& inputs, Attributes attributes,
                               Value result) {
  if (result.empty()) result = fresh();
  pbf_writer graph(graph_for(inputs, {result}));
  node_of(graph, type, inputs, {result}, attributes);
  return result;
}

OnnxGraph::Value OnnxGraph::least(const Value& column, int count) {
  const std::vector<Value> inputs = {column, integers({count})};
  const std::vector<Value> outputs = {fresh(), fresh()};
  pbf_writer graph(graph_for(inputs, outputs));
  node_of(graph, "TopK", inputs, outputs, {{"axis", 0}, {"largest", 0}});
  return outputs[1];
}

OnnxGraph::Value OnnxGraph::map_rows(const Value& matrix, int size, const std::function<Value(const Value&)>& body) {
  // Scan would be shorter, but ONNX Runtime's fails on a matrix without rows.
  const Value count = op("Squeeze", {op("Shape", {matrix}, {{"end", 1}})});
  const Value index = fresh();
  const Value goes_on = fresh();
  in_body_ = {index, goes_on};
  pbf_writer(body_).add_string(kGraphName, fresh());
  declare(kGraphInput, index, kInt64, "", nullptr);
  declare(kGraphInput, goes_on, kBool, "", nullptr);
  declare(kGraphOutput, op("Identity", {goes_on}), kBool, "", nullptr);
  const Value entries = body(op("Gather", {matrix, index}));
  declare(kGraphOutput, op("Reshape", {entries, integers({size})}), real_, "", fresh().c_str());

  const Value rows = fresh();
  {
    pbf_writer graph(graph_);
    pbf_writer node = node_of(graph, "Loop", {count, ""}, {rows}, {});
    attribute_of(node, "body", kAttributeTypeGraph).add_message(kAttributeGraph, std::exchange(body_, {}));
  }
  return op("Reshape", {rows, integers({-1, size})});
}

OnnxGraph::Value OnnxGraph::place_among(const Value& texts, std::span<const std::string> keys) {
  uses_ml_ = true;
  Value result = fresh();
  pbf_writer graph(graph_);
  pbf_writer message = node_of(graph, "LabelEncoder", {texts}, {result}, {{"default_int64", 0}});
  message.add_string(kNodeDomain, kMlDomain);
  {
    pbf_writer attribute = attribute_of(message, "keys_strings", kAttributeTypeStrings);
    for (const std::string& key : keys) attribute.add_bytes(kAttributeStrings, key);
  }
  pbf_writer attribute = attribute_of(message, "values_int64s", kAttributeTypeInts);
  for (std::int64_t place = 1; place <= std::ssize(keys); ++place) attribute.add_int64(kAttributeInts, place);
  return result;
}

void OnnxGraph::declare(int field, const std::string& name, Type type, std::string_view meaning, const char* extent) {
  pbf_writer graph(graph_for({name}, {}));
  pbf_writer value(graph, field);
  value.add_string(kValueName, name);
  if (!meaning.empty()) value.add_string(kValueDoc, meaning.data(), meaning.size());
  pbf_writer value_type(value, kValueType);
  pbf_writer tensor_type(value_type, kTypeTensor);
  tensor_type.add_int32(kTypeElement, type);
  // A nested writer would leave out a scalar's shape, which is an empty message.
  std::string dimensions;
  pbf_writer shape(dimensions);
  if (extent != nullptr) pbf_writer(shape, kShapeDim).add_string(kDimParam, extent);
  tensor_type.add_message(kTypeShape, dimensions);
}

}  // namespace evinet
